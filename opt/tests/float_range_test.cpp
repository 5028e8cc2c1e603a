// A rule may change the rounding, but may not make zero, infinity or NaN of a result that is in range as written. Each
// is tried on constants and operands from the whole range of exponents.
#include <gtest/gtest.h>

#include "ir/printer.h"
#include "ir/validator.h"
#include "opt/tests/rule_instance.h"

namespace kiln::opt::rules {
namespace {

constexpr int kRangeAttempts = 4000;
constexpr int kRangeFirings = 60;
constexpr int kRangeInputs = 40;

/// One run of a pattern and of its replacement, as the chip would do it: 32-bit denormals are flushed.
class FlushedRun {
 public:
  FlushedRun(const Function& function, Value root, Dice& dice) : function_(function) {
    bits_.reset(function.size());
    for (Value value : function.all()) {
      const Inst& inst = function[value];
      if (inst.op == Op::LoadShared) {
        bits_[value] = inst.get(field::kCoherent) != 0 ? dice.real(inst.type) : dice.integer(inst.type);
      } else {
        bits_[value] = inst.op == Op::Const ? inst.imm : step(value);
      }
      if (value <= root && makes_float(inst.op)) is_sound_ &= is_in_range(value) && !is_noise(value);
    }
    // One more rounding may take a result over the very edge.
    const int top = largest_exponent(function.type(root));
    const double size = std::fabs(number(root));
    is_sound_ &= size >= std::ldexp(1.01, 1 - top) && size <= std::ldexp(1.98, top);
  }

  /// Whether every step as written is in range, and the result is a normal number.
  [[nodiscard]] bool is_sound() const { return is_sound_; }
  [[nodiscard]] double number(Value value) const { return float_from_bits(function_.type(value), bits_[value]); }

  [[nodiscard]] std::string describe() const {
    std::stringstream text;
    for (Value value : function_.all()) text << print(function_, value) << "  # " << number(value) << "\n";
    return text.str();
  }

 private:
  uint64_t step(Value value) {
    const Inst& inst = function_[value];
    std::array<Scalar, 3> operands{};
    for (uint32_t n = 0; n < inst.arg_count; ++n)
      operands[n] = {function_.type(function_.arg(value, n)), bits_[function_.arg(value, n)]};
    const uint64_t bits = evaluate(inst.op, inst.type, operands);
    const bool is_denormal = makes_float(inst.op) && inst.type == k32 && (bits & 0x7f800000) == 0;
    return is_denormal ? bits & 0x80000000 : bits;
  }

  [[nodiscard]] bool is_in_range(Value value) const {
    const auto is_zero = [&](Value factor) { return number(factor) == 0; };
    const bool vanished =
        function_.op(value) == Op::FMul && is_zero(value) && std::ranges::none_of(function_.args(value), is_zero);
    return std::isfinite(number(value)) && !vanished;
  }

  /// What is left of a sum whose rounded terms nearly cancel is their error, and might as well be zero.
  [[nodiscard]] bool is_noise(Value value) const {
    if (function_.op(value) != Op::FAdd) return false;
    return std::ranges::any_of(function_.args(value), [&](Value term) {
      return has(function_.op(term), trait::kAlu) && std::fabs(number(value)) < std::fabs(number(term)) / 256;
    });
  }

  const Function& function_;
  PerValue<uint64_t> bits_;
  bool is_sound_ = true;
};

/// Returns how many results were judged.
int check_range(const Rule& rule) {
  Dice dice;
  Instance instance(rule, dice);
  int judged = 0;
  for (int attempt = 0, firings = 0; firings < kRangeFirings && attempt < kRangeAttempts; ++attempt) {
    dice.spans_all_exponents = attempt % 2 == 0;
    instance.make();
    if (instance.has_wrong_sizes || validate(instance.shader)) continue;
    const Value result = instance.rewrite();
    if (result == kNone) continue;
    ++firings;
    dice.spans_all_exponents = true;
    for (int input = 0; input < kRangeInputs; ++input) {
      const FlushedRun run(instance.shader.body, instance.root, dice);
      if (!run.is_sound()) continue;
      ++judged;
      if (std::isfinite(run.number(result)) && run.number(result) != 0) continue;
      ADD_FAILURE() << run.describe() << "became " << run.number(result);
      return judged;
    }
  }
  return judged;
}

TEST(Rules, NoneLeavesTheRangeWhereTheWrittenOrderDoesNot) {
  for (const Rule& rule : all_rules()) {
    if ((rule.changes & kRounding) == 0 || !makes_float(nodes_of(rule)[rule.root].op)) continue;
    SCOPED_TRACE(text_of(rule));
    EXPECT_GT(check_range(rule), 0);
  }
}

}  // namespace
}  // namespace kiln::opt::rules
