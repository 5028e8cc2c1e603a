#include "isa/amd/lower/walk.h"

#include "ir/diagnostic.h"

namespace kiln::amd::lowering {

using namespace ir;

Value Walk::user_data(object::UserData content, uint32_t index) {
  const std::optional<uint32_t> sgpr = abi.user_sgpr(content, index);
  if (!sgpr) internal_error("the lowering needs a user SGPR that was not planned");
  return argument(LowOp::ScalarArgument, *sgpr);
}

void Walk::only_if(Value condition, const std::function<void()>& body) {
  b.begin_if(condition);
  body();
  b.begin_else();
  b.end_if();
}

void Walk::collect_edge(Value join, uint32_t edge, std::vector<Value>& values) {
  for (Value phi : old.phis(join)) {
    for (uint32_t n = 0; is_needed(join, phi) && n < old.type(phi).components; ++n)
      values.push_back(b.extract(map_arg(phi, edge), n));
  }
}

void Walk::bind_join(Value join, Values values) {
  for (Value phi : old.phis(join)) {
    const size_t count = is_needed(join, phi) ? old.type(phi).components : 0;
    if (live[phi]) set(phi, count == 0 ? map_arg(phi, 0) : b.vec(values.first(count)));
    values = values.subspan(count);
  }
}

}  // namespace kiln::amd::lowering
