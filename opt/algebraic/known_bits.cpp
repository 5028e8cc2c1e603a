#include "opt/algebraic/known_bits.h"

#include <algorithm>
#include <bit>
#include <cmath>

namespace kiln::opt {
namespace {

using namespace ir;
using WideProduct = __uint128_t;

constexpr uint64_t kLargestSubgroup = 64;
/// No target has an image or a framebuffer with a longer side.
constexpr uint64_t kLongestSide = 1 << 16;

/// More than rounding can add to a float of at most that size, however its steps are fused or regrouped later.
constexpr float kSlack = 0.25F;

uint64_t ones_up_to(uint64_t bound) { return bound == 0 ? 0 : ~uint64_t{0} >> std::countl_zero(bound); }

/// Each of the two may tighten the other.
KnownBits bounded(uint64_t ones, uint64_t most) {
  ones &= ones_up_to(most);
  return {ones, std::min(most, ones)};
}

KnownBits at_most(uint64_t most) { return {ones_up_to(most), most}; }
KnownBits either(KnownBits a, KnownBits b) { return {a.ones | b.ones, std::max(a.most, b.most)}; }

/// A sum or a product that is at most `most` unless it wraps, and that ends in so many zeros.
KnownBits of_arithmetic(WideProduct most, int zeros, uint64_t all) {
  if (zeros >= 64) return {};
  return bounded(all >> zeros << zeros, most > all ? all : static_cast<uint64_t>(most));
}

KnownBits of_sum(KnownBits a, KnownBits b, uint64_t all) {
  if ((a.ones & b.ones) == 0) return bounded(a.ones | b.ones, a.most + b.most);
  return of_arithmetic(WideProduct{a.most} + b.most, std::countr_zero(a.ones | b.ones), all);
}

KnownBits of_product(KnownBits a, KnownBits b, uint64_t all) {
  return of_arithmetic(WideProduct{a.most} * b.most, std::countr_zero(a.ones) + std::countr_zero(b.ones), all);
}

KnownBits of_signed_extreme(bool is_minimum, KnownBits a, KnownBits b, uint64_t all) {
  const uint64_t largest = all / 2;
  if (a.most <= largest && b.most <= largest)
    return is_minimum ? bounded(a.ones | b.ones, std::min(a.most, b.most)) : either(a, b);
  const KnownBits any = either(a, b);
  return !is_minimum && std::min(a.most, b.most) <= largest ? bounded(any.ones, largest) : any;
}

uint64_t largest_of_leaf(const Function& function, const Inst& inst) {
  const bool is_builtin = inst.op == Op::LoadBuiltin;
  if (is_builtin && inst.get<Builtin>(field::kBuiltin) == Builtin::SubgroupInvocationId) return kLargestSubgroup - 1;
  const uint32_t width = inst.get(field::kWidth);
  const auto is_width = [](const Field& field) { return field.name == field::kWidth.name; };
  const bool has_width = width != 0 && (is_builtin || std::ranges::any_of(function.info(inst.op).fields, is_width));
  return has_width ? (uint64_t{1} << width) - 1 : inst.type.mask();
}

bool is_pixel_coordinate(const Inst& inst) {
  return inst.op == Op::LoadBuiltin && inst.get<Builtin>(field::kBuiltin) == Builtin::FragCoord &&
         inst.get(field::kComponent) < 2;
}

class BitSearch {
 public:
  BitSearch(const Function& function, Effort effort) : function_(function), steps_(static_cast<int>(effort)) {}

  KnownBits of(Value value) {
    const Inst& inst = function_[value];
    if (inst.op == Op::Const) return {inst.imm, inst.imm};
    if (inst.arg_count == 0) return at_most(largest_of_leaf(function_, inst));
    return --steps_ < 0 ? at_most(inst.type.mask()) : of_operation(value, inst);
  }

