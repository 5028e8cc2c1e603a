// Removes what no effect depends on, and asks fetches and loads for no more than is read.
//
//   t = image_sample ...; x = extract t, 1    =>    t = image_sample ... unused=0b1101
//
// Every rebuild leaves dead code behind anyway, so this pass works in place unless control flow or phis must go.
#include <bit>
#include <vector>

#include "opt/passes.h"

namespace kiln::opt {
namespace {

using namespace ir;

bool drop_undefined_outputs(Function& function) {
  if (!function.may_have(Op::Undef)) return false;
  bool changed = false;
  for (Value value : function.all()) {
    const bool stores = function.op(value) == Op::StoreOutput || function.op(value) == Op::StoreArrayedOutput;
    if (!stores || function.op(function.args(value).back()) != Op::Undef) continue;
    function[value] = Inst{};
    changed = true;
  }
  return changed;
}

/// Returns whether the instruction changed.
bool narrow(Inst& inst, uint32_t read_components) {
  const Inst before = inst;
  switch (inst.op) {
    case Op::ImageSample:
    case Op::ImageLoad: inst.set(field::kUnusedChannels, ~read_components & ((1U << inst.type.components) - 1)); break;
    case Op::LoadBuffer:
    case Op::LoadPush:
    case Op::LoadShared:
    case Op::LoadConstant: inst.type = inst.type.vector(std::bit_width(read_components)); break;
    default: break;
  }
  return inst.imm != before.imm || inst.type != before.type;
}

}  // namespace

bool dead_code(Shader& shader, Context& context) {
  Function& function = shader.body;
  bool changed = drop_undefined_outputs(function);
  Rebuilder rebuilder(function, context.workspace);
  const Liveness& live = context.workspace.liveness;

  PerValue<uint16_t> read_components;
  read_components.reset(function.size());
  std::vector<Value> vectors;
  bool must_rebuild = false;
  for (Value value : function.all()) {
    Inst& inst = function[value];
    if (live[value]) {
      const uint32_t components = inst.op == Op::Extract ? 1U << inst.get(field::kComponent) : ~0U;
      if (!has(inst.op, trait::kAlu))
        function.visit_args(value, [&](Value arg) { read_components[arg] |= components; });
      if (inst.type.is_vector() && inst.op != Op::Vec) vectors.push_back(value);
    } else if (opens_construct(inst.op) || inst.op == Op::Phi) {
      must_rebuild = true;
    } else if (!has(inst.op, trait::kControl | trait::kFloating)) {
      inst = Inst{};
      changed = true;
    }
  }
  for (Value value : vectors) {
    Inst& inst = function[value];
    changed |= narrow(inst, read_components[value] & ((1U << inst.type.components) - 1));
  }
  if (must_rebuild) rebuilder.run();
  return changed || must_rebuild;
}

}  // namespace kiln::opt
