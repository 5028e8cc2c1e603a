// Arithmetic and logic, as tables of formulas: single operations, and the idioms that a compiler looks for.

#include <algorithm>

#include "cts/generate/program/generator.h"

namespace kiln::cts::generate {
namespace {

using enum spv::Op;

/// Each has the formula's type, and one value wherever it stands in the formula.
enum Leaf : uint8_t {
  X,  // Three expressions.
  Y,
  Z,
  K,  // Two constants.
  L,
  Divisor,  // A constant that is neither 0 nor -1.
  Shift,    // A constant from 1 up to the type's bits, and the bits that it leaves.
  Rest,
  Top,  // The type's bits less one.
  kLeafCount,
};

struct Term {
  enum class Form : uint8_t { Leaf, Number, Core, Glsl };
  // NOLINTBEGIN(google-explicit-constructor): the tables are written as nested lists.
  Term(Leaf leaf) : form(Form::Leaf), code(leaf) {}
  Term(double number) : form(Form::Number), number(number) {}
  // NOLINTEND(google-explicit-constructor)
  template <typename... Terms>
  Term(spv::Op op, const Term& first, const Terms&... rest)
      : form(Form::Core), code(word(op)), operands{first, Term(rest)...} {}
  template <typename... Terms>
  Term(GLSLstd450 op, const Term& first, const Terms&... rest)
      : form(Form::Glsl), code(op), operands{first, Term(rest)...} {}

  [[nodiscard]] bool is(spv::Op op) const { return form == Form::Core && code == word(op); }
  [[nodiscard]] bool is(GLSLstd450 op) const { return form == Form::Glsl && code == op; }

