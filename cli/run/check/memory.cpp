// Loads, stores and atomics. Private variables and shared memory keep shadows; other memory ends their journey.
#include <fmt/core.h>

#include "cli/run/check/context.h"

namespace kiln::cli::run::check {
namespace {

/// How many of a texel's components an image keeps.
uint32_t channels_of(spv::ImageFormat format) {
  using enum spv::ImageFormat;
  const auto is_one_of = [&](std::initializer_list<spv::ImageFormat> list) { return std::set(list).contains(format); };
  if (is_one_of({R32f, R16f, R16, R8, R16Snorm, R8Snorm, R32i, R16i, R8i, R32ui, R16ui, R8ui})) return 1;
  if (is_one_of({Rg32f, Rg16f, Rg16, Rg8, Rg16Snorm, Rg8Snorm, Rg32i, Rg16i, Rg8i, Rg32ui, Rg16ui, Rg8ui})) return 2;
  return format == R11fG11fB10f ? 3 : 4;
}

std::string describe_target(Context& context, Id pointer) {
  const std::string& path = context.pointers[pointer].path;
  if (context.pointers[pointer].variable == 0 || path.empty()) return "memory";
  const bool is_output = context.source.storage_of(pointer) == spv::StorageClass::Output;
  return fmt::format("{}`{}`", is_output ? "the output " : "", path);
}

/// Whether a store through the pointer can be seen from outside the workgroup.
bool leads_outside(Context& context, Id pointer) {
  using enum spv::StorageClass;
  const spv::StorageClass storage = context.source.storage_of(pointer);
  return storage != Function && storage != Private && storage != Workgroup;
}

void check_address(Context& context, const Instruction& inst, Id pointer) {
  if (context.source.storage_of(pointer) == spv::StorageClass::PhysicalStorageBuffer)
    context.decide_by(inst, pointer, "an address");
}

}  // namespace

Shadow load_shadow(Context& context, const Instruction& inst, Id pointer_id) {
  check_address(context, inst, pointer_id);
  const Pointer& pointer = context.pointers[pointer_id];
  const Type& type = context.types.pointee_of(pointer_id);
  Shadow shadow = Shadows::clean(type);
  if (pointer.mirror != 0) {
    const Id mirror = context.writer.emit(spv::Op::OpLoad, context.shadows.mirror_type(type), {pointer.mirror});
    shadow = context.shadows.from_mirror(type, mirror);
  } else if (pointer.scalar != 0) {
    shadow = load_shared_shadow(context, pointer, type.scalars);
  }
  for (Id& scalar : shadow) {
    if (scalar == kClean) continue;
    if (context.finds_faults()) scalar = context.shadows.stamp(scalar, context.catalog.number_of(context.place(inst)));
    // A wild index is reported as such, and not once more for what it happens to find.
    if (pointer.in_range != 0) scalar = context.shadows.select(pointer.in_range, scalar, kClean);
  }
  return shadow;
}

void store_shadow(Context& context, const Instruction& inst, Id pointer_id, Id value, const Shadow& shadow) {
  check_address(context, inst, pointer_id);
  const Pointer& pointer = context.pointers[pointer_id];
  const Type& type = context.types.pointee_of(pointer_id);
  if (pointer.mirror != 0) {
    const auto store = [&] {
      context.writer.emit(spv::Op::OpStore, 0, {pointer.mirror, context.shadows.to_mirror(type, shadow)});
    };
    if (!context.final_outputs.contains(pointer.variable)) return store();
    store_to_final_output(context, inst, context.final_outputs.at(pointer.variable), store);
    if (value != 0) context.suspect_nan(value, type);
  } else if (pointer.scalar != 0) {
    store_shared_shadow(context, pointer, shadow);
  } else if (leads_outside(context, pointer_id)) {
    context.write_out(inst, value, shadow, describe_target(context, pointer_id));
  }
}

void rewrite_load(Context& context, const Instruction& inst) {
  note_shared_access(context, inst, inst[0], SharedAccess::Kind::Read);
  context.shadows.set(inst.result, load_shadow(context, inst, inst[0]));
  context.writer.emit(inst);
}

void rewrite_store(Context& context, const Instruction& inst) {
  note_shared_access(context, inst, inst[0], SharedAccess::Kind::Write, inst[1]);
  store_shadow(context, inst, inst[0], inst[1], context.shadows.of(inst[1]));
  context.writer.emit(inst);
}

void rewrite_copy_memory(Context& context, const Instruction& inst) {
  note_shared_access(context, inst, inst[1], SharedAccess::Kind::Read);
  if (context.pointers[inst[0]].scalar != 0) {
    const Id value = context.writer.emit(spv::Op::OpLoad, context.types.pointee_of(inst[1]).id, {inst[1]});
    note_shared_access(context, inst, inst[0], SharedAccess::Kind::Write, value);
  }
  store_shadow(context, inst, inst[0], 0, load_shadow(context, inst, inst[1]));
  context.writer.emit(inst);
}

void rewrite_atomic(Context& context, const Instruction& inst) {
  note_shared_access(context, inst, inst[0], SharedAccess::Kind::Atomic);
  const Shadow before = load_shadow(context, inst, inst[0]);
  if (inst.result != 0) context.shadows.set(inst.result, before);
  if (inst.op != spv::Op::OpAtomicLoad) {
    const bool replaces = inst.op == spv::Op::OpAtomicStore || inst.op == spv::Op::OpAtomicExchange;
    Id after = replaces ? kClean : before[0];
    for (Id operand : inst.from(1)) after = context.shadows.merge(after, context.shadows.of(operand)[0]);
    store_shadow(context, inst, inst[0], 0, {after});
  }
  context.writer.emit(inst);
}

void rewrite_image_write(Context& context, const Instruction& inst) {
  context.decide_by(inst, inst[1], "an address");
  const Instruction& image = context.module[inst[0]];
  const std::string target = image.op == spv::Op::OpLoad ? describe_target(context, image[0]) : "an image";
  const auto format = static_cast<spv::ImageFormat>(context.module[image.type][6]);
  const Type& texel = context.types.of(inst[2]);
  Shadow shadow = context.shadows.of(inst[2]);
  shadow.resize(std::min(texel.scalars, channels_of(format)));
  context.write_out(inst, inst[2], shadow, target);
  context.writer.emit(inst);
}

void rewrite_texel_pointer(Context& context, const Instruction& inst) {
  context.decide_by(inst, inst[1], "an address");
  const Pointer& image = context.pointers[inst[0]];
  context.pointers[inst.result] = {.variable = image.variable, .path = image.path};
  context.writer.emit(inst);
}

}  // namespace kiln::cli::run::check
