// Where unset values come from: variables without an initialiser, and OpUndef. Each becomes zero in a trial, so that
// the trial itself is well defined, and its shadow says that it is not set.
#include "cli/run/check/context.h"

namespace kiln::cli::run::check {
namespace {

/// Beyond this, the elements of an array share their origins.
constexpr uint32_t kMostScalarsToldApart = 256;

/// A table is an array that only ever holds a constant. The compiler reads it from constant data, whereas a shadow
/// would have to be filled by every invocation.
bool is_table(const Type& type, const Use& use) {
  return type.is_array() && use.gets_constant && !use.gets_other_values;
}

/// Makes the shadow of a private variable, and returns the initialiser that the variable must be given, or 0.
Id follow_variable(Context& context, const Instruction& inst) {
  const auto use = context.source.uses.find(inst.result);
  const Type& type = context.types.pointee_of(inst.result);
  if (use == context.source.uses.end() || !type.is_followed() || is_table(type, use->second)) return 0;
  const Origin origin = unset_origin(context, inst, type, Origin::Kind::Variable);
  context.pointers[inst.result].mirror = make_mirror(context, context.source.storage_of(inst.result), type, origin);
  return inst.operands.size() == 1 && type.holds_only_numbers ? context.writer.zero(type.id) : 0;
}

void name_variable(Context& context, Id variable) {
  context.pointers[variable] = {.variable = variable, .path = context.source.name_of(variable)};
}

void shadow_undefined(Context& context, const Instruction& inst) {
  const Type& type = context.types[inst.type];
  if (!type.is_followed()) return;
  const Origin origin = unset_origin(context, inst, type, Origin::Kind::Undefined);
  context.shadows.set(inst.result, context.shadows.from_origin(origin, type.scalars));
}

}  // namespace

Origin unset_origin(Context& context, const Instruction& inst, const Type& type, Origin::Kind kind) {
  const bool is_initialised = inst.op == spv::Op::OpVariable && inst.operands.size() > 1;
  if (!context.finds_faults() || is_initialised || context.settings.excused.contains({&inst})) return {};
  Origin origin{.kind = kind, .place = context.place(inst)};
  if (kind == Origin::Kind::Variable) {
    origin.is_element = type.is_array() && type.scalars > kMostScalarsToldApart;
    const Type& told_apart = origin.is_element ? type.without_arrays() : type;
    if (told_apart.scalars <= kMostScalarsToldApart) origin.type = &told_apart;
    // The first shadows of shared memory are computed at run time, and alike for a whole variable.
    const bool is_shared = context.source.storage_of(inst.result) == spv::StorageClass::Workgroup;
    origin.tells_members_apart = origin.type == &type && type.is_struct() && !is_shared;
    for (const Culprit& culprit : context.settings.excused) {
      if (culprit.inst == &inst) origin.excused_members.insert(culprit.member);
    }
  }
  return context.catalog.add(origin);
}

Id make_mirror(Context& context, spv::StorageClass storage, const Type& type, const Origin& origin) {
  const Id first_value = context.shadows.to_constant_mirror(type, context.shadows.from_origin(origin, type.scalars));
  return context.writer.variable(storage, context.shadows.mirror_type(type), first_value);
}

void declare_globals(Context& context) {
  for (const Instruction& inst : context.module.declarations()) {
    if (inst.op == spv::Op::OpUndef) shadow_undefined(context, inst);
    if (inst.op != spv::Op::OpVariable) continue;
    name_variable(context, inst.result);
    if (context.source.storage_of(inst.result) != spv::StorageClass::Private) continue;
    if (const Id initialiser = follow_variable(context, inst)) context.writer.initialise(inst.result, initialiser);
  }
}

void rewrite_local_variable(Context& context, const Instruction& inst) {
  name_variable(context, inst.result);
  Instruction copy = inst;
  if (const Id initialiser = follow_variable(context, inst)) copy.operands.push_back(initialiser);
  context.writer.emit(copy);
}

void rewrite_undefined(Context& context, const Instruction& inst) {
  shadow_undefined(context, inst);
  if (!context.types[inst.type].holds_only_numbers) return context.writer.emit(inst);
  const Id zero = context.writer.zero(inst.type);
  context.writer.emit({.op = spv::Op::OpCopyObject, .type = inst.type, .result = inst.result, .operands = {zero}});
}

}  // namespace kiln::cli::run::check
