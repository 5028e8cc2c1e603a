// Operations across lanes. Which pixels share a subgroup is the chip's choice, so a fragment shader keeps to its quad.
#include <bit>

#include "cts/generate/program/generator.h"

namespace kiln::cts::generate {
namespace {

using enum spv::Op;
using spv::Capability;

bool may_use_subgroup(const Generator& g, Request request) {
  return g.is_compute() && g.place.knows_lanes && request.spread != Spread::Uniform;
}

bool may_use_quad(const Generator& g, Request request) {
  return g.is_fragment() && g.place.is_together && request.spread == Spread::Divergent;
}

/// What is combined is often divergent, even where the result is not.
Value lanes_operand(Generator& g, Request request, Type type) {
  request.spread = Spread::Divergent;
  return operand(g, request, type);
}

Value own_lane(Generator& g) {
  subgroup_scope(g, Capability::GroupNonUniform);
  return load_builtin(g, spv::BuiltIn::SubgroupLocalInvocationId, kWord);
}

Value ballot(Generator& g, Value condition) {
  return g.emit(OpGroupNonUniformBallot, kWord.times(4),
                {subgroup_scope(g, Capability::GroupNonUniformBallot), condition.id});
}

Value on_ballot(Generator& g, spv::Op op, Type type, Words operands) {
  operands.insert(operands.begin(), subgroup_scope(g, Capability::GroupNonUniformBallot));
  return g.emit(op, type, operands);
}

Value move(Generator& g, spv::Op op, Capability capability, Value value, Id argument) {
  value.id = g.emit(op, value.type, {subgroup_scope(g, capability), value.id, argument}).id;
  return value;
}

/// A value that came from another lane, and that lane's number, which need not exist.
struct Moved {
  Value value;
  Value source;
};

Moved move_in_quad(Generator& g, Value value, Value own) {
  const uint32_t which = g.choices.below(3);
  const auto source = [&](auto compute) { return g.is_fragment() ? Value{} : compute(); };
  if (g.choices.one_in(2)) {
    return {move(g, OpGroupNonUniformQuadSwap, Capability::GroupNonUniformQuad, value, g.number(which)),
            source([&] { return g.with_constant(OpBitwiseXor, own, which + 1); })};
  }
  const Value lane = g.choices.one_in(2) ? agreed_index(g, 4) : g.constant(kWord, g.choices.below(4));
  return {move(g, OpGroupNonUniformQuadBroadcast, Capability::GroupNonUniformQuad, value, lane.id), source([&] {
            return g.emit(OpBitwiseOr, kWord, {g.with_constant(OpBitwiseAnd, own, ~3U).id, lane.id});
          })};
}

Moved move_in_subgroup(Generator& g, Value value, Value own) {
  const uint32_t size = g.plan.subgroup_size;
  const Id amount = g.number(g.choices.one_of({g.choices.below(size), 1U << g.choices.below(std::countr_zero(size))}));
  const auto relative = [&](spv::Op op, Capability capability, spv::Op on_lane) -> Moved {
    return {move(g, op, capability, value, amount), g.emit(on_lane, kWord, {own.id, amount})};
  };
  Value source;
  switch (g.choices.below(8)) {
    case 0: return move_in_quad(g, value, own);
    case 1: return relative(OpGroupNonUniformShuffleUp, Capability::GroupNonUniformShuffleRelative, OpISub);
    case 2: return relative(OpGroupNonUniformShuffleDown, Capability::GroupNonUniformShuffleRelative, OpIAdd);
    case 3: return relative(OpGroupNonUniformShuffleXor, Capability::GroupNonUniformShuffle, OpBitwiseXor);
    case 4:
      source = index_below(g, size, Spread::Uniform);
      return {move(g, OpGroupNonUniformBroadcast, Capability::GroupNonUniformBallot, value, source.id), source};
    case 5:
      source = g.emit(g.choices.one_of({OpBitwiseAnd, OpBitwiseOr, OpIAdd}), kWord, {own.id, amount});
      source = g.with_constant(OpBitwiseAnd, source, size - 1);
      break;
    default: source = index_below(g, size, any_spread(g));
  }
  return {move(g, OpGroupNonUniformShuffle, Capability::GroupNonUniformShuffle, value, source.id), source};
}

spv::Op any_reduction(Generator& g, Kind kind) {
  if (kind == Kind::Bool)
    return g.choices.one_of({OpGroupNonUniformLogicalAnd, OpGroupNonUniformLogicalOr, OpGroupNonUniformLogicalXor});
  if (kind == Kind::Float)
    return g.choices.one_of({OpGroupNonUniformFAdd, OpGroupNonUniformFMin, OpGroupNonUniformFMax});
  return g.choices.one_of({OpGroupNonUniformIAdd, OpGroupNonUniformIAdd, OpGroupNonUniformIMul, OpGroupNonUniformSMin,
                           OpGroupNonUniformUMin, OpGroupNonUniformSMax, OpGroupNonUniformUMax,
                           OpGroupNonUniformBitwiseAnd, OpGroupNonUniformBitwiseOr, OpGroupNonUniformBitwiseXor});
}

}  // namespace

Id subgroup_scope(Generator& g, Capability capability) {
  g.module.require(capability);
  g.program.sees_subgroups |= !g.is_fragment();
  return g.number(word(spv::Scope::Subgroup));
}

Value is_helper(Generator& g) {
  g.module.require(Capability::DemoteToHelperInvocation);
  return g.emit(OpIsHelperInvocationEXT, kBool, {});
}

Value unless_helper(Generator& g, Value value) {
  if (!g.is_fragment()) return value;
  const Value helper = is_helper(g);
  return select(g, helper, g.constant(value.type, 0), value);
}

Made lane_identity(Generator& g, Request request) {
  const bool is_special = g.choices.one_in(3) && g.stage != Stage::Vertex;
  if (request.spread != Spread::Divergent) {
    if (!g.is_fragment()) return {};
    constexpr uint32_t kWithinQuad = kTargetSide | 1;
    const Value quad = g.with_constant(OpBitwiseAnd, g.emit(OpLoad, kWord, {g.lane}), ~kWithinQuad);
    return convert(g, g.with_constant(OpUMod, quad, 7), request.type);
  }
  if (!is_special) return convert(g, g.emit(OpLoad, kWord, {g.lane}), request.type);
  return convert(g, g.is_fragment() ? is_helper(g) : own_lane(g), request.type);
}

Made reduction(Generator& g, Request request) {
  using enum spv::GroupOperation;
  if (!may_use_subgroup(g, request)) return {};
  const Type type = request.type;
  const spv::Op op = any_reduction(g, type.kind);
  spv::GroupOperation form = g.choices.one_of({Reduce, InclusiveScan, ExclusiveScan, ClusteredReduce});
  const bool starts_at_infinity = op == OpGroupNonUniformFMin || op == OpGroupNonUniformFMax;
  if (request.spread != Spread::Divergent || (starts_at_infinity && form == ExclusiveScan)) form = Reduce;
  const uint32_t doublings = std::countr_zero(g.plan.subgroup_size);
  Value value = confine(g, lanes_operand(g, request, type), stored_digits(type));
  Words operands{subgroup_scope(g, form == ClusteredReduce ? Capability::GroupNonUniformClustered
                                                           : Capability::GroupNonUniformArithmetic),
                 word(form), value.id};
  if (form == ClusteredReduce) operands.push_back(g.number(1U << g.choices.between(0, doublings)));
  value.id = g.emit(op, type, operands).id;
  if (op == OpGroupNonUniformFAdd) value.digits.whole += doublings;
  return value;
}

/// Where the source lane may be inactive, a lane keeps its own value.
Made shuffle(Generator& g, Request request) {
  if (may_use_quad(g, request))
    return unless_quad_is_broken(g, move_in_quad(g, operand(g, request, request.type), {}).value);
  if (!may_use_subgroup(g, request)) return {};
  const Value value = lanes_operand(g, request, request.type);
  if (request.spread != Spread::Divergent || g.choices.one_in(8))
    return Value{on_ballot(g, OpGroupNonUniformBroadcastFirst, value.type, {value.id}).id, value.type, value.digits};
  const uint32_t size = g.plan.subgroup_size;
  const auto [moved, source] = move_in_subgroup(g, value, own_lane(g));
  Value is_there = g.emit(OpULessThan, kBool, {source.id, g.number(size)});
  if (!g.place.is_together || g.plan.lanes % size != 0) {
    const Value is_active =
        on_ballot(g, OpGroupNonUniformBallotBitExtract, kBool,
                  {ballot(g, g.constant(kBool, 1)).id, g.with_constant(OpBitwiseAnd, source, size - 1).id});
    is_there = g.emit(OpLogicalAnd, kBool, {is_there.id, is_active.id});
  }
  return select(g, is_there, moved, value);
}

Made vote(Generator& g, Request request) {
  if (!may_use_subgroup(g, request)) return {};
  const Value condition = lanes_operand(g, request, kBool);
  Value result;
  switch (g.choices.below(request.spread == Spread::Divergent ? 6 : 4)) {
    case 0: {
      const spv::Op op = g.choices.one_of({OpGroupNonUniformAll, OpGroupNonUniformAny, OpGroupNonUniformAllEqual});
      result = g.emit(op, kBool, {subgroup_scope(g, Capability::GroupNonUniformVote), condition.id});
      break;
    }
    case 1: {
      const uint32_t half = g.choices.below(2);
      result = component(g, ballot(g, condition), half);
      break;
    }
    case 2: {
      const spv::Op op = g.choices.one_of({OpGroupNonUniformBallotFindLSB, OpGroupNonUniformBallotFindMSB});
      result = on_ballot(g, op, kWord, {ballot(g, g.constant(kBool, 1)).id});
      break;
    }
    case 3: result = on_ballot(g, OpGroupNonUniformBallotBitCount, kWord, {0, ballot(g, condition).id}); break;
    case 4:
      result = on_ballot(g, OpGroupNonUniformBallotBitCount, kWord, {g.choices.between(1, 2), ballot(g, condition).id});
      break;
    default: result = on_ballot(g, OpGroupNonUniformElect, kBool, {});
  }
  return convert(g, result, request.type);
}

/// Only the fine ones have one right value.
Made derivative(Generator& g, Request request) {
  if (!may_use_quad(g, request)) return {};
  const Type type = kFloat.times(request.type.count);
  g.module.require(Capability::DerivativeControl);
  Value value = confine(g, operand(g, request, type), stored_digits(type));
  const spv::Op op = g.choices.one_of({OpDPdxFine, OpDPdyFine, OpFwidthFine});
  value.id = g.emit(op, type, {value.id}).id;
  value.digits.whole += 2;
  return convert(g, unless_quad_is_broken(g, value), request.type);
}

}  // namespace kiln::cts::generate
