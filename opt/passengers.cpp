#include "opt/passengers.h"

#include "ir/evaluate.h"
#include "opt/select_components.h"

namespace kiln::opt {

using namespace ir;

uint32_t Passengers::declare(Value initial) {
  const auto variable = static_cast<uint32_t>(variables_.size());
  variables_.push_back({b_.type(initial)});
  store(variable, initial);
  return variable;
}

Value Passengers::load(uint32_t variable) {
  return b_.emit(Op::LoadVar, variables_[variable].element, {b_.word(0)}, field::kVariable(variable));
}

void Passengers::store(uint32_t variable, Value value) {
  b_.emit(Op::StoreVar, kVoid, {b_.word(0), value}, field::kVariable(variable));
}

Value Passengers::zeros(Type type) { return b_.vec(std::vector(type.components, b_.constant(type.scalar(), 0))); }

void Passengers::start() {
  terminated_ = declare(b_.boolean(false));
  left_any_body_ = declare(b_.boolean(false));
}

void Passengers::terminate(Value lanes) {
  store(terminated_, has_terminated_ ? either(load(terminated_), lanes) : lanes);
  has_terminated_ = true;
}

Value Passengers::either(Value a, Value b) { return b_.function().is_constant(a, 0) ? b : b_.alu(Op::Or, a, b); }

Value Passengers::unless(Value excluded, Value condition) {
  if (b_.function().is_constant(excluded, 0)) return condition;
  const Value included = b_.alu(Op::Not, excluded);
  return b_.function().is_constant(condition, 1) ? included : b_.alu(Op::And, condition, included);
}

void Passengers::begin_arm(Value taken) {
  const Value outside = b_.alu(Op::Not, taken);
  outside_arms_.push_back(outside_arms_.empty() ? outside : either(outside_arms_.back(), outside));
}

uint32_t Passengers::begin_body() {
  ++open_bodies_;
  return declare(b_.boolean(false));
}

void Passengers::leave_body(uint32_t has_left) {
  const Value leaves = unless_rider(b_.boolean(true));
  for (uint32_t variable : {has_left, left_any_body_}) store(variable, either(load(variable), leaves));
}

void Passengers::end_body(uint32_t has_left) {
  const Value resumes = load(has_left);
  store(left_any_body_, --open_bodies_ == 0 ? b_.boolean(false) : unless(resumes, load(left_any_body_)));
}

Value Passengers::is_rider() {
  const Value outside = outside_arms_.empty() ? b_.boolean(false) : outside_arms_.back();
  return open_bodies_ == 0 ? outside : either(outside, load(left_any_body_));
}

Value Passengers::is_passenger() {
  const Value rider = is_rider();
  return has_terminated_ ? either(rider, load(terminated_)) : rider;
}

Value Passengers::of_first_lane(Value value) {
  const Value others = b_.emit(Op::Ballot, k32.vector(2), {b_.alu(Op::Not, is_passenger())});
  // A search that finds nothing gives -1, which loses to any lane.
  const Value in_high_half = b_.alu(Op::Or, b_.alu(Op::FindLsb, b_.extract(others, 1)), b_.word(32));
  const Value lane = b_.alu(Op::UMin, b_.alu(Op::FindLsb, b_.extract(others, 0)), in_high_half);
  return b_.emit(Op::ReadLane, b_.type(value), {value, lane});
}

Value Passengers::lent(Value value) {
  const Value first = of_first_lane(value);
  return select_components(b_, is_passenger(), first, value);
}

Value Passengers::across_others(const Inst& inst, Value operand, Value lane) {
  switch (inst.op) {
    case Op::ReadFirst: return of_first_lane(operand);
    case Op::ReadLane:
      return b_.emit(inst.op, inst.type, {operand, b_.function().is_constant(lane) ? lane : of_first_lane(lane)});
    case Op::VoteAny:
    case Op::QuadAny:
    case Op::Ballot: return b_.emit(inst.op, inst.type, {unless_passenger(operand)});
    case Op::VoteAll: return b_.emit(inst.op, inst.type, {either(is_passenger(), operand)});
    default: {
      const Value identity = b_.constant(inst.type, identity_of(inst.get<Op>(field::kOperation), inst.type));
      return b_.emit(inst.op, inst.type, {select_components(b_, is_passenger(), identity, operand)}, inst.imm);
    }
  }
}

}  // namespace kiln::opt