  Form form;
  uint32_t code = 0;
  double number = 0;
  std::vector<Term> operands;
};

using Formulas = std::vector<Term>;
using T = Term;

constexpr spv::Op kAnd = OpBitwiseAnd;
constexpr spv::Op kOr = OpBitwiseOr;
constexpr spv::Op kLeft = OpShiftLeftLogical;
constexpr spv::Op kRight = OpShiftRightLogical;
constexpr spv::Op kSignedRight = OpShiftRightArithmetic;

Formulas integer_formulas() {
  const T count(kAnd, Y, Top);
  const T positive(kOr, T(kRight, Y, Shift), 1.0);
  const T negative(OpNot, positive);
  Formulas formulas{
      T(OpSNegate, X),
      T(OpNot, X),
      T(GLSLstd450SAbs, X),
      T(GLSLstd450SSign, X),
      T(OpIAdd, T(OpIMul, X, Y), Z),
      T(OpIAdd, T(OpIAdd, X, Y), Z),
      T(OpIAdd, T(kLeft, X, Shift), Y),
      T(kLeft, T(OpIAdd, X, K), Shift),
      T(OpIMul, T(OpIAdd, X, K), L),
      T(OpISub, K, X),
      T(OpIMul, T(kRight, X, Shift), T(kAnd, Y, K)),
      T(OpIMul, T(kSignedRight, X, Shift), T(kSignedRight, Y, Shift)),
      T(kOr, T(kLeft, X, Shift), T(kRight, X, Rest)),
      T(kOr, T(kLeft, X, Shift), T(kRight, Y, Rest)),
      T(kOr, T(kAnd, X, K), T(kAnd, Y, T(OpNot, K))),
      T(kOr, T(kAnd, X, Z), T(kAnd, Y, T(OpNot, Z))),
      T(kOr, T(kAnd, X, K), Y),
      T(kOr, T(kLeft, X, Shift), Y),
      T(OpBitwiseXor, T(OpBitwiseXor, X, Y), Z),
      T(kAnd, X, T(OpISub, T(kLeft, 1.0, count), 1.0)),
      T(OpIMul, X, T(kLeft, 1.0, count)),
      T(OpUDiv, X, T(kLeft, 1.0, count)),
      T(OpUMod, X, T(kLeft, 1.0, count)),
      T(OpUDiv, X, T(kOr, Y, 1.0)),
      T(OpSDiv, X, negative),
      T(OpSMod, T(kRight, X, Shift), positive),
      T(GLSLstd450SClamp, X, T(GLSLstd450SMin, K, L), T(GLSLstd450SMax, K, L)),
      T(GLSLstd450UClamp, X, T(GLSLstd450UMin, Y, Z), T(GLSLstd450UMax, Y, Z)),
      T(OpSelect, T(OpSLessThan, X, 0.0), T(OpSNegate, X), X),
      T(OpSelect, T(OpULessThan, T(OpIAdd, X, Y), X), -1.0, T(OpIAdd, X, Y)),
      T(OpSelect, T(OpULessThan, X, Y), 0.0, T(OpISub, X, Y)),
  };
  for (const spv::Op op : {OpIAdd, OpISub, OpIMul, kAnd, kOr, OpBitwiseXor})
    formulas.insert(formulas.end(), {T(op, X, Y), T(op, X, Y), T(op, X, Y), T(op, X, K), T(op, T(op, X, K), L)});
  for (const spv::Op op : {kLeft, kRight, kSignedRight}) {
    formulas.insert(formulas.end(), {T(op, X, Shift), T(op, X, count), T(op, T(kLeft, X, Shift), T(kAnd, K, Top)),
                                     T(kAnd, T(op, X, Shift), K), T(op, T(kAnd, X, K), Shift)});
  }
  // Vulkan defines the remainder of a negative number only with maintenance8. Drivers agree on OpSRem, not on OpSMod.
  for (const spv::Op op : {OpUDiv, OpUMod, OpSDiv, OpSRem})
    formulas.insert(formulas.end(), {T(op, X, Divisor), T(op, T(kRight, X, Shift), Divisor), T(op, X, positive)});
  for (const GLSLstd450 op : {GLSLstd450SMin, GLSLstd450SMax, GLSLstd450UMin, GLSLstd450UMax})
    formulas.insert(formulas.end(), {T(op, X, Y), T(op, X, K), T(op, T(op, X, Y), Z)});
  for (const spv::Op op : {OpSLessThan, OpSGreaterThanEqual, OpULessThanEqual, OpUGreaterThan, OpIEqual})
    formulas.emplace_back(OpSelect, T(op, X, Y), X, Y);
  return formulas;
}

Formulas float_formulas() {
  const T minus(OpFNegate, X);
  const T size(GLSLstd450FAbs, Y);
  Formulas formulas{
      minus,
      T(OpFAdd, T(OpFMul, X, Y), Z),
      T(OpFSub, Z, T(OpFMul, X, Y)),
      T(OpFAdd, T(OpFMul, X, K), L),
      T(GLSLstd450Fma, X, Y, Z),
      T(GLSLstd450Fma, minus, K, size),
      T(GLSLstd450Step, X, Y),
      T(OpFAdd, T(OpFMul, X, Y), T(OpFMul, X, Z)),
      T(OpFSub, X, T(GLSLstd450Floor, X)),
      T(GLSLstd450FClamp, X, T(GLSLstd450FMin, Y, Z), T(GLSLstd450FMax, Y, Z)),
      T(GLSLstd450FMin, T(GLSLstd450FMax, X, K), L),
      T(OpSelect, T(OpFOrdLessThan, X, 0.0), minus, X),
      T(OpSelect, T(OpFOrdLessThan, X, Y), X, Y),
      T(OpSelect, T(OpFOrdGreaterThanEqual, X, Y), X, Y),
      T(OpFAdd, X, T(OpFMul, T(OpFSub, Y, X), T(GLSLstd450Step, K, Z))),
  };
  for (const spv::Op op : {OpFAdd, OpFSub, OpFMul}) {
    formulas.insert(formulas.end(),
                    {T(op, X, Y), T(op, X, Y), T(op, X, Y), T(op, X, K), T(op, minus, size), T(op, T(op, X, K), L),
                     T(OpFMul, T(op, X, Y), K), T(GLSLstd450FClamp, T(op, T(OpFMul, X, 0.5), Y), 0.0, 1.0)});
  }
  for (const GLSLstd450 op : {GLSLstd450FMin, GLSLstd450FMax})
    formulas.insert(formulas.end(), {T(op, X, Y), T(op, minus, K), T(op, T(op, X, Y), Z)});
  for (const GLSLstd450 op : {GLSLstd450FAbs, GLSLstd450FSign, GLSLstd450Floor, GLSLstd450Ceil, GLSLstd450Trunc,
                              GLSLstd450RoundEven, GLSLstd450Fract})
    formulas.insert(formulas.end(), {T(op, X), T(op, T(OpFMul, X, -0.5))});
  return formulas;
}

Formulas logic_formulas() {
  Formulas formulas{T(OpLogicalNot, X)};
  for (const spv::Op op : {OpLogicalAnd, OpLogicalOr, OpLogicalEqual, OpLogicalNotEqual})
    formulas.insert(formulas.end(), {T(op, X, Y), T(op, T(OpLogicalNot, X), Y)});
  return formulas;
}

Formulas integer_comparisons() {
  Formulas formulas{T(OpLogicalAnd, T(OpSGreaterThanEqual, X, 0.0), T(OpSLessThan, X, K))};
  for (uint32_t code = word(OpIEqual); code <= word(OpSLessThanEqual); ++code) {
    const auto op = static_cast<spv::Op>(code);
    formulas.insert(formulas.end(), {T(op, X, Y), T(op, X, K), T(op, T(kAnd, X, 3.0), T(kAnd, Y, 3.0)),
                                     T(op, T(kAnd, X, 3.0), 1.0), T(op, T(kAnd, X, T(kLeft, 1.0, Shift)), 0.0)});
  }
  return formulas;
}

Formulas float_comparisons() {
  Formulas formulas;
  for (uint32_t code = word(OpFOrdEqual); code <= word(OpFUnordGreaterThanEqual); ++code) {
    const auto op = static_cast<spv::Op>(code);
    formulas.insert(formulas.end(), {T(op, X, Y), T(op, X, Y), T(op, X, K), T(op, T(OpFAdd, X, K), L),
                                     T(op, T(OpFNegate, X), T(GLSLstd450FAbs, Y))});
  }
  return formulas;
}

bool is_comparison(const Term& term) {
  return term.form == Term::Form::Core && !term.is(OpSelect) && term.code >= word(OpLogicalEqual) &&
         term.code <= word(OpFUnordGreaterThanEqual);
}

/// A comparison counts as a subtraction, which it may become.
Digits digits_of(const Term& term, std::span<const Value> operands) {
  Digits digits;
  for (const Value& value : operands) digits = widest(digits, value.digits);
  const bool is_fused = term.is(GLSLstd450Fma);
  if (term.is(OpFMul) || is_fused) {
    digits = {operands[0].digits.whole + operands[1].digits.whole,
              operands[0].digits.fraction + operands[1].digits.fraction};
  }
  if (is_fused) digits = widest(digits, operands[2].digits);
  if (is_fused || term.is(OpFAdd) || term.is(OpFSub) || is_comparison(term)) ++digits.whole;
  return digits;
}

class Evaluation {
 public:
  Evaluation(Generator& g, Request request) : g_(g), request_(request), shift_(g.choices.bits()) {}

