// Splits each vector phi into a phi for each component, whatever its sources are. A component that nobody reads is then
// a dead phi, and dies with the arithmetic that fed it; dead-code can ask a fetch for fewer channels.
//
//   v = phi texel, vec(a, b); x = extract v, 0    =>    x = phi extract(texel, 0), a
#include <vector>

#include "opt/passes.h"

namespace kiln::opt {
namespace {

using namespace ir;

class Splitter : public Rebuilder {
 public:
  using Rebuilder::Rebuilder;

 private:
  void collect_edge(Value join, uint32_t edge, std::vector<Value>& values) override {
    for (Value phi : old.phis(join)) {
      if (!is_needed(join, phi)) continue;
      const Value source = map_arg(phi, edge);
      for (uint32_t n = 0; n < old.type(phi).components; ++n) values.push_back(b.extract(source, n));
    }
  }

  void bind_join(Value join, Values values) override {
    for (Value phi : old.phis(join)) {
      if (is_needed(join, phi)) {
        const uint32_t components = old.type(phi).components;
        set(phi, b.vec(values.first(components)));
        values = values.subspan(components);
      } else if (live[phi]) {
        set(phi, map_arg(phi, 0));
      }
    }
  }
};

}  // namespace

bool scalarize_phis(Shader& shader, Context& context) {
  if (!shader.body.may_have(Op::Phi)) return false;
  for (Value value : shader.body.all()) {
    if (shader.body.op(value) != Op::Phi || !shader.body.type(value).is_vector()) continue;
    Splitter(shader.body, context.workspace).run();
    return true;
  }
  return false;
}

}  // namespace kiln::opt
