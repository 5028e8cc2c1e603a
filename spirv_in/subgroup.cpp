// Operations across the lanes of a subgroup, and on helper lanes. A subgroup instruction's scope is word 3.
#include "spirv_in/handlers.h"
#include "spirv_in/number.h"

namespace kiln::spirv_in {
namespace {

/// No subgroup has more than 64 lanes, so the upper words of a ballot are 0.
constexpr uint32_t kBallotWords = 2;

Value own_lane(Context& context) { return load_builtin(context, spv::BuiltIn::SubgroupLocalInvocationId); }

/// The scalar of a lane, or of the first active one if `lane` is kNone.
Value read_from_lane(ir::Builder& builder, Value scalar, Value lane = kNone) {
  const ir::Type type = builder.type(scalar);
  if (type != ir::kBool) {
    return lane == kNone ? builder.emit(Op::ReadFirst, type, {scalar})
                         : builder.emit(Op::ReadLane, type, {scalar, lane});
  }
  const Value zero = builder.word(0);
  const Value as_word = builder.alu(Op::Select, scalar, builder.word(1), zero);
  return builder.alu(Op::INe, read_from_lane(builder, as_word, lane), zero);
}

Operand basic_operand(Context& context, uint32_t id) {
  const Operand value = context.operand(id);
  require(value.type->is_basic(), "an operand must be a scalar or a vector");
  return value;
}

void translate_elect(Context& context, Instruction inst) {
  const Value lane = own_lane(context);
  context.define_scalar(inst, context.builder->alu(Op::IEq, read_from_lane(*context.builder, lane), lane));
}

void translate_vote(Context& context, Instruction inst) {
  const Op op = inst.op() == spv::Op::OpGroupNonUniformAll ? Op::VoteAll : Op::VoteAny;
  context.define_scalar(inst, context.builder->emit(op, ir::kBool, {context.condition(inst[4])}));
}

void translate_all_equal(Context& context, Instruction inst) {
  ir::Builder& builder = *context.builder;
  const Operand value = basic_operand(context, inst[4]);
  Value equal = builder.boolean(true);
  for (uint32_t n = 0; n < value.size(); ++n) {
    const Number own{&builder, value[n]};
    const Number first{&builder, read_from_lane(builder, value[n])};
    const Number same =
        value.type->is_bool() ? !own(Op::Xor, first) : own.exactly(value.type->is_float() ? Op::FEq : Op::IEq, first);
    equal = builder.alu(Op::And, equal, same.value);
  }
  context.define_scalar(inst, builder.emit(Op::VoteAll, ir::kBool, {equal}));
}

void translate_broadcast(Context& context, Instruction inst) {
  const Operand value = basic_operand(context, inst[4]);
  const Value lane = inst.op() == spv::Op::OpGroupNonUniformBroadcast ? context.word(inst[5]) : kNone;
  define_each(context, inst, value.size(), [&](uint32_t n) -> Number {
    return {context.builder, read_from_lane(*context.builder, value[n], lane)};
  });
}

void translate_ballot(Context& context, Instruction inst) {
  ir::Builder& builder = *context.builder;
  const Value mask = builder.emit(Op::Ballot, ir::k32.vector(kBallotWords), {context.condition(inst[4])});
  define_each(context, inst, 4, [&](uint32_t n) -> Number {
    return {&builder, n < kBallotWords ? builder.extract(mask, n) : builder.word(0)};
  });
}

/// The words of a ballot operand, without the lanes from `end` on.
std::array<Number, kBallotWords> ballot_below(Context& context, uint32_t id, Value end) {
  const Operand ballot = context.numbers(id, kBallotWords);
  require(ballot.type->scalar == ir::k32, "a ballot must be made of words");
  std::array<Number, kBallotWords> words;
  for (uint32_t n = 0; n < kBallotWords; ++n) {
    words[n] = {context.builder, context.builder->alu(Op::And, ballot[n], lanes_below(context, end, n))};
  }
  return words;
}

Value lane_count(Context& context) { return load_builtin(context, spv::BuiltIn::SubgroupSize); }

void translate_ballot_bit(Context& context, Instruction inst) {
  const auto [low, high] = ballot_below(context, inst[4], context.builder->word(32 * kBallotWords));
  const bool own = inst.op() == spv::Op::OpGroupNonUniformInverseBallot;
  const Number lane{context.builder, own ? own_lane(context) : context.word(inst[5])};
  const Number word = choose(lane(Op::ULt, lane.word(32)), low, high);
  const Number bit = word(Op::UBitField, lane, lane.word(1));
  context.define_scalar(inst, bit(Op::INe, lane.word(0)).value);
}

void translate_ballot_count(Context& context, Instruction inst) {
  const auto operation = inst.get<spv::GroupOperation>(4);
  require(operation <= spv::GroupOperation::ExclusiveScan, "the group operation must be a reduction or a scan");
  Value end = operation == spv::GroupOperation::Reduce ? lane_count(context) : own_lane(context);
  if (operation == spv::GroupOperation::InclusiveScan)
    end = context.builder->alu(Op::IAdd, end, context.builder->word(1));
  const auto [low, high] = ballot_below(context, inst[5], end);
  const Number in_low = low(Op::BitCount);
  context.define_scalar(inst, in_low(Op::IAdd, high(Op::BitCount)).value);
}

/// A search that finds nothing gives -1, which stays so when 32 is or-ed in, and loses to any bit that was found.
void translate_ballot_find(Context& context, Instruction inst) {
  const bool lowest = inst.op() == spv::Op::OpGroupNonUniformBallotFindLSB;
  const Op find = lowest ? Op::FindLsb : Op::UFindMsb;
  const auto [low, high] = ballot_below(context, inst[4], lane_count(context));
  const Number in_low = low(find);
  const Number in_high = high(find)(Op::Or, high.word(32));
  context.define_scalar(inst, in_low(lowest ? Op::UMin : Op::IMax, in_high).value);
}

void translate_helper_operation(Context& context, Instruction inst) {
  require(context.input.stage == Stage::Fragment, "only a fragment shader has helper invocations");
  ir::Builder& builder = *context.builder;
  if (inst.op() == spv::Op::OpIsHelperInvocationEXT)
    return context.define_scalar(inst, builder.emit(Op::IsHelper, ir::kBool));
  builder.emit(Op::Demote, ir::kVoid, {builder.boolean(true)});
}

constexpr Handling kSubgroupHandlers[] = {
    {spv::Op::OpGroupNonUniformElect, translate_elect},
    {spv::Op::OpGroupNonUniformAll, translate_vote, spv::Op::OpGroupNonUniformAny},
    {spv::Op::OpGroupNonUniformAllEqual, translate_all_equal},
    {spv::Op::OpGroupNonUniformBroadcast, translate_broadcast, spv::Op::OpGroupNonUniformBroadcastFirst},
    {spv::Op::OpGroupNonUniformBallot, translate_ballot},
    {spv::Op::OpGroupNonUniformInverseBallot, translate_ballot_bit, spv::Op::OpGroupNonUniformBallotBitExtract},
    {spv::Op::OpGroupNonUniformBallotBitCount, translate_ballot_count},
    {spv::Op::OpGroupNonUniformBallotFindLSB, translate_ballot_find, spv::Op::OpGroupNonUniformBallotFindMSB},
    {spv::Op::OpDemoteToHelperInvocation, translate_helper_operation, spv::Op::OpIsHelperInvocationEXT},
};

}  // namespace

Value lanes_below(Context& context, Value lane, uint32_t word) {
  const Number end{context.builder, lane};
  const Number none = end.word(0);
  if (word >= kBallotWords) return none.value;
  const Number count = end(Op::ISub, end.word(32 * word))(Op::IMax, none);
  const Number all = end.word(~0U);
  const Number some = !all(Op::Shl, count);
  return choose(count(Op::ULt, end.word(32)), some, all).value;
}

std::span<const Handling> subgroup_handlers() { return kSubgroupHandlers; }

}  // namespace kiln::spirv_in