  Value any_of(const Formulas& formulas) { return evaluate(formulas[g_.choices.below(formulas.size())]); }

 private:
  Value evaluate(const Term& term) {
    const Type type = request_.type;
    if (term.form == Term::Form::Number) {
      return type.kind == Kind::Float ? float_constant(g_, type, term.number)
                                      : g_.constant(type, static_cast<int64_t>(term.number));
    }
    if (term.form == Term::Form::Leaf) {
      if (leaves_[term.code].id == 0) leaves_[term.code] = make_leaf(static_cast<Leaf>(term.code));
      return leaves_[term.code];
    }
    std::vector<Value> operands;
    for (const Term& operand : term.operands) operands.push_back(evaluate(operand));
    if (type.kind == Kind::Float && !is_exact(type, digits_of(term, operands))) {
      for (Value& value : operands) value = confine(g_, value, stored_digits(type));
    }
    Words words;

    for (const Value& value : operands) words.push_back(value.id);
    Value result = term.form == Term::Form::Glsl ? g_.glsl(static_cast<GLSLstd450>(term.code), type, words)
                                                 : g_.emit(static_cast<spv::Op>(term.code),
                                                           is_comparison(term) ? type.as(Kind::Bool) : type, words);
    if (result.type.kind == Kind::Float) result.digits = digits_of(term, operands);
    return result;
  }

