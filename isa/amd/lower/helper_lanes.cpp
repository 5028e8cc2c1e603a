#include "isa/amd/lower/helper_lanes.h"

#include <algorithm>

namespace kiln::amd::lowering {

using namespace ir;

/// Helpers cost nothing in plain arithmetic, and stopping them splits the schedule. So they run on after the last quad
/// operation, up to the first outermost statement that loops, writes memory or looks at other lanes. Discarded lanes
/// are among them, and `whole-quads` guards those only up to the last quad operation. So after a discard they also stop
/// before they could choose a descriptor or an address, even if an input is yet to come.
std::optional<Value> find_end_of_helpers(const Walk& walk) {
  const Function& old = walk.old;
  const StageAbi& abi = walk.abi;
  // The parameters of a quad are loaded into its lanes, whichever of those have a pixel.
  const bool loads_by_quads =
      walk.shader.stage == Stage::Fragment && walk.pipeline.chip.has(enc::Opcode::lds_param_load);
  const Value last_input = loads_by_quads ? abi.usage.last_input : kNone;
  if (abi.usage.last_quad_operation == kNone && last_input == kNone) return std::nullopt;

  const Value needed_until = std::max(abi.usage.last_quad_operation, abi.usage.discards ? kNone : last_input);
  Value statement = kNone;
  uint32_t depth = 0;
  bool has_discarded = false;
  for (Value value : old.all()) {
    const Op op = old.op(value);
    if (depth == 0) statement = value;
    depth += (opens_construct(op) ? 1 : 0) - (closes_construct(op) ? 1 : 0);
    has_discarded |= op == Op::Demote || op == Op::Terminate;
    if (statement <= needed_until || !walk.live[value]) continue;
    if (op == Op::Loop || has(op, trait::kWritesMemory | trait::kUniform) || exchanges_values(op)) return statement;
    const bool chooses_descriptor = op == Op::Descriptor && (depth != 0 || !old.is_constant(old.arg(value, 0)));
    if (has_discarded && (chooses_descriptor || op == Op::LoadGlobal)) return statement;
  }
  return old.all().last;
}

Value without_helpers(Walk& walk, Value value, const std::function<Value()>& lower) {
  Builder& b = walk.b;
  const size_t results = walk.old.type(value) == kVoid ? 0 : 1;
  const Value nothing = results == 0 ? kNone : b.undef(walk.old.type(value));
  b.begin_if(b.alu(Op::Not, b.emit(Op::IsHelper, kBool)));
  const Value result = lower();
  b.begin_else({&result, results});
  const Builder::Values joined = b.end_if({&nothing, results});
  return results == 0 ? kNone : joined[0];
}

}  // namespace kiln::amd::lowering
