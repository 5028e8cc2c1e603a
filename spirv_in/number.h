// A scalar with operators, so that the expansions of SPIR-V's arithmetic read as formulas. The operators are those of
// floats, in the size of the operand; everything else is spelled `x(Op::IAdd, y)`.
#pragma once

#include <array>
#include <span>
#include <string_view>
#include <utility>

#include "ir/evaluate.h"
#include "spirv_in/context.h"

namespace kiln::spirv_in {

struct Number {
  ir::Builder* builder = nullptr;
  Value value = kNone;

  Number operator()(Op op, Number b = {nullptr, kNone}, Number c = {nullptr, kNone}) const {
    return {builder, builder->alu(op, value, b.value, c.value)};
  }
  /// Operates as written, even on NaN and infinity.
  [[nodiscard]] Number exactly(Op op, Number b = {nullptr, kNone}) const {
    const uint8_t flags = std::exchange(builder->float_flags, ir::flag::kExact);
    const Number result = (*this)(op, b);
    builder->float_flags = flags;
    return result;
  }
  [[nodiscard]] Number convert(Op op, ir::Type to) const {
    return {builder, builder->emit(op, to, {value}, 0, ir::has(op, ir::trait::kFloat) ? builder->float_flags : 0)};
  }
  [[nodiscard]] Number as_float(ir::Type to) const { return to == type() ? *this : convert(Op::FToF, to); }
  [[nodiscard]] ir::Type type() const { return builder->type(value); }
  [[nodiscard]] bool is_constant() const { return builder->function().is_constant(value); }
  [[nodiscard]] uint64_t bits() const { return builder->function()[value].imm; }
  [[nodiscard]] double as_real() const { return ir::float_from_bits(type(), bits()); }

  // Constants of this number's size, and a word.
  [[nodiscard]] Number real(double x) const { return integer(ir::float_to_bits(type(), x)); }
  [[nodiscard]] Number integer(uint64_t bits) const { return {builder, builder->constant(type(), bits)}; }
  [[nodiscard]] Number word(uint32_t bits) const { return {builder, builder->word(bits)}; }
};

inline Number operator-(Number a) { return a(Op::FNeg); }
inline Number operator!(Number a) { return a(Op::Not); }
inline Number operator+(Number a, Number b) { return a(Op::FAdd, b); }
inline Number operator-(Number a, Number b) { return a + -b; }
inline Number operator*(Number a, Number b) { return a(Op::FMul, b); }
inline Number operator<(Number a, Number b) { return a(Op::FLt, b); }
inline Number operator+(Number a, double b) { return a + a.real(b); }
inline Number operator-(double a, Number b) { return -b + a; }
inline Number operator*(Number a, double b) { return a * a.real(b); }
inline Number operator<(Number a, double b) { return a < a.real(b); }
Number operator/(Number a, Number b);

inline Number choose(Number condition, Number a, Number b) { return condition(Op::Select, a, b); }
inline Number magnitude(Number x) { return x(Op::FAbs); }
Number with_sign_of(Number magnitude, Number sign);
Number is_infinite(Number x);

// transcendental.cpp
Number exponential(Number x);
Number logarithm(Number x);
Number sine(Number x);
Number cosine(Number x);
Number arc_sine(Number x);
Number arc_cosine(Number x);
Number arc_tangent(Number x);
Number arc_tangent_of_ratio(Number y, Number x);
Number hyperbolic_tangent(Number x);

/// The components of the operands at one position, and the type that the result's must have.
struct Scalars {
  Number x, y, z, w;
  ir::Type result;
};

/// An instruction that works on each component alone. Its meaning is one operation, or else a formula.
struct Componentwise {
  /// What a letter of the signature asks of a type.
  struct Wanted {
    uint8_t kinds = 0;             // A bit for each ScalarKind.
    bool has_common_size = false;  // As all others with this flag.
    bool takes_any_size = false;

    [[nodiscard]] bool admits(const Type& type) const { return (kinds >> static_cast<int>(type.scalar_kind) & 1) != 0; }
  };

  uint32_t opcode;
  Wanted result;
  std::array<Wanted, 4> operands{};
  uint8_t arity;
  Op op = Op::Nop;
  Number (*formula)(const Scalars&) = nullptr;