  uint32_t signed_width_of(Value value) {
    const auto width = [&](uint32_t n) { return signed_width_of(function_.arg(value, n)); };
    if (function_.is_constant(value)) {
      const auto bits = static_cast<uint32_t>(function_[value].imm);
      return std::bit_width(static_cast<int32_t>(bits) < 0 ? ~bits : bits) + 1;
    }
    if (--steps_ < 0) return 32;
    switch (function_.op(value)) {
      case Op::IAdd:
      case Op::ISub: return std::min(wider_of(value, 0) + 1, 32U);
      case Op::IMin:
      case Op::IMax: {
        const uint32_t clamped = natural_width_of(value);
        return clamped < 32 ? clamped : wider_of(value, 0);
      }
      case Op::Select: return wider_of(value, 1);
      case Op::IMul: {
        const uint32_t first = width(0);
        return std::min(first + width(1), 32U);
      }
      case Op::Shl: return is_constant(value, 1) ? std::min(width(0) + count(value, 1), 32U) : 32;
      case Op::IShr: {
        const uint32_t dropped = is_constant(value, 1) ? count(value, 1) : 0;
        return std::max(width(0), dropped + 1) - dropped;
      }
      case Op::IBitField: return is_constant(value, 2) ? std::max(count(value, 2), 1U) : 32;
      case Op::IToI: return std::min<uint32_t>(function_.type(function_.arg(value, 0)).bits, 32);
      default: return natural_width_of(value);
    }
  }

 private:
  [[nodiscard]] bool is_constant(Value value, uint32_t n) const {
    return function_.is_constant(function_.arg(value, n));
  }
  [[nodiscard]] uint64_t constant(Value value, uint32_t n) const { return function_[function_.arg(value, n)].imm; }
  [[nodiscard]] uint32_t count(Value value, uint32_t n) const {
    return static_cast<uint32_t>(constant(value, n)) & (function_.type(value).bits - 1);
  }

  uint32_t natural_width_of(Value value) { return std::min<uint32_t>(std::bit_width(of(value).most) + 1, 32); }
  uint32_t wider_of(Value value, uint32_t first) {
    const uint32_t width = signed_width_of(function_.arg(value, first));
    return width == 32 ? 32 : std::max(width, signed_width_of(function_.arg(value, first + 1)));
  }

  KnownBits of_operation(Value value, const Inst& inst) {
    const uint64_t all = inst.type.mask();
    switch (inst.op) {
      case Op::And:
      case Op::UMin:
      case Op::IMax:
      case Op::UMulHigh:
      case Op::Or:
      case Op::Xor:
      case Op::UMax:
      case Op::IMin:
      case Op::IAdd:
      case Op::IMul: return of_pair(value, inst);
      case Op::Select:
      case Op::Phi: return of_alternatives(value, inst);
      case Op::Shl:
      case Op::UShr:
      case Op::UBitField: return of_shift(value, inst);
      case Op::ISub: return of_difference(value, all);
      case Op::BitSelect: {
        const uint64_t chosen = of(function_.arg(value, 1)).ones;
        return bounded(chosen | of(function_.arg(value, 2)).ones, all);
      }
      case Op::URem: return at_most(of(function_.arg(value, 0)).most);
      case Op::UToU: {
        const KnownBits x = of(function_.arg(value, 0));
        return bounded(x.ones & all, x.most);
      }
      case Op::FToI:
      case Op::FToU: {
        const float largest = largest_real(function_.arg(value, 0));
        return at_most(largest <= kLongestSide && inst.type == k32 ? static_cast<uint64_t>(largest + kSlack) : all);
      }
      case Op::BitCount: return at_most(32);
      case Op::PackHalf: return at_most(0xffff);
      case Op::Extract: {
        const Inst& whole = function_[function_.arg(value, 0)];
        return at_most(whole.op == Op::ImageSize && whole.get<Dim>(field::kDim) != Dim::Buffer ? kLongestSide : all);
      }
      default: return at_most(all);
    }
  }

  KnownBits of_pair(Value value, const Inst& inst) {
    const uint64_t all = inst.type.mask();
    const KnownBits b = of(function_.arg(value, 1));
    const bool only_grows = inst.op == Op::Or || inst.op == Op::Xor || inst.op == Op::IAdd;
    if (only_grows && b.most == all) return at_most(all);
    const KnownBits a = of(function_.arg(value, 0));
    switch (inst.op) {
      case Op::And: return bounded(a.ones & b.ones, std::min(a.most, b.most));
      case Op::UMin: return bounded(a.ones | b.ones, std::min(a.most, b.most));
      case Op::UMax: return either(a, b);
      case Op::IMin:
      case Op::IMax: return of_signed_extreme(inst.op == Op::IMin, a, b, all);
      case Op::IAdd: return of_sum(a, b, all);
      case Op::IMul: return of_product(a, b, all);
      case Op::UMulHigh: return at_most(static_cast<uint64_t>(WideProduct{a.most} * b.most >> inst.type.bits));
      default: return bounded(a.ones | b.ones, of_sum(a, b, all).most);
    }
  }

