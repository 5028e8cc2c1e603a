// Linear algebra, on floats and integers. A matrix is the flat list of its columns.
#include <bit>

#include "spirv_in/handlers.h"
#include "spirv_in/number.h"

namespace kiln::spirv_in {
namespace {

Floats as_row(Floats vector) {
  require(vector.columns == 1, "an operand must be a vector");
  std::swap(vector.rows, vector.columns);
  return vector;
}

/// A short dot product keeps the order of length() and normalize(), whose work it may share. One that may be exact
/// keeps it because another shader may have to agree with it, and spell it out from x to w.
bool sums_in_order(const Context& context, uint32_t terms) {
  return terms < 4 || context.builder->float_flags == ir::flag::kExact || context.has_invariant_output;
}

/// Every product is one of matrices, once the vectors that need it are turned into rows.
void translate_product(Context& context, Instruction inst) {
  context.result_type(inst);
  Floats a = floats(context, inst[3]);
  Floats b = floats(context, inst[4]);
  if (inst.op() == spv::Op::OpVectorTimesMatrix || inst.op() == spv::Op::OpDot) a = as_row(a);
  if (inst.op() == spv::Op::OpOuterProduct) b = as_row(b);
  require(a.columns == b.rows && a[0].type() == b[0].type(), "the operands' sizes do not fit each other");
  // SPIR-V leaves the order of the terms open. The last factor of a point is often 1, and with that term first, every
  // product can be fused.
  const uint32_t first = inst.op() == spv::Op::OpDot && sums_in_order(context, a.columns) ? 0 : a.columns - 1;
  const uint32_t result = context.top();
  for (uint32_t column = 0; column < b.columns; ++column) {
    for (uint32_t row = 0; row < a.rows; ++row) {
      const Number sum = sum_of(a.columns, [&](uint32_t term) {
        const uint32_t k = first + term < a.columns ? first + term : first + term - a.columns;
        return a.at(k, row) * b.at(column, k);
      });
      context.push(sum.value);
    }
  }
  context.define_checked(inst, result);
}

void translate_transpose(Context& context, Instruction inst) {
  const Floats m = floats(context, inst[3]);
  define_each(context, inst, m.rows * m.columns, [&](uint32_t n) { return m.at(n % m.columns, n / m.columns); });
}

/// The determinant of the columns and rows in two masks, expanded along the first column. The builder's numbering
/// shares the smaller minors.
Number minor_of(const Floats& m, uint32_t columns, uint32_t rows) {
  const uint32_t column = std::countr_zero(columns);
  if (std::has_single_bit(columns)) return m.at(column, std::countr_zero(rows));
  uint32_t rows_left = rows;
  return sum_of(std::popcount(rows), [&](uint32_t n) {
    const uint32_t row = std::countr_zero(rows_left);
    rows_left &= rows_left - 1;
    const Number term = m.at(column, row) * minor_of(m, columns & (columns - 1), rows ^ (1U << row));
    return n % 2 == 0 ? term : -term;
  });
}

Floats square_matrix(Context& context, Instruction inst) {
  context.result_type(inst);
  const Floats m = floats(context, inst[5]);
  require(m.rows == m.columns && m.rows > 1, "the operand must be a square matrix");
  return m;
}

/// Component n of an integer dot product's operand, in the result's size. A scalar operand is four packed bytes.
Number factor(Context& context, Operand vector, uint32_t n, bool is_signed, ir::Type type) {
  Number x{context.builder, vector[vector.size() == 1 ? 0 : n]};
  if (vector.size() == 1) {
    require(x.type() == ir::k32, "a packed vector must have 32 bits");
    const Number start = x.word(8 * n);
    x = x(is_signed ? Op::IBitField : Op::UBitField, start, x.word(8));
  }
  return {context.builder, context.resize(x.value, type, is_signed)};
}

Number saturating_sum(Number a, Number b, bool is_signed) {
  if (!is_signed) return a(Op::UMin, !b)(Op::IAdd, b);
  const Number sum = a(Op::IAdd, b);
  const Number zero = a.integer(0);
  const Number left_a = a(Op::Xor, sum);
  const Number overflows = left_a(Op::And, b(Op::Xor, sum))(Op::ILt, zero);
  const Number largest = a.integer(a.type().mask() >> 1);
  const Number smallest = !largest;
  return choose(overflows, choose(b(Op::ILt, zero), smallest, largest), sum);
}

/// Signed, unsigned and mixed follow each other twice: plain, and added to an accumulator.
void translate_integer_dot(Context& context, Instruction inst) {
  const uint32_t position = static_cast<uint32_t>(inst.op()) - static_cast<uint32_t>(spv::Op::OpSDot);
  const Type& type = context.type(inst[1]);
  const Operand a = context.numbers(inst[3]);
  const Operand b = context.operand(inst[4], *a.type);
  require(type.is_integer(), "the result must be an integer");
  Number sum;
  const bool packed = a.size() == 1 && a.type->scalar == ir::k32 && type.scalar == ir::k32 && position % 3 != 2;
  if (packed) sum = {context.builder, context.builder->alu(position % 3 == 0 ? Op::IDot4 : Op::UDot4, a[0], b[0])};
  for (uint32_t n = 0; !packed && n < (a.size() == 1 ? 4 : a.size()); ++n) {
    const Number x = factor(context, a, n, position % 3 != 1, type.scalar);
    const Number product = x(Op::IMul, factor(context, b, n, position % 3 == 0, type.scalar));
    sum = n == 0 ? product : sum(Op::IAdd, product);
  }
  if (position >= 3) sum = saturating_sum(sum, {context.builder, context.operand(inst[5], type)[0]}, position % 3 != 1);
  context.define_scalar(inst, sum.value);
}

constexpr Handling kMatrixHandlers[] = {
    {spv::Op::OpSDot, translate_integer_dot, spv::Op::OpSUDotAccSat},
    {spv::Op::OpVectorTimesMatrix, translate_product, spv::Op::OpDot},
    {spv::Op::OpTranspose, translate_transpose},
};

}  // namespace

Floats floats(Context& context, uint32_t id) {
  const Operand operand = context.operand(id);
  require(operand.type->is_float(), "an operand must be made of floats");
  const uint32_t columns = operand.type->kind == TypeKind::Matrix ? operand.type->length : 1;
  return {context.builder, operand, operand.size() / columns, columns};
}

Floats floats_like(Context& context, uint32_t id, const Floats& other) {
  return {context.builder, context.operand(id, *other.operand.type), other.rows, other.columns};
}

void translate_determinant(Context& context, Instruction inst) {
  const Floats m = square_matrix(context, inst);
  const uint32_t all = (1U << m.rows) - 1;
  context.define_scalar(inst, minor_of(m, all, all).value);
}

void translate_inverse(Context& context, Instruction inst) {
  const Floats m = square_matrix(context, inst);
  const uint32_t all = (1U << m.rows) - 1;
  const Number determinant = minor_of(m, all, all);
  const Number scale = determinant.type() == ir::k64 ? determinant.real(1) / determinant : determinant(Op::FRcp);
  define_each(context, inst, m.rows * m.rows, [&](uint32_t n) {
    const uint32_t column = n / m.rows;
    const uint32_t row = n % m.rows;
    const Number entry = minor_of(m, all ^ (1U << row), all ^ (1U << column)) * scale;
    return (row + column) % 2 == 0 ? entry : -entry;
  });
}

std::span<const Handling> matrix_handlers() { return kMatrixHandlers; }

}  // namespace kiln::spirv_in