  /// A signature is the result, a colon and the operands: `f` a float, `i` an integer and `b` a boolean, where all `f`
  /// and `i` have one size. `F` and `I` are results of any size. `W` is a 32-bit integer, and `w` any integer, passed
  /// as 32 bits.
  constexpr Componentwise(auto code, std::string_view signature, Op meaning)
      : opcode(static_cast<uint32_t>(code)), result(wanted_by(signature[0])), arity(signature.size() - 2), op(meaning) {
    for (size_t n = 0; n < arity; ++n) operands[n] = wanted_by(signature[2 + n]);
  }
  constexpr Componentwise(auto code, std::string_view signature, Number (*meaning)(const Scalars&))
      : Componentwise(code, signature, Op::Nop) {
    formula = meaning;
  }

 private:
  static constexpr Wanted wanted_by(char letter) {
    using enum ScalarKind;
    const auto bit = [](ScalarKind kind) { return 1 << static_cast<int>(kind); };
    const int kinds = letter == 'b'                    ? bit(Bool)
                      : letter == 'f' || letter == 'F' ? bit(Float)
                                                       : bit(Signed) | bit(Unsigned);
    return {static_cast<uint8_t>(kinds), letter == 'f' || letter == 'i', letter == 'w' || letter == 'b'};
  }
};

/// The rows of a table, by opcode.
template <size_t kSize>
constexpr auto index_by_opcode(std::span<const Componentwise> table) {
  std::array<const Componentwise*, kSize> rows{};
  for (const Componentwise& row : table) rows[row.opcode] = &row;
  return rows;
}

/// The operands start at a word of the instruction. One that is a scalar serves every component.
void translate_componentwise(Context& context, Instruction inst, uint32_t first_word, const Componentwise& row);

// matrices.cpp
/// A float scalar, vector or matrix.
struct Floats {
  ir::Builder* builder = nullptr;
  Operand operand;
  uint32_t rows = 0;
  uint32_t columns = 0;

  Number operator[](uint32_t n) const { return {builder, operand[n]}; }
  [[nodiscard]] Number at(uint32_t column, uint32_t row) const { return (*this)[column * rows + row]; }
};
Floats floats(Context& context, uint32_t id);
/// An operand that must have the same type as another.
Floats floats_like(Context& context, uint32_t id, const Floats& other);

/// term(0) + term(1) + ... as a chain, so that products fuse into one multiplication and multiply-adds.
template <typename Term>
Number sum_of(uint32_t count, Term term) {
  Number sum = term(0);
  for (uint32_t n = 1; n < count; ++n) sum = sum + term(n);
  return sum;
}
inline Number dot(const Floats& a, const Floats& b) {
  return sum_of(a.rows, [&](uint32_t n) { return a[n] * b[n]; });
}

/// Defines the result as component(0), component(1), ...
template <typename Component>
void define_each(Context& context, Instruction inst, uint32_t count, Component component) {
  const uint32_t first = context.top();
  for (uint32_t n = 0; n < count; ++n) context.push(component(n).value);
  context.define_checked(inst, first);
}

/// Defines a result that is a structure of two scalars or vectors; `pair(n)` gives component n of both.
template <typename Pair>
void define_pairs(Context& context, Instruction inst, uint32_t count, Pair pair) {
  const Type& type = context.result_type(inst);
  require(type.kind == TypeKind::Struct && type.length == 2, "the result type must be a structure of two members");
  const uint32_t first = context.scalars.extend(2 * count);
  for (uint32_t n = 0; n < count; ++n) {
    const std::array<Number, 2> parts = pair(n);
    for (uint32_t k = 0; k < 2; ++k) {
      const Type& member = context.types.part(type, k);
      require(member.is_basic() && member.scalars == count && member.scalar == parts[k].type(),
              "the result type does not fit the operands");
      context.scalars[first + k * count + n] = parts[k].value;
    }
  }
  context.define(inst[2], type, first);
}

void translate_determinant(Context& context, Instruction inst);
void translate_inverse(Context& context, Instruction inst);

}  // namespace kiln::spirv_in