  KnownBits of_alternatives(Value value, const Inst& inst) {
    const uint64_t all = inst.type.mask();
    const std::span<const Value> args = function_.args(value).subspan(inst.op == Op::Select ? 1 : 0);
    // While a loop is being built, the first value of a phi stands in for its next one.
    if (args.size() != 2 || args[0] == args[1]) return at_most(all);
    // Going round a loop would only use up the steps.
    if (args[1] >= value) return at_most(all);
    const KnownBits first = of(args[0]);
    return first.most == all ? first : either(first, of(args[1]));
  }

  KnownBits of_shift(Value value, const Inst& inst) {
    const uint64_t all = inst.type.mask();
    const bool has_width = inst.op == Op::UBitField && is_constant(value, 2);
    const uint64_t kept = has_width ? (uint64_t{1} << count(value, 2)) - 1 : all;
    const KnownBits x = of(function_.arg(value, 0));
    if (!is_constant(value, 1)) {
      if (inst.op != Op::Shl) return at_most(std::min(x.most, kept));
      const uint64_t farthest = std::min<uint64_t>(of(function_.arg(value, 1)).most, inst.type.bits - 1);
      return of_arithmetic(WideProduct{x.most} << farthest, std::countr_zero(x.ones), all);
    }
    const uint32_t steps = count(value, 1);
    if (inst.op != Op::Shl) return bounded(x.ones >> steps & kept, x.most >> steps);
    return bounded(x.ones << steps & all, x.most > all >> steps ? all : x.most << steps);
  }

  KnownBits of_difference(Value value, uint64_t all) {
    const Value x = function_.arg(value, 0);
    const Value y = function_.arg(value, 1);
    if (function_.is_constant(x)) return at_most(of(y).most <= function_[x].imm ? function_[x].imm : all);
    const bool is_multiple = function_.op(y) == Op::IMul && is_constant(y, 1);
    return at_most(is_multiple && is_quotient(function_.arg(y, 0), x, constant(y, 1)) ? constant(y, 1) - 1 : all);
  }

  /// An upper bound of a float that cannot be negative, and NaN for any other.
  float largest_real(Value value) {
    const Inst& inst = function_[value];
    const auto number = std::bit_cast<float>(static_cast<uint32_t>(inst.imm));
    if (inst.type != k32) return NAN;
    if (inst.op == Op::Const) return number >= 0 ? number : NAN;
    if (is_pixel_coordinate(inst)) return kLongestSide;
    if (--steps_ < 0) return NAN;
    const auto largest = [&](uint32_t n) { return largest_real(function_.arg(value, n)); };
    switch (inst.op) {
      case Op::FSat:
      case Op::FFract: return 1;
      case Op::FFloor: return largest(0);
      case Op::FRoundEven: return std::floor(largest(0) + 0.5F + kSlack);
      case Op::FMax: return is_constant(value, 1) && largest(1) >= 0 ? INFINITY : NAN;
      case Op::FMin: return is_constant(value, 1) && largest(0) >= 0 ? largest(1) : NAN;
      case Op::FAdd: return is_constant(value, 1) ? largest(0) + largest(1) : NAN;
      case Op::FMul: return is_constant(value, 1) ? largest(0) * largest(1) : NAN;
      default: return NAN;
    }
  }

  /// Whether the value is a word divided by a constant, in the forms that division.cpp builds.
  bool is_quotient(Value value, Value dividend, uint64_t divisor) {
    const bool is_shifted = function_.op(value) == Op::UShr && is_constant(value, 1);
    const Value product = is_shifted ? function_.arg(value, 0) : value;
    const bool is_high = function_.op(product) == Op::UMulHigh;
    if (function_.type(value) != k32 || (!is_high && function_.op(product) != Op::IMul)) return false;
    if (function_.arg(product, 0) != dividend || !is_constant(product, 1)) return false;
    const uint64_t most = of(dividend).most;
    const uint64_t multiplier = constant(product, 1);
    const uint64_t scale = uint64_t{1} << ((is_shifted ? count(value, 1) : 0) + (is_high ? 32 : 0));
    if (multiplier * divisor < scale || (!is_high && most * multiplier > UINT32_MAX)) return false;
    return WideProduct{multiplier * divisor - scale} * most < scale;
  }

  const Function& function_;
  int steps_;
};

}  // namespace

KnownBits known_bits(const Function& function, Value value, Effort effort) {
  return BitSearch(function, effort).of(value);
}

uint32_t signed_width(const Function& function, Value word) {
  return BitSearch(function, Effort::Thorough).signed_width_of(word);
}

}  // namespace kiln::opt
