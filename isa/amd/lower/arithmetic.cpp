#include "isa/amd/lower/arithmetic.h"

#include <bit>
#include <cmath>

#include "isa/amd/lower/narrow_accesses.h"
#include "opt/algebraic/known_bits.h"
#include "opt/lower/division.h"
#include "opt/lower/uniformity.h"

namespace kiln::amd::lowering {

using namespace ir;

namespace {

/// For a chip without that instruction.
Value dot_of_bytes(Builder& b, bool is_signed, Value x, Value y) {
  const Op extract = is_signed ? Op::IBitField : Op::UBitField;
  Value sum = b.word(0);
  for (uint32_t shift = 0; shift < 32; shift += 8) {
    const Value first = b.alu(extract, x, b.word(shift), b.word(8));
    const Value second = b.alu(extract, y, b.word(shift), b.word(8));
    sum = b.alu(Op::IAdd, sum, b.alu(Op::IMul, first, second));
  }
  return sum;
}

/// The vector unit takes four cycles for a product beyond 24 bits. A factor with two bits, such as 18, is one
/// `v_lshl_add_u32` and a shift, which the sum that usually follows absorbs.
Value lower_product(Walk& walk, Value product) {
  Builder& b = walk.b;
  const Inst& factor = walk.old[walk.old.arg(product, 1)];
  if (factor.op != Op::Const || std::popcount(factor.imm) != 2 || factor.imm % 2 != 0) return walk.copy(product);
  const Value x = walk.map_arg(product, 0);
  const bool is_narrow = (opt::known_bits(b.function(), x, opt::Effort::Thorough).most | factor.imm) >> 24 == 0;
  if (is_narrow || opt::seems_uniform(walk.old, product)) return walk.copy(product);
  const int zeros = std::countr_zero(factor.imm);
  const Value odd_multiple = b.alu(Op::IMul, x, b.constant(k32, factor.imm >> zeros));
  return b.alu(Op::Shl, odd_multiple, b.word(zeros));
}

Value lower_division(Walk& walk, Value division) {
  const opt::UniformOperands uniform{opt::seems_uniform(walk.old, walk.old.arg(division, 0)),
                                     opt::seems_uniform(walk.old, walk.old.arg(division, 1))};
  const Value dividend = walk.map_arg(division, 0);
  return opt::build_division(walk.b, walk.old.op(division), dividend, walk.map_arg(division, 1), uniform);
}

/// In a legacy product, zero times infinity is zero. A NaN has no sign to speak of, and gives -1.
Value lower_sign(Walk& walk, Value sign) {
  Builder& b = walk.b;
  const Value x = walk.map_arg(sign, 0);
  if (b.type(x) != k32 || walk.old[sign].is(flag::kExact)) return opt::build_float_sign(b, x);
  const Value far_out = walk.native(enc::Opcode::v_mul_legacy_f32, x, b.number(INFINITY));
  return b.alu(Op::FMin, b.alu(Op::FMax, far_out, b.number(-1)), b.number(1));
}

/// All lanes load the same word from a fixed place in LDS. If the shader at once takes that apart, it holds several
/// numbers, and the scalar unit had better do all the work on them.
Value lower_field(Walk& walk, Value field) {
  constexpr uint32_t kRightAfter = 8;
  const Function& old = walk.old;
  const Value word = old.arg(field, 0);
  const bool is_shared_word = old.op(word) == Op::LoadShared && old.type(word) == k32 &&
                              old.is_constant(old.arg(word, 0)) && old.is_constant(old.arg(field, 1));
  if (!is_shared_word || walk.b.function().op(walk.map(word)) == Op::ReadFirst) return walk.copy(field);
  // The new value must be visible wherever the load is.
  for (Value between : Range{word, field}) {
    if (has(old.op(between), trait::kControl) || index(between) - index(word) == kRightAfter) return walk.copy(field);
  }
  walk.set(word, walk.b.emit(Op::ReadFirst, k32, {walk.map(word)}));
  return walk.copy(field);
}

}  // namespace

Value lower_arithmetic(Walk& walk, Value value) {
  switch (const Op op = walk.old.op(value)) {
    case Op::IMul: return lower_product(walk, value);
    case Op::UDiv:
    case Op::URem:
    case Op::IDiv:
    case Op::IRem: return lower_division(walk, value);
    case Op::UToU:
    case Op::IToI: return lower_integer_conversion(walk, value);
    case Op::And:
    case Op::UShr:
    case Op::UBitField: return lower_field(walk, value);
    case Op::FSign: return lower_sign(walk, value);
    case Op::IDot4:
    case Op::UDot4:
      if (walk.pipeline.chip.has(enc::Opcode::v_dot4_u32_u8)) return walk.copy(value);
      return dot_of_bytes(walk.b, op == Op::IDot4, walk.map_arg(value, 0), walk.map_arg(value, 1));
    default: return walk.copy(value);
  }
}

}  // namespace kiln::amd::lowering
