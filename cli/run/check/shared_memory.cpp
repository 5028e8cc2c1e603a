// Shared memory has no room for shadows, so they and the records that reveal races lie in the report's buffer.
#include <fmt/core.h>

#include <algorithm>

#include "cli/run/check/context.h"

namespace kiln::cli::run::check {
namespace {

/// 64 MiB. The workgroups that do not fit are not watched.
constexpr uint32_t kMostCellSlots = 1U << 23;

/// The number of a scalar within all of shared memory.
Id scalar_in_memory(Context& context, const Pointer& pointer, uint32_t n) {
  const uint32_t first = context.shared_variables.at(pointer.variable).first_scalar;
  return context.writer.integer(spv::Op::OpIAdd, {pointer.scalar, context.number(first + n)});
}

/// The shadow that a scalar has before it is set.
Id first_shadow(Context& context, const Pointer& pointer, uint32_t n) {
  Writer& writer = context.writer;
  const Origin& origin = context.shared_variables.at(pointer.variable).origin;
  if (origin.first == 0 || origin.count() == 1) return context.number(origin.first);
  const Id scalar = writer.integer(spv::Op::OpIAdd, {pointer.scalar, context.number(n)});
  const Id within_element = writer.integer(spv::Op::OpUMod, {scalar, context.number(origin.count())});
  return writer.integer(spv::Op::OpIAdd, {within_element, context.number(origin.first)});
}

}  // namespace

void declare_shared_memory(Context& context) {
  bool is_traceable = !context.source.hides_shared_accesses;
  std::vector<Id> variables;
  for (const auto& [variable, use] : context.source.uses) {
    if (context.source.storage_of(variable) != spv::StorageClass::Workgroup) continue;
    const Type& type = context.types.pointee_of(variable);
    if (context.module[variable].operands.size() == 1 && type.holds_only_numbers)
      context.writer.initialise(variable, context.writer.zero(type.id));
    is_traceable &= type.scalars != kCountless;
    variables.push_back(variable);
  }
  if (!is_traceable) {
    context.catalog.notes.emplace_back(
        "shared memory is not checked for races or unset values, since some access cannot be traced to one variable");
    return;
  }
  uint32_t scalars = 0;
  for (Id variable : variables) {
    const Type& type = context.types.pointee_of(variable);
    context.shared_variables[variable] = {
        scalars, unset_origin(context, context.module[variable], type, Origin::Kind::Variable)};
    context.pointers[variable].scalar = context.number(0);
    scalars += type.scalars;
  }
}

void watch_shared_memory(Context& context) {
  if (context.shared_variables.empty()) return;
  const auto& [last, declared] = *context.shared_variables.rbegin();
  const uint32_t scalars = std::max(declared.first_scalar + context.types.pointee_of(last).scalars, 1U);
  const std::array<uint32_t, 3>& groups = context.job.groups;
  const uint64_t all = uint64_t{groups[0]} * groups[1] * groups[2];
  const auto watched =
      static_cast<uint32_t>(std::min<uint64_t>({all, 1U << kWorkgroupBits, kMostCellSlots / (scalars * kCellSlots)}));
  if (watched < all) {
    context.catalog.notes.push_back(fmt::format(
        "shared memory is checked for races and unset values in the first {} of {} workgroups", watched, all));
  }

  Id lanes = context.number(1);
  if (context.source.has_subgroup_barriers) {
    context.writer.require(spv::Capability::GroupNonUniform);
    lanes = context.load_builtin(spv::BuiltIn::SubgroupSize, 1)[0];
  }
  const Id group = context.flatten(context.load_builtin(spv::BuiltIn::WorkgroupId, 3), groups[0], groups[1]);
  const Id index = context.load_builtin(spv::BuiltIn::LocalInvocationIndex, 1)[0];
  const uint32_t first_slot = context.catalog.allocate(watched * scalars * kCellSlots);
  context.runtime.call("watchShared", {group, index, lanes, context.number(first_slot), context.number(scalars),
                                       context.number(watched)});
}

Shadow load_shared_shadow(Context& context, const Pointer& pointer, uint32_t scalars) {
  Shadow shadow;
  for (uint32_t n = 0; n < scalars; ++n) {
    shadow.push_back(context.runtime.call("loadSharedShadow",
                                          {scalar_in_memory(context, pointer, n), first_shadow(context, pointer, n)}));
  }
  return shadow;
}

void store_shared_shadow(Context& context, const Pointer& pointer, const Shadow& shadow) {
  for (uint32_t n = 0; n < shadow.size(); ++n) {
    context.runtime.call("storeSharedShadow", {scalar_in_memory(context, pointer, n), first_shadow(context, pointer, n),
                                               context.shadows.operand(shadow[n])});
  }
}

void note_shared_access(Context& context, const Instruction& inst, Id pointer_id, SharedAccess::Kind kind, Id value) {
  const Pointer& pointer = context.pointers[pointer_id];
  std::vector<SharedAccess>& accesses = context.catalog.shared_accesses;
  if (pointer.scalar == 0 || !context.finds_faults() || accesses.size() >> kAccessBits != 0) return;
  const Id access = context.number(static_cast<uint32_t>(accesses.size()));
  const uint32_t slot = context.catalog.allocate(1);
  const uint32_t first_scalar = context.shared_variables.at(pointer.variable).first_scalar;
  accesses.push_back({context.place(inst), kind, pointer.variable, first_scalar, slot});

  Writer& writer = context.writer;
  const Id in_range =
      pointer.in_range != 0 ? pointer.in_range : writer.declare(spv::Op::OpConstantTrue, writer.bool_type(), {});
  const auto arguments = [&](uint32_t n) {
    return Words{in_range, scalar_in_memory(context, pointer, n), access, context.number(slot)};
  };
  const Type& type = context.types.pointee_of(pointer_id);
  if (kind == SharedAccess::Kind::Read) {
    for (uint32_t n = 0; n < type.scalars; ++n) context.runtime.call("noteRead", arguments(n));
    return;
  }
  if (kind == SharedAccess::Kind::Atomic) {
    Words with_effect = arguments(0);
    with_effect.push_back(context.number(inst.op == spv::Op::OpAtomicLoad ? 0 : 1));
    context.runtime.call("noteAtomic", with_effect);
    return;
  }
  uint32_t next = 0;
  writer.for_each_scalar(value, type, [&](Id scalar, const Type& scalar_type) {
    const auto [low, high] = context.words_of(scalar, scalar_type);
    Words with_bits = arguments(next++);
    with_bits.push_back(writer.integer(spv::Op::OpBitwiseXor, {low, high}));
    context.runtime.call("noteWrite", with_bits);
  });
}

void rewrite_barrier(Context& context, const Instruction& inst) {
  const bool is_for_subgroup = context.types.constant(inst[0]) == word(spv::Scope::Subgroup);
  if (!context.shared_variables.empty())
    context.runtime.call(is_for_subgroup ? "passSubgroupBarrier" : "passBarrier", {});
  context.writer.emit(inst);
}

}  // namespace kiln::cli::run::check
