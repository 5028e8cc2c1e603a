// Pointers into storage buffers and shared memory as values, which can be selected, stored, returned and compared.
//
// Such a value is three words: its variable's number, the index into an array of buffers, and the offset in bytes. An
// access therefore still goes through the buffer's descriptor, and keeps its bounds.
#include <numeric>

#include "spirv_in/handlers.h"

namespace kiln::spirv_in {
namespace {

constexpr uint32_t kOffsetScalar = 2;

Operand pointer_operand(Context& context, uint32_t id) {
  const Operand value = context.operand(id);
  require(value.type->is_variable_pointer() || value.type->is_address(), "an operand must be a pointer");
  return value;
}

/// The distance between the elements of an array that a pointer of this type points into.
uint32_t element_stride(Context& context, const Type& type) {
  const bool is_natural = type.stride == 0 || (type.points_to_shared && !context.has_shared_blocks);
  const uint32_t stride = is_natural ? context.types.element(type).natural_size : type.stride;
  require(stride != 0, "the pointer leads to a type without a size");
  return stride;
}

void compare_pointers(Context& context, Instruction inst) {
  ir::Builder& builder = *context.builder;
  const Operand a = pointer_operand(context, inst[3]);
  const Operand b = context.operand(inst[4], *a.type);
  Value equal = builder.alu(Op::IEq, a[0], b[0]);
  for (uint32_t n = 1; n < a.size(); ++n) equal = builder.alu(Op::And, equal, builder.alu(Op::IEq, a[n], b[n]));
  context.define_scalar(inst, inst.op() == spv::Op::OpPtrEqual ? equal : builder.alu(Op::Not, equal));
}

void subtract_pointers(Context& context, Instruction inst) {
  ir::Builder& builder = *context.builder;
  const Type& type = context.type(inst[1]);
  require(type.is_integer(), "the result must be an integer");
  const Operand a = pointer_operand(context, inst[3]);
  const Operand b = context.operand(inst[4], *a.type);
  const Value bytes = builder.alu(Op::ISub, a[a.size() - 1], b[a.size() - 1]);
  const Value stride = builder.constant(builder.type(bytes), element_stride(context, *a.type));
  context.define_scalar(inst, context.resize(builder.alu(Op::IDiv, bytes, stride), type.scalar, true));
}

constexpr Handling kVariablePointerHandlers[] = {
    {spv::Op::OpPtrEqual, compare_pointers, spv::Op::OpPtrNotEqual},
    {spv::Op::OpPtrDiff, subtract_pointers},
};

}  // namespace

void push_pointer(Context& context, const Pointer& pointer) {
  ir::Builder& builder = *context.builder;
  if (pointer.space == Space::Descriptors) unsupported("a variable pointer to a whole array of buffers");
  require(pointer.space == Space::Buffer || pointer.space == Space::Shared, "the pointer has the wrong storage class");
  const Type& type = context.types[pointer.type];
  require(type.kind != TypeKind::Vector || pointer.matrix_stride == 0 || (pointer.qualities & quality::kRowMajor) == 0,
          "a variable pointer cannot lead to a column of a row-major matrix");
  context.push(pointer.variable != kNone ? pointer.variable : builder.word(pointer.base));
  context.push(pointer.selector != kNone ? pointer.selector : builder.word(0));
  context.push(to_value(builder, pointer.offset));
}

void push_null_pointer(Context& context) {
  for (uint32_t word : {kAbsent, 0U, 0U}) context.push(context.builder->word(word));
}

Pointer pointer_from_value(Context& context, Operand value) {
  const bool is_shared = value.type->points_to_shared;
  require(!is_shared || context.input.stage == Stage::Compute, "only a compute shader has shared memory");
  // The decorations on the way to this place are lost, and Coherent may have been among them.
  return {.space = is_shared ? Space::Shared : Space::Buffer,
          .explicit_layout = !is_shared || context.has_shared_blocks,
          .qualities = quality::kCoherent,
          .type = value.type->element,
          .offset = {0, value[kOffsetScalar]},
          .selector = value[1],
          .variable = value[0]};
}

void step_to_sibling(Context& context, Pointer& pointer, const Type& pointer_type, Value index) {
  ir::Builder& builder = *context.builder;
  if (builder.function().is_constant(index, 0)) return;
  require(pointer_type.is_variable_pointer(), "the base must point into a storage buffer or shared memory");
  if (pointer.space == Space::Buffer && (context.types[pointer.type].qualities & quality::kBlock) != 0) {
    pointer.selector = pointer.selector == kNone ? index : builder.alu(Op::IAdd, pointer.selector, index);
    return;
  }
  // The index is signed, and an access's constant offset must not wrap: so no part of the offset stays constant.
  const uint32_t stride = element_stride(context, pointer_type);
  pointer.granule = std::gcd(std::gcd(pointer.granule, pointer.offset.constant), stride);
  const Value start = to_value(builder, pointer.offset);
  pointer.offset = {0, builder.alu(Op::IAdd, start, builder.alu(Op::IMul, index, builder.word(stride)))};
}

std::span<const Handling> variable_pointer_handlers() { return kVariablePointerHandlers; }

}  // namespace kiln::spirv_in
