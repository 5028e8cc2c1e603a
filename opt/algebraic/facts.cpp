#include "opt/algebraic/facts.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "ir/denormals.h"
#include "opt/algebraic/interval.h"

namespace kiln::opt::rules {
namespace {

using namespace ir;

/// Deep enough for a dot product of three squares.
constexpr int kDepth = 4;

/// Infinity and NaN count as whole.
bool has_no_fraction(const Function& function, Value value, int depth) {
  const auto whole = [&](uint32_t n) {
    return depth > 0 && has_no_fraction(function, function.arg(value, n), depth - 1);
  };
  switch (function.op(value)) {
    case Op::Const: {
      const double number = float_from_bits(function.type(value), function[value].imm);
      return number == std::floor(number);
    }
    case Op::FFloor:
    case Op::FCeil:
    case Op::FTrunc:
    case Op::FRoundEven:
    case Op::FSign:
    case Op::IToF:
    case Op::UToF: return true;
    case Op::FNeg:
    case Op::FAbs:
    case Op::FSat: return whole(0);
    case Op::FAdd:
    case Op::FMul:
    case Op::FMin:
    case Op::FMax: return whole(1) && whole(0);
    case Op::Select: return whole(1) && whole(2);
    default: return false;
  }
}

/// In any mode, a denormal must come through loads, stores, phis and selects. One from anywhere else may be flushed.
bool may_lose_denormal(const Function& function, Value value, int depth) {
  const auto may_lose = [&](uint32_t n) {
    return depth > 0 && may_lose_denormal(function, function.arg(value, n), depth - 1);
  };
  switch (function.op(value)) {
    case Op::Interpolate:
    case Op::ImageSample:
    case Op::FNeg:
    case Op::FAbs: return true;
    case Op::Extract: return may_lose(0);
    case Op::Select: return may_lose(1) && may_lose(2);
    default: return is_flushed(function, value);
  }
}

}  // namespace

namespace query {

uint64_t size(const Subject& subject) { return subject.constant.type.bits; }
uint64_t ones(const Subject& subject) { return possible_ones(subject.function, subject.value); }
uint64_t is_natural(const Subject& subject) { return ones(subject) <= subject.constant.type.mask() / 2; }

uint64_t lowest(const Subject& subject) {
  return float_to_bits(subject.constant.type, interval_of(subject.function, subject.value, kDepth).low);
}

uint64_t highest(const Subject& subject) {
  return float_to_bits(subject.constant.type, interval_of(subject.function, subject.value, kDepth).high);
}

uint64_t is_number(const Subject& subject) { return !interval_of(subject.function, subject.value, kDepth).may_be_nan; }

uint64_t is_bounded(const Subject& subject) {
  return !interval_of(subject.function, subject.value, kDepth).may_be_infinite();
}

uint64_t is_whole(const Subject& subject) { return has_no_fraction(subject.function, subject.value, kDepth); }

uint64_t is_product(const Subject& subject) {
  const auto& [function, value, constant] = subject;
  return function.op(function.op(value) == Op::FNeg ? function.arg(value, 0) : value) == Op::FMul;
}

uint64_t suits_arithmetic(const Subject& subject) {
  const auto& [function, value, constant] = subject;
  const FloatMode mode = function.float_mode;
  if (constant.type == k32 ? (mode.keeps_denormals & 32) != 0 : !mode.flushes(16 | 64)) return 1;
  return may_lose_denormal(function, value, kDepth);
}

uint64_t log2(const Subject& subject) { return std::bit_width(subject.constant.bits | 1) - 1; }
uint64_t is_power_of_two(const Subject& subject) { return std::has_single_bit(subject.constant.bits); }

uint64_t is_low_mask(const Subject& subject) {
  const auto [type, bits] = subject.constant;
  return bits != 0 && bits != type.mask() && std::has_single_bit(bits + 1);
}

uint64_t is_normal(const Subject& subject) {
  const auto [type, bits] = subject.constant;
  const double number = std::fabs(float_from_bits(type, bits));
  return std::isfinite(number) && number >= (type.bits == 16 ? 0x1p-14 : type.bits == 32 ? 0x1p-126 : 0x1p-1022);
}

uint64_t only_scales(const Subject& subject) {
  int exponent = 0;
  return std::fabs(std::frexp(float_from_bits(subject.constant.type, subject.constant.bits), &exponent)) == 0.5;
}

}  // namespace query
}  // namespace kiln::opt::rules
