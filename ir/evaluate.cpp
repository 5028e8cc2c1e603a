#include "ir/evaluate.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <concepts>
#include <limits>
#include <numbers>
#include <utility>

#include "ir/diagnostic.h"

namespace kiln::ir {
namespace {

constexpr double kInfinity = std::numeric_limits<double>::infinity();

/// Independent of the host's rounding mode.
double round_to_even(double value) {
  return std::isfinite(value) ? std::copysign(value - std::remainder(value, 1.0), value) : value;
}

double half_to_double(uint16_t bits) {
  const int exponent = (bits >> 10) & 31;
  const int mantissa = bits & 1023;
  double magnitude = std::ldexp(exponent == 0 ? mantissa : mantissa + 1024, std::max(exponent, 1) - 25);
  if (exponent == 31) magnitude = mantissa == 0 ? kInfinity : std::nan("");
  return bits & 0x8000 ? -magnitude : magnitude;
}

uint16_t half_from_double(double value) {
  if (std::isnan(value)) return 0x7e00;
  const int sign = std::signbit(value) ? 0x8000 : 0;
  const double magnitude = std::fabs(value);
  if (magnitude >= 65520) return sign | 0x7c00;
  const int exponent = std::max(std::ilogb(magnitude), -14);
  // The leading one adds itself to the exponent, as does a mantissa that rounds up to the next power of two.
  return sign | (((exponent + 14) << 10) + static_cast<int>(round_to_even(std::ldexp(magnitude, 10 - exponent))));
}

/// Ignores a NaN, and orders -0 below +0.
double minimum(double a, double b) { return std::isnan(a) || b < a || (b == a && std::signbit(b)) ? b : a; }

/// Exact at the multiples of a quarter turn.
double sine_of_turns(double turns) {
  double near_zero = std::remainder(turns, 1.0);
  if (std::fabs(near_zero) > 0.25) near_zero = std::copysign(0.5, near_zero) - near_zero;
  return std::sin(2 * std::numbers::pi * near_zero);
}

std::pair<double, int> split_float(double value) {
  int exponent = 0;
  const double mantissa = std::isfinite(value) ? std::frexp(value, &exponent) : value;
  return {mantissa, exponent};
}

uint32_t reverse_bits(uint32_t word) {
  uint32_t reversed = 0;
  for (int bit = 0; bit < 32; ++bit) reversed |= ((word >> bit) & 1) << (31 - bit);
  return reversed;
}

uint64_t low_bits(int count) { return (uint64_t{1} << count) - 1; }

int64_t sign_extend(uint64_t bits, int width) {
  return width == 0 ? 0 : static_cast<int64_t>(bits << (64 - width)) >> (64 - width);
}

/// The vocabulary in which opcodes.def writes meanings.
class Evaluator {
 public:
  Evaluator(Type result, const std::array<Scalar, 3>& operands) : result_(result), operands_(operands) {}

  [[nodiscard]] uint64_t run(Op op) const {
    switch (op) {
#define KILN_OP(...)
#define KILN_ALU(name, text, signature, traits, ...) \
  case Op::name: {                                   \
    return encode(__VA_ARGS__);                      \
  }
#include "ir/opcodes.def"
      default: internal_error(std::string(info(op).name) + " has no value of its own");
    }
  }

 private:
  [[nodiscard]] uint64_t encode(double value) const { return float_to_bits(result_, value); }
  [[nodiscard]] uint64_t encode(std::integral auto value) const {
    return static_cast<uint64_t>(value) & result_.mask();
  }

  [[nodiscard]] uint64_t u(int n) const { return operands_[n].bits; }
  [[nodiscard]] int64_t s(int n) const { return sign_extend(u(n), operands_[n].type.bits); }
  [[nodiscard]] double f(int n) const { return float_from_bits(operands_[n].type, u(n)); }
  [[nodiscard]] uint32_t word(int n) const { return static_cast<uint32_t>(u(n)); }
  [[nodiscard]] int count(int n) const { return static_cast<int>(u(n) & (result_.bits - 1)); }
  [[nodiscard]] uint64_t sign_bit() const { return uint64_t{1} << (result_.bits - 1); }

  [[nodiscard]] uint64_t unsigned_high_product() const {
    return static_cast<uint64_t>((static_cast<__uint128_t>(u(0)) * u(1)) >> result_.bits);
  }
  [[nodiscard]] uint64_t signed_high_product() const {
    return static_cast<uint64_t>((static_cast<__int128_t>(s(0)) * s(1)) >> result_.bits);
  }
  template <typename Byte>
  [[nodiscard]] int32_t dot_of_bytes() const {
    int32_t sum = 0;
    for (int at = 0; at < 32; at += 8) sum += static_cast<Byte>(u(0) >> at) * static_cast<Byte>(u(1) >> at);
    return sum;
  }
  [[nodiscard]] double fused_multiply_add() const {
    if (result_.bits != 32) return std::fma(f(0), f(1), f(2));
    return std::fmaf(static_cast<float>(f(0)), static_cast<float>(f(1)), static_cast<float>(f(2)));
  }
  /// Never rounds up to 1.
  [[nodiscard]] uint64_t fraction() const {
    const uint64_t bits = encode(f(0) - std::floor(f(0)));
    return bits == encode(1.0) ? bits - 1 : bits;
  }
  [[nodiscard]] int64_t to_signed(double value) const {
    const auto limit = static_cast<double>(sign_bit());
    if (value >= limit) return static_cast<int64_t>(sign_bit() - 1);
    return std::isnan(value) ? 0 : static_cast<int64_t>(std::max(value, -limit));
  }
  [[nodiscard]] uint64_t to_unsigned(double value) const {
    if (value >= 2 * static_cast<double>(sign_bit())) return result_.mask();
    return value > 0 ? static_cast<uint64_t>(value) : 0;
  }
  /// Rounds once, where going through a double would round a 64-bit integer twice.
  [[nodiscard]] double to_float(std::integral auto value) const {
    return result_.bits == 32 ? static_cast<float>(value) : static_cast<double>(value);
  }

  Type result_;
  const std::array<Scalar, 3>& operands_;
};

}  // namespace

// Inlined, its arithmetic could move across a change of the host's rounding mode.
[[gnu::noinline]] uint64_t evaluate(Op op, Type result, const std::array<Scalar, 3>& operands) {
  return Evaluator(result, operands).run(op);
}

uint64_t identity_of(Op op, Type type) {
  switch (op) {
    case Op::IMul: return 1;
    case Op::And:
    case Op::UMin: return type.mask();
    case Op::IMin: return type.mask() >> 1;
    case Op::IMax: return (type.mask() >> 1) + 1;
    case Op::FMul: return float_to_bits(type, 1);
    case Op::FMin: return float_to_bits(type, kInfinity);
    case Op::FMax: return float_to_bits(type, -kInfinity);
    default: return 0;
  }
}

uint64_t float_to_bits(Type type, double value) {
  // Hosts differ in the sign of the NaN that they make.
  if (std::isnan(value)) value = std::numeric_limits<double>::quiet_NaN();
  if (type.bits == 16) return half_from_double(value);
  return type.bits == 32 ? std::bit_cast<uint32_t>(static_cast<float>(value)) : std::bit_cast<uint64_t>(value);
}

double float_from_bits(Type type, uint64_t bits) {
  if (type.bits == 16) return half_to_double(static_cast<uint16_t>(bits));
  return type.bits == 32 ? std::bit_cast<float>(static_cast<uint32_t>(bits)) : std::bit_cast<double>(bits);
}

}  // namespace kiln::ir