  Value make_leaf(Leaf leaf) {
    const Type type = request_.type;
    const uint32_t shift = shift_ % 4 == 0 ? type.bits / 2 : 1 + shift_ / 4 % std::max(type.bits - 1, 1U);
    switch (leaf) {
      case K:
      case L: return any_constant(g_, type);
      case Divisor: return g_.constant(type, divisor(type, shift));
      case Shift: return g_.constant(type, shift);
      case Rest: return g_.constant(type, type.bits - shift);
      case Top: return g_.constant(type, type.bits - 1);
      default: return operand(g_, request_, type);
    }
  }

  uint64_t divisor(Type type, uint32_t shift) {
    const uint64_t power = uint64_t{1} << shift;
    const uint64_t size = g_.choices.one_of<uint64_t>({g_.choices.between(1, 30), g_.choices.between(1, 1000), power,
                                                       power + 1, power - 1, g_.choices.bits() >> shift});
    const uint64_t bits = (g_.choices.one_in(4) ? -size : size) & type.mask();
    return bits == 0 || bits == type.mask() ? 7 : bits;
  }

  Generator& g_;
  Request request_;
  uint64_t shift_;
  Value leaves_[kLeafCount];
};

Value bit_field(Generator& g, Request request, Value base) {
  const uint32_t split = g.choices.between(0, 32);
  const bool is_constant = g.choices.one_in(2);
  const Id offset = is_constant ? g.number(split) : index_below(g, split + 1, request.spread).id;
  const Id width = is_constant ? g.number(g.choices.below(33 - split)) : index_below(g, 33 - split, request.spread).id;
  const spv::Op op = g.choices.one_of({OpBitFieldInsert, OpBitFieldSExtract, OpBitFieldUExtract});
  if (op != OpBitFieldInsert) return g.emit(op, base.type, {base.id, offset, width});
  return g.emit(op, base.type, {base.id, operand(g, request, base.type).id, offset, width});
}

Value dot_of_bytes(Generator& g, Request request, Value first) {
  g.module.require(spv::Capability::DotProduct);
  g.module.require(spv::Capability::DotProductInput4x8BitPacked);
  const Value second = operand(g, request, kWord);
  return g.emit(g.choices.one_of({OpSDot, OpUDot, OpSUDot}), kWord,
                {first.id, second.id, word(spv::PackedVectorFormat::PackedVectorFormat4x8Bit)});
}

Value with_second_word(Generator& g, Request request, Value first) {
  const Id type = g.module.type(first.type);
  const Words operands{first.id, operand(g, request, first.type).id};
  const Id pair_type = g.module.declare(OpTypeStruct, 0, {type, type});
  const Id pair = g.function->emit(g.choices.one_of({OpIAddCarry, OpISubBorrow, OpUMulExtended, OpSMulExtended}),
                                   pair_type, operands);
  const Value second = g.emit(OpCompositeExtract, first.type, {pair, 1});
  if (g.choices.one_in(2)) return second;
  return g.emit(OpBitwiseXor, first.type, {second.id, g.emit(OpCompositeExtract, first.type, {pair, 0}).id});
}

}  // namespace

Made formula(Generator& g, Request request) {
  static const Formulas by_kind[] = {logic_formulas(), integer_formulas(), float_formulas()};
  return Evaluation(g, request).any_of(by_kind[word(request.type.kind)]);
}

Made comparison(Generator& g, Request request) {
  static const Formulas integers = integer_comparisons();
  static const Formulas floats = float_comparisons();
  Type type = any_type(g).times(request.type.count);
  if (type.kind == Kind::Bool) type = kWord.times(type.count);
  request.type = type;
  return Evaluation(g, request).any_of(type.kind == Kind::Float ? floats : integers);
}

/// Those that Vulkan has only for 32 bits.
Made word_operation(Generator& g, Request request) {
  const Type type = request.type;
  if (type.scalar() != kWord) return {};
  const Value value = operand(g, request, type);
  switch (g.choices.below(type.count == 1 ? 6 : 5)) {
    case 0: return g.emit(g.choices.one_of({OpBitCount, OpBitReverse}), type, {value.id});
    case 1:
      return g.glsl(g.choices.one_of({GLSLstd450FindILsb, GLSLstd450FindSMsb, GLSLstd450FindUMsb}), type, {value.id});
    case 2: return with_second_word(g, request, value);
    case 5: return dot_of_bytes(g, request, value);
    default: return bit_field(g, request, value);
  }
}

}  // namespace kiln::cts::generate
