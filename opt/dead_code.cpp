// Removes what no effect depends on, and asks fetches and loads for no more than is read.
//
//   t = image_sample ...; x = extract t, 1    =>    t = image_sample ... unused=0b1101
//
// Every rebuild leaves dead code behind anyway, so this pass works in place unless control flow or phis must go.
#include <bit>
#include <vector>

#include "opt/passes.h"
#include "opt/scan.h"

namespace kiln::opt {
namespace {

using namespace ir;

struct Reads {
  uint16_t components = 0;  // Those that are extracted.
  bool whole = false;
};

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
  Rebuilder rebuilder(function, context.workspace, simplifier_of(function), kNoOps);
  const Liveness& live = context.workspace.liveness;

  PerValue<Reads> reads;
  reads.reset(function.size());
  std::vector<Value> vectors;
  bool must_rebuild = false;
  for (Value value : function.all()) {
    Inst& inst = function[value];
    if (live[value]) {
      if (inst.op == Op::Extract) {
        reads[inst.short_args[0]].components |= 1U << inst.get(field::kComponent);
      } else if (!has(inst.op, trait::kAlu | trait::kFloating)) {
        function.visit_args(value, [&](Value arg) { reads[arg].whole = true; });
        if (inst.type.is_vector() && inst.op != Op::Vec) vectors.push_back(value);
      }
    } else if (opens_construct(inst.op) || inst.op == Op::Phi) {
      must_rebuild = true;
    } else if (!has(inst.op, trait::kControl | trait::kFloating)) {
      inst = Inst{};
      changed = true;
    }
  }
  for (Value value : vectors) {
    Inst& inst = function[value];
    changed |= narrow(inst, reads[value].whole ? (1U << inst.type.components) - 1 : reads[value].components);
  }
  if (must_rebuild) rebuilder.run();
  return changed || must_rebuild;
}

}  // namespace kiln::opt
