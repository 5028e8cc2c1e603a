#include "isa/amd/lower/non_uniform.h"

#include <algorithm>

#include "ir/quads.h"
#include "isa/amd/lower/resources.h"

namespace kiln::amd::lowering {

using namespace ir;

namespace {

/// Loads the descriptors that one lane names, by default the first. Returns whether a lane names the same.
Value use_descriptors_of(Walk& walk, std::span<const Value> varying, Value lane) {
  Builder& b = walk.b;
  Value same = b.boolean(true);
  for (Value binding : varying) {
    if (binding == kNone) continue;
    const Value own = walk.map_arg(binding, 0);
    const Value chosen = lane == kNone ? b.emit(Op::ReadFirst, k32, {own}) : b.emit(Op::ReadLane, k32, {own, lane});
    same = b.alu(Op::And, same, b.alu(Op::IEq, own, chosen));
    walk.set(binding, descriptor(walk, binding, chosen));
  }
  return same;
}

/// A derivative needs the coordinates of a whole quad. So here all lanes go round together and sample with each
/// descriptor, and each keeps the result of its own.
Value for_each_descriptor_in_quads(Walk& walk, Value value, std::span<const Value> varying,
                                   const std::function<Value()>& lower) {
  Builder& b = walk.b;
  const Type type = walk.old.type(value);
  std::vector<Value> carried(type.components, b.undef(type.scalar()));
  carried.push_back(b.boolean(true));
  Value& waiting = carried.back();
  const Construct loop = b.begin_loop(carried);
  const Value ballot = b.emit(Op::Ballot, k32.vector(2), {waiting});
  const Value in_high_half = b.alu(Op::Or, b.alu(Op::FindLsb, b.extract(ballot, 1)), b.word(32));
  const Value lane = b.alu(Op::UMin, b.alu(Op::FindLsb, b.extract(ballot, 0)), in_high_half);
  const Value served = use_descriptors_of(walk, varying, lane);
  const Value result = lower();
  for (uint32_t n = 0; n < type.components; ++n)
    carried[n] = b.alu(Op::Select, served, b.extract(result, n), carried[n]);
  waiting = b.alu(Op::And, waiting, b.alu(Op::Not, served));
  b.begin_if(b.alu(Op::Not, b.emit(Op::VoteAny, kBool, {waiting})));
  b.jump(loop, std::span(carried).first(type.components));
  b.begin_else();
  b.end_if();
  const Builder::Values joined = b.end_loop(carried);
  return joined.empty() ? b.undef(type) : b.vec(joined);
}

}  // namespace

Value for_each_descriptor(Walk& walk, Value value, const std::function<Value()>& lower) {
  Builder& b = walk.b;
  const Function& old = walk.old;
  std::array<Value, 2> varying{};
  for (uint32_t n = 0; n < std::min(old[value].arg_count, 2U); ++n) {
    const Value arg = old.arg(value, n);
    if (is_varying_descriptor(old, arg)) varying[n] = arg;
  }
  if (has_trait(walk.shader.stage, stage_trait::kQuads) && reads_quad(old, value))
    return for_each_descriptor_in_quads(walk, value, varying, lower);

  const Construct loop = b.begin_loop();
  const Value served = use_descriptors_of(walk, varying, kNone);
  b.begin_if(served);
  const Value result = lower();
  std::vector<Value> components;
  for (uint32_t n = 0; n < b.type(result).components; ++n) components.push_back(b.extract(result, n));
  b.jump(loop, components);
  b.begin_else();
  b.end_if();
  const Builder::Values joined = b.end_loop();
  return joined.empty() ? kNone : b.vec(joined);
}

}  // namespace kiln::amd::lowering
