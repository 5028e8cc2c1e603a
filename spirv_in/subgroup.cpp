// Operations across the lanes of a subgroup, and on helper lanes. A subgroup instruction's scope is word 3.
#include <algorithm>
#include <bit>

#include "spirv_in/handlers.h"
#include "spirv_in/number.h"

namespace kiln::spirv_in {
namespace {

/// No subgroup has more than 64 lanes, so the upper words of a ballot are 0.
constexpr uint32_t kBallotWords = 2;

Value own_lane(Context& context) { return load_builtin(context, spv::BuiltIn::SubgroupLocalInvocationId); }

/// An operation that gives a lane other lanes' values. Booleans travel as words.
Value across_lanes(ir::Builder& builder, Op op, Value scalar, Value lane = kNone, uint64_t fields = 0) {
  const ir::Type type = builder.type(scalar);
  if (type != ir::kBool) {
    const std::array args{scalar, lane};
    return builder.emit({op, type, {args.data(), lane == kNone ? 1U : 2U}, fields});
  }
  const Value zero = builder.word(0);
  const Value as_word = builder.alu(Op::Select, scalar, builder.word(1), zero);
  return builder.alu(Op::INe, across_lanes(builder, op, as_word, lane, fields), zero);
}

Operand basic_operand(Context& context, uint32_t id) {
  const Operand value = context.operand(id);
  require(value.type->is_basic(), "an operand must be a scalar or a vector");
  return value;
}

void translate_elect(Context& context, Instruction inst) {
  const Value lane = own_lane(context);
  context.define_scalar(inst, context.builder->alu(Op::IEq, across_lanes(*context.builder, Op::ReadFirst, lane), lane));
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
    const Number first{&builder, across_lanes(builder, Op::ReadFirst, value[n])};
    const Number same =
        value.type->is_bool() ? !own(Op::Xor, first) : own.exactly(value.type->is_float() ? Op::FEq : Op::IEq, first);
    equal = builder.alu(Op::And, equal, same.value);
  }
  context.define_scalar(inst, builder.emit(Op::VoteAll, ir::kBool, {equal}));
}

void define_across_lanes(Context& context, Instruction inst, uint32_t id, Op op, Value lane = kNone,
                         uint64_t fields = 0) {
  const Operand value = basic_operand(context, id);
  define_each(context, inst, value.size(), [&](uint32_t n) -> Number {
    return {context.builder, across_lanes(*context.builder, op, value[n], lane, fields)};
  });
}

void translate_broadcast(Context& context, Instruction inst) {
  if (inst.op() == spv::Op::OpGroupNonUniformBroadcastFirst)
    return define_across_lanes(context, inst, inst[4], Op::ReadFirst);
  define_across_lanes(context, inst, inst[4], Op::ReadLane, context.word(inst[5]));
}

/// The fields of a quad swizzle by which all lanes read one.
uint64_t broadcasting_in_quad(uint64_t lane) { return ir::field::kPattern((lane & 3) * 0b01010101); }

/// Those by which each lane reads the one whose number differs from its own in these bits.
uint64_t swapping_in_quad(uint64_t bits) { return broadcasting_in_quad(bits) ^ ir::field::kPattern(0b11100100); }

/// The constant by which a shuffle's lane differs from the lane's own number, bit by bit, or kNone.
Value constant_xor(Context& context, Op op, Value given) {
  const ir::Function& function = context.builder->function();
  if (op == Op::Nop && function.op(given) == Op::Xor && own_lane(context) == function.arg(given, 0)) {
    given = function.arg(given, 1);
  } else if (op != Op::Xor) {
    return kNone;
  }
  return function.is_constant(given) ? given : kNone;
}

/// Plain, xor, up and down follow each other.
void translate_shuffle(Context& context, Instruction inst) {
  context.require_features(feature::kShuffles, [] { return "a subgroup shuffle"; });
  constexpr std::array kWithOwnLane{Op::Nop, Op::Xor, Op::ISub, Op::IAdd};
  const Op op = kWithOwnLane[static_cast<size_t>(inst.op()) - static_cast<size_t>(spv::Op::OpGroupNonUniformShuffle)];
  const Value given = context.word(inst[5]);
  const Value bits = context.input.stage == Stage::Fragment ? constant_xor(context, op, given) : kNone;
  const ir::Inst known = context.builder->function()[bits];
  // This is a quad swap by another name, and its neighbour may be a helper.
  if (bits != kNone && known.imm < 4)
    return define_across_lanes(context, inst, inst[4], Op::QuadSwizzle, kNone, swapping_in_quad(known.imm));
  define_across_lanes(context, inst, inst[4], Op::Shuffle,
                      op == Op::Nop ? given : context.builder->alu(op, own_lane(context), given));
}

void translate_quad(Context& context, Instruction inst) {
  context.require_features(feature::kShuffles, [] { return "a quad operation"; });
  ir::Builder& builder = *context.builder;
  const Number given{context.builder, context.word(inst[5])};
  const bool swaps = inst.op() == spv::Op::OpGroupNonUniformQuadSwap;
  if (swaps || given.is_constant()) {
    const uint64_t which = context.constant(inst[5]);
    const uint64_t pattern = swaps ? swapping_in_quad(which + 1) : broadcasting_in_quad(which);
    return define_across_lanes(context, inst, inst[4], Op::QuadSwizzle, kNone, pattern);
  }
  // A shuffle would hide that the lane which is read is in the quad, and so may be a helper.
  const Operand value = basic_operand(context, inst[4]);
  define_each(context, inst, value.size(), [&](uint32_t n) -> Number {
    std::array<Value, 4> lanes{};
    for (uint32_t lane = 0; lane < lanes.size(); ++lane)
      lanes[lane] = across_lanes(builder, Op::QuadSwizzle, value[n], kNone, broadcasting_in_quad(lane));
    return {&builder, select_by_index(builder, lanes, given.value)};
  });
}

/// The IR's operation for each opcode from OpGroupNonUniformIAdd on.
constexpr std::array kReductionOf{Op::IAdd, Op::FAdd, Op::IMul, Op::FMul, Op::IMin, Op::UMin, Op::FMin, Op::IMax,
                                  Op::UMax, Op::FMax, Op::And,  Op::Or,   Op::Xor,  Op::And,  Op::Or,   Op::Xor};

void translate_reduction(Context& context, Instruction inst) {
  context.require_features(feature::kReductions, [] { return "subgroup arithmetic"; });
  constexpr std::array kOpOf{Op::Reduce, Op::InclusiveScan, Op::ExclusiveScan, Op::ClusterReduce};
  require(inst[4] < kOpOf.size(), "the group operation must be a reduction or a scan");
  const Op op = kOpOf[inst[4]];
  const Op combine = kReductionOf[static_cast<size_t>(inst.op()) - static_cast<size_t>(spv::Op::OpGroupNonUniformIAdd)];
  require(ir::has(combine, ir::trait::kFloat) == context.operand(inst[5]).type->is_float(),
          "the operand has the wrong type");
  const uint64_t asked = op == Op::ClusterReduce ? context.constant(inst[6]) : 0;
  require(op != Op::ClusterReduce || std::has_single_bit(asked), "a cluster's size must be a power of two");
  // A cluster that is larger than the subgroup is valid as long as it does not run, as under a test of the size.
  const uint64_t cluster = std::min<uint64_t>(asked, 32 * kBallotWords);
  define_across_lanes(context, inst, inst[5], op, kNone,
                      ir::field::kOperation(combine) | ir::field::kClusterSize(cluster));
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
  const Operand ballot = context.words(id, kBallotWords);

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
    {spv::Op::OpGroupNonUniformShuffle, translate_shuffle, spv::Op::OpGroupNonUniformShuffleDown},
    {spv::Op::OpGroupNonUniformIAdd, translate_reduction, spv::Op::OpGroupNonUniformLogicalXor},
    {spv::Op::OpGroupNonUniformQuadBroadcast, translate_quad, spv::Op::OpGroupNonUniformQuadSwap},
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
