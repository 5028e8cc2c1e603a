#include "opt/algebraic/facts.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "ir/denormals.h"
#include "opt/algebraic/interval.h"

namespace kiln::opt::rules {
namespace {

using namespace ir;

/// Deep enough for a dot product of three squares, or an index that is put together from two fields.
constexpr int kDepth = 4;
constexpr uint64_t kLargestSubgroup = 64;

uint64_t ones_up_to(uint64_t bound) { return bound == 0 ? 0 : ~uint64_t{0} >> std::countl_zero(bound); }

/// The bits of a sum or a product that is at most `bound` unless it wraps, and that ends in so many zeros.
uint64_t ones_of_arithmetic(__uint128_t bound, int zeros) {
  if (zeros >= 64) return 0;
  return (bound >> 64 != 0 ? ~uint64_t{0} : ones_up_to(static_cast<uint64_t>(bound))) >> zeros << zeros;
}

uint64_t ones_of_builtin(const Inst& inst) {
  if (inst.get<Builtin>(field::kBuiltin) == Builtin::SubgroupInvocationId) return kLargestSubgroup - 1;
  const uint32_t width = inst.get(field::kWidth);
  return width == 0 ? inst.type.mask() : (uint64_t{1} << width) - 1;
}

uint64_t ones_of(const Function& function, Value value, int depth) {
  const Inst& inst = function[value];
  const uint64_t all = inst.type.mask();
  if (inst.op == Op::Const) return inst.imm;
  if (inst.op == Op::LoadBuiltin) return ones_of_builtin(inst);
  if (depth == 0) return all;
  const auto ones = [&](uint32_t n) { return ones_of(function, function.arg(value, n), depth - 1); };
  const auto is_constant = [&](uint32_t n) { return function.is_constant(function.arg(value, n)); };
  const auto count = [&](uint32_t n) { return function[function.arg(value, n)].imm & (inst.type.bits - 1); };
  switch (inst.op) {
    case Op::And: return ones(0) & ones(1);
    case Op::Or:
    case Op::Xor:
    case Op::IMin:
    case Op::IMax:
    case Op::UMax: return ones(0) | ones(1);
    case Op::Select:
    case Op::BitSelect: return ones(1) | ones(2);
    case Op::UMin: return ones_up_to(std::min(ones(0), ones(1)));
    case Op::Shl: return is_constant(1) ? (ones(0) << count(1)) & all : all;
    case Op::UShr: return is_constant(1) ? ones(0) >> count(1) : ones_up_to(ones(0));
    case Op::UBitField: return is_constant(2) ? (uint64_t{1} << count(2)) - 1 : all;
    case Op::UToU: return ones(0) & all;
    case Op::BitCount: return 63;
    case Op::PackHalf: return 0xffff;
    case Op::IAdd: {
      const uint64_t a = ones(0);
      const uint64_t b = ones(1);
      return (a & b) == 0 ? a | b : ones_of_arithmetic(__uint128_t{a} + b, std::countr_zero(a | b)) & all;
    }
    case Op::IMul: {
      const uint64_t a = ones(0);
      const uint64_t b = ones(1);
      return ones_of_arithmetic(__uint128_t{a} * b, std::countr_zero(a) + std::countr_zero(b)) & all;
    }
    case Op::UMulHigh: return ones_of_arithmetic((__uint128_t{ones(0)} * ones(1)) >> inst.type.bits, 0);
    default: return all;
  }
}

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

uint64_t possible_ones(const Function& function, Value value) { return ones_of(function, value, kDepth); }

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
