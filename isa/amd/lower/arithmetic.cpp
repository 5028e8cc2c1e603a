#include "isa/amd/lower/arithmetic.h"

#include <bit>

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
    case Op::FSign: return opt::build_float_sign(walk.b, walk.map_arg(value, 0));
    case Op::IDot4:
    case Op::UDot4:
      if (walk.pipeline.chip.has(enc::Opcode::v_dot4_u32_u8)) return walk.copy(value);
      return dot_of_bytes(walk.b, op == Op::IDot4, walk.map_arg(value, 0), walk.map_arg(value, 1));
    default: return walk.copy(value);
  }
}

}  // namespace kiln::amd::lowering
