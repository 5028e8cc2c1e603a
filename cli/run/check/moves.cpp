// Instructions that only move scalars. Their shadows move the same way, so a copy of an unset value is no fault, and
// neither is one that is not chosen.
#include <algorithm>

#include "cli/run/check/context.h"

namespace kiln::cli::run::check {
namespace {

/// How many scalars precede the part that the indices lead to.
uint32_t offset_by_indices(const Type& whole, std::span<const uint32_t> indices) {
  return indices.empty() ? 0
                         : whole.offset_of(indices[0]) + offset_by_indices(whole.part(indices[0]), indices.subspan(1));
}

Shadow joined(Context& context, std::span<const Id> values) {
  Shadow shadow;
  for (Id value : values) std::ranges::copy(context.shadows.of(value), std::back_inserter(shadow));
  return shadow;
}

Shadow extracted(Context& context, const Instruction& inst) {
  const Shadow whole = context.shadows.of(inst[0]);
  if (whole.empty()) return Shadows::clean(context.types[inst.type]);
  const auto first = whole.begin() + offset_by_indices(context.types.of(inst[0]), inst.from(1));
  return {first, first + context.types[inst.type].scalars};
}

Shadow inserted(Context& context, const Instruction& inst) {
  Shadow whole = context.shadows.of(inst[1]);
  std::ranges::copy(context.shadows.of(inst[0]),
                    whole.begin() + offset_by_indices(context.types[inst.type], inst.from(2)));
  return whole;
}

Shadow shuffled(Context& context, const Instruction& inst) {
  const Shadow both = joined(context, inst.from(0).first(2));
  Shadow shadow;
  for (uint32_t component : inst.from(2)) shadow.push_back(component < both.size() ? both[component] : kClean);
  return shadow;
}

Shadow transposed(Context& context, const Instruction& inst) {
  const Shadow matrix = context.shadows.of(inst[0]);
  const uint32_t rows = context.types[inst.type].length;
  Shadow shadow;
  for (uint32_t row = 0; row < rows; ++row) {
    for (size_t at = row; at < matrix.size(); at += rows) shadow.push_back(matrix[at]);
  }
  return shadow;
}

Shadow selected(Context& context, const Instruction& inst) {
  const Type& condition_type = context.types.of(inst[0]);
  const Shadow condition = context.shadows.of(inst[0]);
  const Shadow if_false = context.shadows.of(inst[2]);
  Shadow shadow = context.shadows.of(inst[1]);
  for (uint32_t n = 0; n < shadow.size(); ++n) {
    const uint32_t component = condition_type.is_vector() ? n : 0;
    const Id holds = context.writer.part_of(inst[0], condition_type, component);
    shadow[n] = context.shadows.merge(condition[component], context.shadows.select(holds, shadow[n], if_false[n]));
  }
  return shadow;
}

/// Repeats a subgroup instruction on the shadow of the operand at `place`, as the operation `op`.
Shadow across_lanes(Context& context, const Instruction& inst, size_t place, spv::Op op) {
  const Id lane = place + 1 < inst.operands.size() ? context.shadows.of(inst[place + 1])[0] : kClean;
  Shadow shadow = context.shadows.of(inst[place]);
  Words operands = inst.operands;
  for (Id& scalar : shadow) {
    operands[place] = scalar;
    scalar = context.shadows.merge(lane, scalar == kClean ? kClean : context.writer.integer(op, operands));
  }
  return shadow;
}

}  // namespace

std::optional<Shadow> moved_shadow(Context& context, const Instruction& inst) {
  using enum spv::Op;
  if (inst.op >= OpGroupNonUniformIAdd && inst.op <= OpGroupNonUniformLogicalXor)
    return across_lanes(context, inst, 2, OpGroupNonUniformUMax);
  switch (inst.op) {
    case OpCopyObject:
    case OpCopyLogical:
    case OpExpectKHR: return context.shadows.of(inst[0]);
    case OpCompositeConstruct: return joined(context, inst.operands);
    case OpCompositeExtract: return extracted(context, inst);
    case OpCompositeInsert: return inserted(context, inst);
    case OpVectorShuffle: return shuffled(context, inst);
    case OpTranspose: return transposed(context, inst);
    case OpSelect: return selected(context, inst);
    case OpSubgroupFirstInvocationKHR:
    case OpSubgroupReadInvocationKHR: return across_lanes(context, inst, 0, inst.op);
    case OpGroupNonUniformBroadcast:
    case OpGroupNonUniformBroadcastFirst:
    case OpGroupNonUniformShuffle:
    case OpGroupNonUniformShuffleXor:
    case OpGroupNonUniformShuffleUp:
    case OpGroupNonUniformShuffleDown:
    case OpGroupNonUniformRotateKHR:
    case OpGroupNonUniformQuadBroadcast:
    case OpGroupNonUniformQuadSwap: return across_lanes(context, inst, 1, inst.op);
    default: return std::nullopt;
  }
}

}  // namespace kiln::cli::run::check
