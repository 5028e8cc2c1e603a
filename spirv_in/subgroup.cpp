// Operations across the lanes of a subgroup, and on helper lanes. A subgroup instruction's scope is word 3, and those
// of SPV_KHR_shader_ballot, SPV_KHR_subgroup_vote and SPV_KHR_quad_control have none.
#include <spirv/unified1/AMD_shader_ballot.h>

#include <algorithm>
#include <bit>

#include "spirv_in/handlers.h"
#include "spirv_in/number.h"

namespace kiln::spirv_in {
namespace {

/// No subgroup has more than 64 lanes, so the upper words of a ballot are 0.
constexpr uint32_t kBallotWords = 2;

Value own_lane(Context& context) { return load_builtin(context, spv::BuiltIn::SubgroupLocalInvocationId); }

Value lane_count(Context& context) { return load_builtin(context, spv::BuiltIn::SubgroupSize); }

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

/// The word of the first operand after the scope, if there is one.
uint32_t first_operand(Context& context, Instruction inst) {
  using enum spv::Op;
  const spv::Op op = inst.op();
  if (op >= OpSubgroupBallotKHR && op <= OpSubgroupReadInvocationKHR) return 3;
  // Only the instructions of the capability Groups may name another scope.
  const bool is_group = op <= OpGroupSMax || op >= OpGroupIAddNonUniformAMD;
  if (is_group && static_cast<spv::Scope>(context.constant(inst[3])) != spv::Scope::Subgroup)
    unsupported("a group operation on more than a subgroup");
  return 4;
}

void translate_elect(Context& context, Instruction inst) {
  const Value lane = own_lane(context);
  context.define_scalar(inst, context.builder->alu(Op::IEq, across_lanes(*context.builder, Op::ReadFirst, lane), lane));
}

template <Op kVote>
void translate_vote(Context& context, Instruction inst) {
  const Value condition = context.condition(inst[first_operand(context, inst)]);
  context.define_scalar(inst, context.builder->emit(kVote, ir::kBool, {condition}));
}

void translate_quad_vote(Context& context, Instruction inst) {
  const bool all = inst.op() == newer::OpGroupNonUniformQuadAllKHR;
  const Number given{context.builder, context.condition(inst[3])};
  const Number any{context.builder, context.builder->emit(Op::QuadAny, ir::kBool, {(all ? !given : given).value})};
  context.define_scalar(inst, (all ? !any : any).value);
}

void translate_all_equal(Context& context, Instruction inst) {
  ir::Builder& builder = *context.builder;
  const Operand value = basic_operand(context, inst[first_operand(context, inst)]);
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

void translate_broadcast_first(Context& context, Instruction inst) {
  define_across_lanes(context, inst, inst[first_operand(context, inst)], Op::ReadFirst);
}

void translate_broadcast(Context& context, Instruction inst) {
  const uint32_t word = first_operand(context, inst);
  define_across_lanes(context, inst, inst[word], Op::ReadLane, context.word(inst[word + 1]));
}

/// The fields of a quad swizzle by which all lanes read one.
uint64_t broadcasting_in_quad(uint64_t lane) { return ir::field::kPattern((lane & 3) * 0b01010101); }

/// Those by which each lane reads the one whose number differs from its own in these bits.
uint64_t swapping_in_quad(uint64_t bits) { return broadcasting_in_quad(bits) ^ ir::field::kPattern(0b11100100); }

/// Those by which each lane of a quad reads the lane `source(lane)`.
uint64_t permuting_in_quad(auto source) {
  uint64_t pattern = 0;
  for (uint32_t lane = 0; lane < 4; ++lane) pattern |= (source(lane) & 3) << 2 * lane;
  return ir::field::kPattern(pattern);
}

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

/// The size of a cluster. One that is larger than the subgroup is valid as long as it does not run, as under a test of
/// the subgroup's size.
uint32_t cluster_operand(Context& context, uint32_t id) {
  const uint64_t asked = context.constant(id);
  require(std::has_single_bit(asked), "a cluster's size must be a power of two");
  return static_cast<uint32_t>(std::min<uint64_t>(asked, 32 * kBallotWords));
}

void translate_rotation(Context& context, Instruction inst) {
  context.require_features(feature::kShuffles, [] { return "a subgroup rotation"; });
  const Number own{context.builder, own_lane(context)};
  const Number size =
      inst.size() > 6 ? own.word(cluster_operand(context, inst[6])) : Number{own.builder, lane_count(context)};
  const Number within = size(Op::ISub, own.word(1));
  const Number delta = Number{own.builder, context.word(inst[5])}(Op::And, within);
  const auto define_by = [&](Op op, Value lane, uint64_t fields) {
    define_across_lanes(context, inst, inst[4], op, lane, fields);
  };
  if (size.is_constant() && delta.is_constant()) {
    if (delta.bits() == 0) return context.define_copy(inst[2], context.type(inst[1]), inst[4]);
    if (2 * delta.bits() == size.bits()) return define_by(Op::Shuffle, own(Op::Xor, delta).value, 0);
    // In a fragment shader a quad swizzle would wake helper lanes for this rotation, and not for a wider one.
    if (size.bits() == 4 && context.input.stage != Stage::Fragment)
      return define_by(Op::QuadSwizzle, kNone, permuting_in_quad([&](uint32_t lane) { return lane + delta.bits(); }));
  }
  const Number place = own(Op::IAdd, delta)(Op::And, within);
  define_by(Op::Shuffle, (inst.size() > 6 ? place(Op::Or, own(Op::And, !within)) : place).value, 0);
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

/// The same from OpGroupIAdd on, and from OpGroupIAddNonUniformAMD on.
constexpr std::array kGroupReductionOf{Op::IAdd, Op::FAdd, Op::FMin, Op::UMin, Op::IMin, Op::FMax, Op::UMax, Op::IMax};

template <spv::Op kFirst, const auto& kOperations>
void translate_reduction(Context& context, Instruction inst) {
  context.require_features(feature::kReductions, [] { return "subgroup arithmetic"; });
  constexpr std::array kOpOf{Op::Reduce, Op::InclusiveScan, Op::ExclusiveScan, Op::ClusterReduce};
  const uint32_t operation = inst[first_operand(context, inst)];
  require(operation < kOpOf.size(), "the group operation must be a reduction or a scan");
  const Op op = kOpOf[operation];
  const Op combine = kOperations[static_cast<size_t>(inst.op()) - static_cast<size_t>(kFirst)];
  require(ir::has(combine, ir::trait::kFloat) == context.operand(inst[5]).type->is_float(),
          "the operand has the wrong type");
  const uint32_t cluster = op == Op::ClusterReduce ? cluster_operand(context, inst[6]) : 0;
  define_across_lanes(context, inst, inst[5], op, kNone,
                      ir::field::kOperation(combine) | ir::field::kClusterSize(cluster));
}

void translate_ballot(Context& context, Instruction inst) {
  ir::Builder& builder = *context.builder;
  const Value condition = context.condition(inst[first_operand(context, inst)]);
  const Value mask = builder.emit(Op::Ballot, ir::k32.vector(kBallotWords), {condition});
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

Number has_lane(Number low, Number high, Number lane) {
  const Number word = choose(lane(Op::ULt, lane.word(32)), low, high);
  const Number bit = word(Op::UBitField, lane, lane.word(1));
  return bit(Op::INe, lane.word(0));
}

void translate_ballot_bit(Context& context, Instruction inst) {
  const auto [low, high] = ballot_below(context, inst[4], context.builder->word(32 * kBallotWords));
  const bool own = inst.op() == spv::Op::OpGroupNonUniformInverseBallot;
  const Number lane{context.builder, own ? own_lane(context) : context.word(inst[5])};
  context.define_scalar(inst, has_lane(low, high, lane).value);
}

void translate_ballot_count(Context& context, Instruction inst) {
  const auto operation = inst.get<spv::GroupOperation>(4);
  require(operation <= spv::GroupOperation::ExclusiveScan, "the group operation must be a reduction or a scan");
  Value end = operation == spv::GroupOperation::Reduce ? lane_count(context) : own_lane(context);
  if (operation == spv::GroupOperation::InclusiveScan)
    end = context.builder->alu(Op::IAdd, end, context.builder->word(1));
  const auto [low, high] = ballot_below(context, inst[5], end);
  const Number in_low = low(Op::BitCount);
  context.define_from_words(inst, in_low(Op::IAdd, high(Op::BitCount)).value);
}

/// A search that finds nothing gives -1, which stays so when 32 is or-ed in, and loses to any bit that was found.
void translate_ballot_find(Context& context, Instruction inst) {
  const bool lowest = inst.op() == spv::Op::OpGroupNonUniformBallotFindLSB;
  const Op find = lowest ? Op::FindLsb : Op::UFindMsb;
  const auto [low, high] = ballot_below(context, inst[4], lane_count(context));
  const Number in_low = low(find);
  const Number in_high = high(find)(Op::Or, high.word(32));
  context.define_from_words(inst, in_low(lowest ? Op::UMin : Op::IMax, in_high).value);
}

// ---- SPV_AMD_shader_ballot's extended instructions, whose operands start at word 5 ----

template <size_t kCount>
std::array<uint32_t, kCount> constant_components(Context& context, uint32_t id, uint32_t mask) {
  const Operand given = context.words(id, kCount);
  std::array<uint32_t, kCount> components{};
  for (uint32_t n = 0; n < kCount; ++n) {
    const Number component{context.builder, given[n]};
    require(component.is_constant(), "the pattern of a swizzle must be a constant");
    components[n] = static_cast<uint32_t>(component.bits()) & mask;
  }
  return components;
}

/// Each lane reads `source`, which `in_quad` may also give as the fields of a quad swizzle. An inactive lane gives 0.
void define_swizzled(Context& context, Instruction inst, Number source, std::optional<uint64_t> in_quad) {
  context.require_features(feature::kShuffles, [] { return "a swizzle of lanes"; });
  ir::Builder& builder = *context.builder;
  const Operand value = basic_operand(context, inst[5]);
  const Value active = builder.emit(Op::Ballot, ir::k32.vector(kBallotWords), {builder.boolean(true)});
  const Number is_active =
      has_lane({&builder, builder.extract(active, 0)}, {&builder, builder.extract(active, 1)}, source);
  define_each(context, inst, value.size(), [&](uint32_t n) {
    const Number moved{&builder, in_quad ? across_lanes(builder, Op::QuadSwizzle, value[n], kNone, *in_quad)
                                         : across_lanes(builder, Op::Shuffle, value[n], source.value)};
    return choose(is_active, moved, moved.integer(0));
  });
}

void translate_swizzle_in_quad(Context& context, Instruction inst) {
  const auto sources = constant_components<4>(context, inst[6], 3);
  const uint64_t pattern = permuting_in_quad([&](uint32_t lane) { return sources[lane]; });
  const Number own{context.builder, own_lane(context)};
  const Number place = own(Op::And, own.word(3))(Op::Shl, own.word(1));
  const Number source = own.word(static_cast<uint32_t>(pattern))(Op::UBitField, place, own.word(2));
  define_swizzled(context, inst, own(Op::And, own.word(~3U))(Op::Or, source), pattern);
}

void translate_swizzle_by_masks(Context& context, Instruction inst) {
  constexpr uint32_t kWithin32 = 31;
  const auto masks = constant_components<3>(context, inst[6], kWithin32);
  const uint32_t kept = masks[0] & ~masks[1];
  const uint32_t flipped = masks[1] ^ masks[2];
  Number source{context.builder, own_lane(context)};
  if (kept != kWithin32) source = source(Op::And, source.word(kept | ~kWithin32));
  std::optional<uint64_t> in_quad;
  if ((kept | 3) == kWithin32 && flipped < 4)
    in_quad = permuting_in_quad([&](uint32_t lane) { return (lane & kept) ^ flipped; });
  define_swizzled(context, inst, source(Op::Xor, source.word(flipped)), in_quad);
}

void translate_write_invocation(Context& context, Instruction inst) {
  ir::Builder& builder = *context.builder;
  const Operand kept = basic_operand(context, inst[5]);
  const Operand written = context.operand(inst[6], *kept.type);
  const Value lane = context.word(inst[7]);
  const Value is_own = builder.alu(Op::IEq, own_lane(context), lane);
  define_each(context, inst, kept.size(), [&](uint32_t n) -> Number {
    return {&builder, builder.alu(Op::Select, is_own, written[n], kept[n])};
  });
}

void translate_count_below(Context& context, Instruction inst) {
  const Operand given = context.numbers(inst[5]);
  const Number mask{context.builder, context.resize(given[0], given.type->scalar == ir::k64 ? ir::k64 : ir::k32)};
  const auto count_in = [&](uint32_t word) {
    const Number bits = mask(Op::UShr, mask.word(32 * word)).convert(Op::UToU, ir::k32);
    return bits(Op::And, {context.builder, lanes_below(context, own_lane(context), word)})(Op::BitCount);
  };
  const Number in_low = count_in(0);
  context.define_from_words(inst, (mask.type() == ir::k64 ? in_low(Op::IAdd, count_in(1)) : in_low).value);
}

// ---- Helper lanes ----

void translate_helper_operation(Context& context, Instruction inst) {
  require(context.input.stage == Stage::Fragment, "only a fragment shader has helper invocations");
  ir::Builder& builder = *context.builder;
  if (inst.op() == spv::Op::OpIsHelperInvocationEXT)
    return context.define_scalar(inst, builder.emit(Op::IsHelper, ir::kBool));
  builder.emit(Op::Demote, ir::kVoid, {builder.boolean(true)});
}

constexpr Handling kSubgroupHandlers[] = {
    {spv::Op::OpGroupNonUniformElect, translate_elect},
    {spv::Op::OpGroupNonUniformAll, translate_vote<Op::VoteAll>},
    {spv::Op::OpGroupNonUniformAny, translate_vote<Op::VoteAny>},
    {spv::Op::OpGroupNonUniformAllEqual, translate_all_equal},
    {spv::Op::OpGroupNonUniformBroadcast, translate_broadcast},
    {spv::Op::OpGroupNonUniformBroadcastFirst, translate_broadcast_first},
    {spv::Op::OpGroupNonUniformBallot, translate_ballot},
    {spv::Op::OpGroupNonUniformInverseBallot, translate_ballot_bit, spv::Op::OpGroupNonUniformBallotBitExtract},
    {spv::Op::OpGroupNonUniformBallotBitCount, translate_ballot_count},
    {spv::Op::OpGroupNonUniformBallotFindLSB, translate_ballot_find, spv::Op::OpGroupNonUniformBallotFindMSB},
    {spv::Op::OpGroupNonUniformShuffle, translate_shuffle, spv::Op::OpGroupNonUniformShuffleDown},
    {spv::Op::OpGroupNonUniformIAdd, translate_reduction<spv::Op::OpGroupNonUniformIAdd, kReductionOf>,
     spv::Op::OpGroupNonUniformLogicalXor},
    {spv::Op::OpGroupNonUniformQuadBroadcast, translate_quad, spv::Op::OpGroupNonUniformQuadSwap},
    {spv::Op::OpDemoteToHelperInvocation, translate_helper_operation, spv::Op::OpIsHelperInvocationEXT},
    {spv::Op::OpGroupNonUniformRotateKHR, translate_rotation},
    {newer::OpGroupNonUniformQuadAllKHR, translate_quad_vote, newer::OpGroupNonUniformQuadAnyKHR},

    {spv::Op::OpSubgroupAllKHR, translate_vote<Op::VoteAll>},
    {spv::Op::OpSubgroupAnyKHR, translate_vote<Op::VoteAny>},
    {spv::Op::OpSubgroupAllEqualKHR, translate_all_equal},
    {spv::Op::OpSubgroupBallotKHR, translate_ballot},
    {spv::Op::OpSubgroupFirstInvocationKHR, translate_broadcast_first},
    {spv::Op::OpSubgroupReadInvocationKHR, translate_broadcast},

    {spv::Op::OpGroupAll, translate_vote<Op::VoteAll>},
    {spv::Op::OpGroupAny, translate_vote<Op::VoteAny>},
    {spv::Op::OpGroupBroadcast, translate_broadcast},
    {spv::Op::OpGroupIAdd, translate_reduction<spv::Op::OpGroupIAdd, kGroupReductionOf>, spv::Op::OpGroupSMax},
    {spv::Op::OpGroupIAddNonUniformAMD, translate_reduction<spv::Op::OpGroupIAddNonUniformAMD, kGroupReductionOf>,
     spv::Op::OpGroupSMaxNonUniformAMD},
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

bool translate_amd_ballot(Context& context, Instruction inst) {
  switch (inst[4]) {
    case AMD_shader_ballotSwizzleInvocationsAMD: translate_swizzle_in_quad(context, inst); return true;
    case AMD_shader_ballotSwizzleInvocationsMaskedAMD: translate_swizzle_by_masks(context, inst); return true;
    case AMD_shader_ballotWriteInvocationAMD: translate_write_invocation(context, inst); return true;
    case AMD_shader_ballotMbcntAMD: translate_count_below(context, inst); return true;
    default: return false;
  }
}

std::span<const Handling> subgroup_handlers() { return kSubgroupHandlers; }

}  // namespace kiln::spirv_in
