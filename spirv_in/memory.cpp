// Loads and stores of buffers, push constants, and shared and global memory.
#include <algorithm>
#include <bit>

#include "spirv_in/handlers.h"

namespace kiln::spirv_in {
namespace {

constexpr uint32_t kLargestAlignment = 16;

bool is_row_major(const Pointer& pointer) {
  return (pointer.qualities & quality::kRowMajor) != 0 && pointer.matrix_stride != 0;
}

/// The scalars of a value, as runs that are contiguous in memory.
struct Runs {
  uint32_t count = 1;
  uint32_t length = 1;
  uint32_t byte_stride = 0;
  // The place of a run's component in the value is run * run_step + component * component_step.
  uint32_t run_step = 0;
  uint32_t component_step = 1;
};

Runs runs_of(Context& context, const Pointer& pointer, const Type& type) {
  require(type.kind <= TypeKind::Matrix, "memory cannot hold this type");
  // For an address, the granule is only what an Aligned operand claims, and a reference that is loaded through another
  // gets from glslang the alignment of what it points to. Vulkan aligns every scalar to its size anyway.
  const uint32_t stride = pointer.space == Space::Global ? 0 : pointer.granule;
  require(((pointer.offset.constant | stride | pointer.matrix_stride) & (type.stored().bytes() - 1)) == 0,
          "an offset or a stride is not a multiple of its scalar's size");
  const uint32_t columns = type.kind == TypeKind::Matrix ? type.length : 1;
  const uint32_t rows = type.scalars / columns;
  if (is_row_major(pointer)) return {rows, columns, pointer.matrix_stride, 1, rows};
  return {columns, rows, columns == 1 ? 0 : stride_in_memory(context, pointer), rows, 1};
}

uint64_t address_fields(const Pointer& pointer, ir::Type type, uint32_t extra_offset) {
  const uint32_t offset = pointer.offset.constant + extra_offset;
  const uint32_t scalar = type.scalar().bytes();
  const bool unknown = pointer.variable != kNone || (pointer.space == Space::Global && pointer.granule < scalar);
  const uint32_t misalignment = offset | (pointer.granule & ~(scalar - 1)) | (unknown ? scalar : kLargestAlignment);
  const bool coherent = (pointer.qualities & quality::kCoherent) != 0 && pointer.space != Space::Push;
  return ir::field::kOffset(offset) | ir::field::kAlign(std::countr_zero(misalignment)) |
         ir::field::kCoherent(coherent);
}

Value load_run(Context& context, const Pointer& pointer, ir::Type type, uint32_t extra_offset) {
  ir::Builder& builder = *context.builder;
  const Value offset = dynamic_offset(context, pointer);
  const uint64_t fields = address_fields(pointer, type, extra_offset);
  context.loads_from_addresses |= pointer.space == Space::Global;
  if (pointer.space == Space::Global) return builder.emit(Op::LoadGlobal, type, {pointer.selector}, fields);
  if (pointer.space == Space::Push) return builder.emit(Op::LoadPush, type, {offset}, fields);
  if (pointer.space == Space::Shared) return builder.emit(Op::LoadShared, type, {offset}, fields);
  require(pointer.space == Space::Buffer, "the pointer cannot be loaded from");
  return with_buffer(context, pointer, type, [&](Value buffer) {
    return builder.emit(Op::LoadBuffer, type, {buffer, offset}, fields, read_only_flag(pointer.qualities));
  });
}

void store_run(Context& context, const Pointer& pointer, Value data, uint32_t extra_offset) {
  const Value offset = dynamic_offset(context, pointer);
  const uint64_t fields = address_fields(pointer, context.builder->type(data), extra_offset);
  if (pointer.space == Space::Global) {
    context.builder->emit(Op::StoreGlobal, ir::kVoid, {pointer.selector, data}, fields);
  } else if (pointer.space == Space::Shared) {
    context.builder->emit(Op::StoreShared, ir::kVoid, {offset, data}, fields);
  } else {
    with_buffer(context, pointer, ir::kVoid, [&](Value buffer) {
      return context.builder->emit(Op::StoreBuffer, ir::kVoid, {buffer, offset, data}, fields);
    });
  }
}

}  // namespace

uint32_t stride_in_memory(Context& context, const Pointer& pointer) {
  const Type& type = context.types[pointer.type];
  if (!pointer.explicit_layout) return context.types.element(type).natural_size;
  if (type.kind == TypeKind::Array) {
    require(type.stride != 0, "an array in a block has no ArrayStride");
    return type.stride;
  }
  require(type.kind == TypeKind::Vector || pointer.matrix_stride != 0, "a matrix in a block has no MatrixStride");
  return (type.kind == TypeKind::Vector) == is_row_major(pointer) ? pointer.matrix_stride : type.stored().bytes();
}

void load_memory(Context& context, const Pointer& pointer) {
  ir::Builder& builder = *context.builder;
  const Type& type = context.types[pointer.type];
  const Runs runs = runs_of(context, pointer, type);
  const uint32_t first = context.scalars.extend(type.scalars);
  for (uint32_t run = 0; run < runs.count; ++run) {
    const Value data = load_run(context, pointer, type.stored().vector(runs.length), run * runs.byte_stride);
    for (uint32_t n = 0; n < runs.length; ++n) {
      Value scalar = runs.length == 1 ? data : builder.extract(data, n);
      if (type.is_bool()) scalar = builder.alu(Op::INe, scalar, builder.word(0));
      context.scalars[first + run * runs.run_step + n * runs.component_step] = scalar;
    }
  }
}

void store_memory(Context& context, const Pointer& pointer, uint32_t first_scalar) {
  require(pointer.is_in_writable_memory(), "the pointer cannot be stored to");
  ir::Builder& builder = *context.builder;
  const Type& type = context.types[pointer.type];
  const Runs runs = runs_of(context, pointer, type);
  for (uint32_t run = 0; run < runs.count; ++run) {
    Components data{};
    for (uint32_t n = 0; n < runs.length; ++n) {
      data[n] = context.scalars[first_scalar + run * runs.run_step + n * runs.component_step];
      if (type.is_bool()) data[n] = builder.alu(Op::Select, data[n], builder.word(1), builder.word(0));
    }
    store_run(context, pointer, builder.vec({data.data(), runs.length}), run * runs.byte_stride);
  }
}

Value dynamic_offset(Context& context, const Pointer& pointer) {
  return pointer.offset.dynamic == kNone ? context.builder->word(0) : pointer.offset.dynamic;
}

}  // namespace kiln::spirv_in
