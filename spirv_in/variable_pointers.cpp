// Pointers into storage buffers and shared memory as values, which can be selected, stored, returned and compared.
//
// Such a value is four words: its variable's number, the index into an array of buffers, the offset in bytes, and the
// layout of the matrix that it leads to or into. An access therefore still goes through the buffer's descriptor, and
// keeps its bounds. The layout travels along because it is a decoration of a member, which the pointer's type lacks.
#include <algorithm>
#include <numeric>
#include <utility>

#include "spirv_in/handlers.h"
#include "spirv_in/number.h"

namespace kiln::spirv_in {
namespace {

constexpr uint32_t kOffsetScalar = 2;
constexpr uint32_t kLayoutScalar = 3;
/// A layout is the matrix's stride, which is even, with this bit.
constexpr uint32_t kRowMajorBit = 1;

/// Whether accesses through a pointer to this type may depend on the layout of a matrix.
bool needs_layout(const Context& context, const Type& pointee) {
  if (pointee.kind == TypeKind::Vector) return pointee.is_float() && context.types.has_row_major_member();
  return context.types.innermost_element(pointee).kind == TypeKind::Matrix;
}

Value layout_of(Context& context, const Pointer& pointer) {
  if (pointer.matrix_layout != kNone) return pointer.matrix_layout;
  if (pointer.matrix_stride == 0 || !needs_layout(context, context.types[pointer.type]))
    return context.builder->word(0);
  const bool is_row_major = (pointer.qualities & quality::kRowMajor) != 0;
  return context.builder->word(pointer.matrix_stride | (is_row_major ? kRowMajorBit : 0));
}

bool is_array_of_buffers(const Context& context, const Type& type) {
  return type.kind == TypeKind::Array && (context.types.innermost_element(type).qualities & quality::kBlock) != 0;
}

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
  for (uint32_t n = 1; n < std::min(a.size(), kLayoutScalar); ++n)
    equal = builder.alu(Op::And, equal, builder.alu(Op::IEq, a[n], b[n]));
  context.define_scalar(inst, inst.op() == spv::Op::OpPtrEqual ? equal : builder.alu(Op::Not, equal));
}

void subtract_pointers(Context& context, Instruction inst) {
  ir::Builder& builder = *context.builder;
  const Type& type = context.type(inst[1]);
  require(type.is_integer(), "the result must be an integer");
  const Operand a = pointer_operand(context, inst[3]);
  const Operand b = context.operand(inst[4], *a.type);
  if (a.type->is_variable_pointer() && (context.types.element(*a.type).qualities & quality::kBlock) != 0)
    return context.define_scalar(inst, context.resize(builder.alu(Op::ISub, a[1], b[1]), type.scalar, true));
  const uint32_t place = a.type->is_address() ? 0 : kOffsetScalar;
  const Value bytes = builder.alu(Op::ISub, a[place], b[place]);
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
  const bool is_array =
      pointer.space == Space::Descriptors && is_array_of_buffers(context, context.types[pointer.type]);
  require(is_array || pointer.space == Space::Buffer || pointer.space == Space::Shared,
          "the pointer has the wrong storage class");
  const Value zero = builder.word(0);
  const Value offset = to_value(builder, pointer.offset);
  context.push(pointer.variable != kNone ? pointer.variable : builder.word(pointer.base));
  context.push(is_array ? offset : pointer.selector != kNone ? pointer.selector : zero);
  context.push(is_array ? zero : offset);
  context.push(layout_of(context, pointer));
}

void push_null_pointer(Context& context) {
  for (uint32_t word : {kAbsent, 0U, 0U, 0U}) context.push(context.builder->word(word));
}

Pointer pointer_from_value(Context& context, Operand value) {
  const bool is_shared = value.type->points_to_shared;
  require(!is_shared || context.input.stage == Stage::Compute, "only a compute shader has shared memory");
  // The decorations on the way to this place are lost, and Coherent may have been among them.
  Pointer pointer{.space = is_shared ? Space::Shared : Space::Buffer,
                  .explicit_layout = !is_shared || context.has_shared_blocks,
                  .qualities = quality::kCoherent,
                  .type = value.type->element,
                  .offset = {0, value[kOffsetScalar]},
                  .selector = value[1],
                  .variable = value[0]};
  const Type& pointee = context.types[pointer.type];
  if (!is_shared && is_array_of_buffers(context, pointee)) {
    pointer.space = Space::Descriptors;
    pointer.offset.dynamic = std::exchange(pointer.selector, kNone);
  } else if (pointer.explicit_layout && needs_layout(context, pointee)) {
    const ir::Inst& known = context.builder->function()[value[kLayoutScalar]];
    // A null pointer has no layout, but code that accesses its matrix may stand where it does not run.
    if (known.op == Op::Const && known.imm != 0) {
      pointer.matrix_stride = static_cast<uint32_t>(known.imm) & ~kRowMajorBit;
      if ((known.imm & kRowMajorBit) != 0) pointer.qualities |= quality::kRowMajor;
    } else if (known.op != Op::Const || pointee.kind != TypeKind::Vector) {
      pointer.matrix_layout = value[kLayoutScalar];
    }
  }
  return pointer;
}

Value stride_by_layout(Context& context, const Pointer& pointer) {
  const Type& type = context.types[pointer.type];
  const Number layout{context.builder, pointer.matrix_layout};
  const Number is_row_major = layout(Op::And, layout.word(kRowMajorBit))(Op::INe, layout.word(0));
  const Number stride = layout(Op::And, layout.word(~kRowMajorBit));
  const Number scalar = layout.word(type.stored().bytes());
  return (type.kind == TypeKind::Vector ? choose(is_row_major, stride, scalar) : choose(is_row_major, scalar, stride))
      .value;
}

void step_to_sibling(Context& context, Pointer& pointer, const Type& pointer_type, Value index) {
  ir::Builder& builder = *context.builder;
  if (builder.function().is_constant(index, 0) || pointer.space == Space::Nowhere) return;
  require(pointer_type.is_variable_pointer(), "the base must point into a storage buffer or shared memory");
  if (pointer.space == Space::Buffer && (context.types[pointer.type].qualities & quality::kBlock) != 0) {
    pointer.selector = pointer.selector == kNone ? index : builder.alu(Op::IAdd, pointer.selector, index);
    return;
  }
  // The index is signed, and an access's constant offset must not wrap: so no part of the offset stays constant.
  const uint32_t stride = pointer.space == Space::Descriptors ? 1 : element_stride(context, pointer_type);
  pointer.granule = std::gcd(std::gcd(pointer.granule, pointer.offset.constant), stride);
  const Value start = to_value(builder, pointer.offset);
  pointer.offset = {0, builder.alu(Op::IAdd, start, builder.alu(Op::IMul, index, builder.word(stride)))};
}

std::span<const Handling> variable_pointer_handlers() { return kVariablePointerHandlers; }

}  // namespace kiln::spirv_in
