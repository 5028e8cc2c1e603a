#include "opt/lower/arithmetic.h"

#include <algorithm>
#include <array>
#include <bit>
#include <tuple>

namespace kiln::opt {
namespace {

using namespace ir;

constexpr double kTwoToThe32 = 4294967296.0;

Value real(Builder& b, double value) { return b.constant(k64, std::bit_cast<uint64_t>(value)); }
Value exact(Builder& b, Op op, std::initializer_list<Value> args) { return b.emit(op, k64, args, 0, flag::kExact); }
Value convert(Builder& b, Op op, Type type, Value x, uint8_t flags) { return b.emit(op, type, {x}, 0, flags); }

// A conversion in two steps must round only once. So the bits that the first step would lose are rounded to odd
// beforehand: they are dropped, and the lowest bit that stays is set if any of them was. With two bits more than the
// result has, the second step then decides as it would have on the whole number.

/// A double's high word, or that of 2^16 with its sign if it is finite and larger.
Value at_most_half_overflow(Builder& b, Value high) {
  constexpr uint32_t kSign = 0x80000000;
  constexpr uint32_t kTwoToThe16 = 0x40f00000;
  constexpr uint32_t kInfinity = 0x7ff00000;
  const Value size = b.alu(Op::And, high, b.word(~kSign));
  const Value limited = b.alu(Op::Or, b.alu(Op::And, high, b.word(kSign)), b.alu(Op::UMin, size, b.word(kTwoToThe16)));
  return b.alu(Op::Select, b.alu(Op::ULt, size, b.word(kInfinity)), limited, high);
}

/// The high word's 20 bits of mantissa are enough for a half, and fit a float.
Value shortened_for_half(Builder& b, Value real) {
  const WordPair pair = split(b, real);
  const Value high = b.alu(Op::Or, pair.high, b.alu(Op::UMin, pair.low, b.word(1)));
  // Toward zero nothing finite becomes infinite, but the float on the way may round to nearest.
  const FloatMode mode = b.function().float_mode;
  return join(b, {b.word(0), mode.truncates(16) && !mode.truncates(32) ? at_most_half_overflow(b, high) : high});
}

/// The low word with which a 64-bit integer fits a double. A small number fits as it is, and needs all its bits.
Value shortened_for_float(Builder& b, WordPair integer, bool is_signed) {
  constexpr uint32_t kDropped = 0x7ff;
  constexpr uint32_t kSmallHighWords = 1 << 16;
  const Value carried = b.alu(Op::IAdd, b.alu(Op::And, integer.low, b.word(kDropped)), b.word(kDropped));
  const Value odd = b.alu(Op::And, b.alu(Op::Or, integer.low, carried), b.word(~kDropped));
  const Value high = is_signed ? b.alu(Op::IAdd, integer.high, b.word(kSmallHighWords / 2)) : integer.high;
  return b.alu(Op::Select, b.alu(Op::ULt, high, b.word(kSmallHighWords)), integer.low, odd);
}

/// Halves and doubles convert by way of a float.
Value resize_float(Builder& b, Value x, Type type, uint8_t flags) {
  if (b.type(x) == k64 && type == k16) x = shortened_for_half(b, x);
  if (b.type(x) != k32 && type != k32 && b.type(x) != type) x = convert(b, Op::FToF, k32, x, flag::kExact);
  return convert(b, Op::FToF, type, x, flags);
}

Value float_to_integer(Builder& b, Op op, Type type, Value x, uint8_t flags) {
  if (type != k64)
    return narrow(b, convert(b, op, k32, b.type(x) == k16 ? resize_float(b, x, k32, flags) : x, flags), type);
  const Value whole = exact(b, Op::FTrunc, {resize_float(b, x, k64, flag::kExact)});
  const Value high = exact(b, Op::FFloor, {exact(b, Op::FMul, {whole, real(b, 1 / kTwoToThe32)})});
  const Value low = convert(b, Op::FToU, k32, exact(b, Op::FFma, {high, real(b, -kTwoToThe32), whole}), flag::kExact);
  return join(b, {low, convert(b, op, k32, high, flag::kExact)});
}

Value integer_to_float(Builder& b, Op op, Type type, Value x) {
  if (b.type(x) != k64) {
    const Value word = widen(b, x, op == Op::IToF ? Extension::Sign : Extension::Zero);
    return resize_float(b, convert(b, op, type == k16 ? k32 : type, word, 0), type, 0);
  }
  const WordPair pair = split(b, x);
  const Value high = convert(b, op, k64, pair.high, 0);
  const Value low = type == k32 ? shortened_for_float(b, pair, op == Op::IToF) : pair.low;
  const Value sum = exact(b, Op::FFma, {high, real(b, kTwoToThe32), convert(b, Op::UToF, k64, low, 0)});
  // An integer that a float must round is beyond the range of a half either way.
  return resize_float(b, type == k16 ? resize_float(b, sum, k32, flag::kExact) : sum, type, flag::kExact);
}

Value resize_integer(Builder& b, Op op, Type type, Value x) {
  const Extension extension = type.bits <= b.type(x).bits ? Extension::Any
                              : op == Op::IToI            ? Extension::Sign
                                                          : Extension::Zero;
  if (b.type(x) == type) return x;
  const Value word = b.type(x) == k64 ? split(b, x).low : widen(b, x, extension);
  if (type != k64) return narrow(b, word, type);
  return join(b, {word, op == Op::IToI ? b.alu(Op::IShr, word, b.word(31)) : b.word(0)});
}

/// Shaders estimate reciprocals and roots by a sum or a shift of a half's bits. Those steps keep their size, so that a
/// target can pair them like the float operations around them.
bool works_on_half_float(const Function& function, const Proposal& proposal) {
  if (proposal.type != k16) return false;
  const auto is_from_float = [&](Value half) {
    const Op op = function.op(half);
    const bool computes = has(op, trait::kFloat) && op != Op::FNeg && op != Op::FAbs;
    return computes || op == Op::UShr;
  };
  if (proposal.op == Op::IAdd || proposal.op == Op::ISub) return std::ranges::any_of(proposal.args, is_from_float);
  return proposal.op == Op::UShr && is_from_float(proposal.args[0]) && function.is_constant(proposal.args[1]) &&
         function[proposal.args[1]].imm < 16;
}

Value narrow_integer(Builder& b, const Proposal& proposal) {
  if (works_on_half_float(b.function(), proposal)) {
    const Inst model{proposal.op, proposal.flags, k16, static_cast<uint32_t>(proposal.args.size())};
    const auto [first, second, third] = padded(proposal.args);
    return b.emit_like(model, first, second, third, true);
  }
  const Op op = proposal.op;
  const Type type = b.type(proposal.args[0]);
  const Value x = widen(b, proposal.args[0], extension_for(op));
  Value y = proposal.args.size() > 1 ? widen(b, proposal.args[1], extension_for(op)) : kNone;
  if (op == Op::Shl || op == Op::UShr || op == Op::IShr) y = b.alu(Op::And, y, b.word(type.bits - 1));
  const bool high = op == Op::UMulHigh || op == Op::IMulHigh;
  const Value result = b.alu(high ? Op::IMul : op, x, y);
  if (proposal.type == kBool) return result;
  return narrow(b, high ? b.alu(Op::UShr, result, b.word(type.bits)) : result, proposal.type);
}

/// Refining turns zeros and infinities into NaN, or loses the sign of a zero. For those the estimate is exact.
Value unless_special(Builder& b, Value refined, Value estimate) {
  const Value is_sound = b.emit(Op::FLt, kBool, {real(b, 0), exact(b, Op::FAbs, {refined})}, 0, flag::kExact);
  return build_wide_integer(b, Op::Select, std::array{is_sound, refined, estimate});
}

/// Newton's method doubles the 23 good bits of the target's estimate with each step.
Value divide_doubles(Builder& b, Value x, Value y) {
  const Value minus_y = exact(b, Op::FNeg, {y});
  const Value estimate = exact(b, Op::FRcp, {y});
  Value reciprocal = estimate;
  for (int step = 0; step < 2; ++step) {
    reciprocal = exact(b, Op::FFma, {exact(b, Op::FFma, {minus_y, reciprocal, real(b, 1)}), reciprocal, reciprocal});
  }
  const Value quotient = exact(b, Op::FMul, {x, reciprocal});
  const Value refined = exact(b, Op::FFma, {exact(b, Op::FFma, {minus_y, quotient, x}), reciprocal, quotient});
  return unless_special(b, refined, exact(b, Op::FMul, {x, estimate}));
}

/// Goldschmidt's iteration refines the root and half its reciprocal together.
Value root_of_double(Builder& b, Op op, Value x) {
  const Value estimate = exact(b, Op::FRsq, {x});
  Value root = exact(b, Op::FMul, {x, estimate});
  Value half = exact(b, Op::FMul, {estimate, real(b, 0.5)});
  for (int step = 0; step < 2; ++step) {
    const Value error = exact(b, Op::FFma, {exact(b, Op::FNeg, {half}), root, real(b, 0.5)});
    root = exact(b, Op::FFma, {root, error, root});
    half = exact(b, Op::FFma, {half, error, half});
  }
  if (op == Op::FRsq) return unless_special(b, exact(b, Op::FAdd, {half, half}), estimate);
  const Value refined = exact(b, Op::FFma, {exact(b, Op::FFma, {exact(b, Op::FNeg, {root}), root, x}), half, root});
  return unless_special(b, refined, exact(b, Op::FSqrt, {x}));
}

}  // namespace

WordPair split(Builder& b, Value wide) {
  const Function& function = b.function();
  if (function.op(wide) == Op::Pack64) return {function.arg(wide, 0), function.arg(wide, 1)};
  if (function.op(wide) == Op::Undef) return {b.undef(k32), b.undef(k32)};
  return {b.emit(Op::LowWord, k32, {wide}), b.emit(Op::HighWord, k32, {wide})};
}

Value widen(Builder& b, Value value, Extension extension) {
  const Function& function = b.function();
  const Type type = b.type(value);
  if (type == k32) return value;
  if (type == kBool) return b.alu(Op::Select, value, b.word(1), b.word(0));
  if (function.op(value) == Op::Undef) return b.undef(k32);
  if (function.op(value) != Op::UToU || b.type(function.arg(value, 0)) != k32)
    return b.emit(extension == Extension::Sign ? Op::IToI : Op::UToU, k32, {value});
  const Value word = function.arg(value, 0);
  if (extension == Extension::Sign) return b.emit(Op::IBitField, k32, {word, b.word(0), b.word(type.bits)});
  return extension == Extension::Any ? word : b.alu(Op::And, word, b.constant(k32, type.mask()));
}

Extension extension_for(Op op) {
  switch (op) {
    case Op::IAdd:
    case Op::ISub:
    case Op::IMul:
    case Op::And:
    case Op::Or:
    case Op::Xor:
    case Op::Not:
    case Op::Shl: return Extension::Any;
    case Op::IMulHigh:
    case Op::IDiv:
    case Op::IRem:
    case Op::IAbs:
    case Op::IMin:
    case Op::IMax:
    case Op::IShr:
    case Op::ILt:
    case Op::IGe: return Extension::Sign;
    default: return Extension::Zero;
  }
}

Value build_double(Builder& b, Op op, std::span<const Value> args) {
  switch (op) {
    case Op::FDiv: return divide_doubles(b, args[0], args[1]);
    case Op::FRcp: return divide_doubles(b, real(b, 1), args[0]);
    case Op::FSqrt:
    case Op::FRsq: return root_of_double(b, op, args[0]);
    case Op::FSign: {
      const Value one = b.alu(Op::Or, b.alu(Op::And, split(b, args[0]).high, b.word(0x80000000)), b.word(0x3ff00000));
      const Value is_zero = b.alu(Op::FEq, args[0], real(b, 0));
      return join(b, {b.word(0), b.alu(Op::Select, is_zero, b.word(0), one)});
    }
    default: return kNone;
  }
}

Value build_arithmetic(Builder& b, const Proposal& proposal) {
  const auto [op, type, flags] = std::tuple(proposal.op, proposal.type, proposal.flags);
  const Value x = proposal.args[0];
  switch (op) {
    case Op::FToI:
    case Op::FToU: return float_to_integer(b, op, type, x, flags);
    case Op::IToF:
    case Op::UToF: return integer_to_float(b, op, type, x);
    case Op::FToF: return resize_float(b, x, type, flags);
    case Op::IToI:
    case Op::UToU: return resize_integer(b, op, type, x);
    case Op::Select: return type == k64 ? build_wide_integer(b, op, proposal.args) : b.emit(proposal);
    default: break;
  }
  const uint32_t bits = b.type(x).bits;
  if (bits == 1 || bits == 32) return b.emit(proposal);
  if (!has(op, trait::kFloat))
    return bits == 64 ? build_wide_integer(b, op, proposal.args) : narrow_integer(b, proposal);
  if (bits == 64) {
    const Value built = build_double(b, op, proposal.args);
    return built != kNone ? built : b.emit(proposal);
  }
  if (op == Op::FExponent) return b.emit(op, k32, {resize_float(b, x, k32, flags)}, 0, flags);
  if (op == Op::FLdexp)
    return resize_float(b, b.emit(op, k32, {resize_float(b, x, k32, flags), proposal.args[1]}, 0, flags), k16, flags);
  return b.emit(proposal);
}

}  // namespace kiln::opt
