// Tests that come from the rule table. Each rule's pattern is made with random sizes, constants and operands, and where
// the rule fires, both sides are evaluated on edge values and held to what the rule says it may change.
#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>

#include "ir/evaluate.h"
#include "ir/printer.h"
#include "ir/validator.h"
#include "opt/passes.h"
#include "opt/tests/rule_instance.h"

namespace kiln::opt::rules {
namespace {

using namespace ir;

constexpr int kMaxAttempts = 100'000;
constexpr int kFirings = 40;
constexpr int kInputsPerFiring = 12;

/// The values of a function of arithmetic, and the special things that its float steps met.
class Trace {
 public:
  /// An input's `coherent` field says that it is a float.
  Trace(const Function& function, Dice& dice) : function_(function) {
    bits_.reset(function.size());
    for (Value value : function.all()) {
      const Inst& inst = function[value];
      if (inst.op == Op::LoadShared) {
        bits_[value] = inst.get(field::kCoherent) != 0 ? dice.real(inst.type) : dice.integer(inst.type);
      } else {
        bits_[value] = inst.op == Op::Const ? inst.imm : step(value);
      }
    }
  }

  uint64_t operator[](Value value) const { return bits_[value]; }

  [[nodiscard]] bool differ_only_by(uint8_t changes, Value before, Value after) const {
    if (bits_[before] == bits_[after] || (changes & met_) != 0) return true;
    const Op op = function_.op(before);
    if (function_.type(before) == kBool) {
      return (changes & kRounding) != 0 && close(function_.arg(before, 0), function_.arg(before, 1));
    }
    if (!makes_float(op) && !(op == Op::Select && epsilon_ != 0)) return false;
    if (std::isnan(number(before)) && std::isnan(number(after))) return true;
    if (number(before) == number(after)) return (changes & kZeroSign) != 0;
    return (changes & kRounding) != 0 && close(before, after);
  }

  [[nodiscard]] std::string describe() const {
    std::string text;
    for (Value value : function_.all()) {
      if (function_.op(value) == Op::Const) continue;
      text +=
          print(function_, value) + "  # " + std::to_string(bits_[value]) + ", " + std::to_string(number(value)) + "\n";
    }
    return text;
  }

 private:
  [[nodiscard]] double number(Value value) const { return float_from_bits(function_.type(value), bits_[value]); }
  /// The logarithm is there because exp2 amplifies its operand's relative error by that operand.
  [[nodiscard]] bool close(Value a, Value b) const {
    return std::fabs(number(a) - number(b)) <= (16 + 2 * std::log2(largest_ + 1)) * epsilon_ * largest_;
  }

  uint64_t step(Value value) {
    const Inst& inst = function_[value];
    std::array<Scalar, 3> operands{};
    bool all_ordinary = true;
    for (uint32_t n = 0; n < inst.arg_count; ++n) {
      const Value arg = function_.arg(value, n);
      operands[n] = {function_.type(arg), bits_[arg]};
      if (!reads_float(inst.op, n)) continue;
      note(arg);
      all_ordinary = all_ordinary && std::isnormal(number(arg));
    }
    bits_[value] = evaluate(inst.op, inst.type, operands);
    if (makes_float(inst.op)) {
      note(value);
      const bool can_underflow = inst.op == Op::FMul || inst.op == Op::FExp2;
      if (all_ordinary && (std::isinf(number(value)) || (can_underflow && number(value) == 0))) met_ |= kRounding;
    } else if (inst.op == Op::FToI || inst.op == Op::FToU) {
      const uint64_t back = evaluate(inst.op == Op::FToI ? Op::IToF : Op::UToF, k64, {{{inst.type, bits_[value]}}});
      if (float_from_bits(k64, back) != std::trunc(number(function_.arg(value, 0)))) met_ |= kIntegerRange;
    }
    return bits_[value];
  }

  void note(Value value) {
    const uint32_t size = function_.type(value).bits;
    const double magnitude = std::fabs(number(value));
    epsilon_ = std::max(epsilon_, size == 16 ? 0x1p-11 : size == 32 ? 0x1p-24 : 0x1p-52);
    if (std::isfinite(magnitude)) largest_ = std::max(largest_, magnitude);
    met_ |= std::isnan(magnitude) ? kNaN : std::isinf(magnitude) ? kInfinity : 0;
    if (magnitude != 0 && magnitude < (size == 16 ? 0x1p-14 : size == 32 ? 0x1p-126 : 0x1p-1022)) met_ |= kRounding;
  }

  const Function& function_;
  PerValue<uint64_t> bits_;
  uint8_t met_ = 0;
  double largest_ = 0;
  double epsilon_ = 0;
};

void check_exactness(const Rule& rule, Instance& instance) {
  Function& function = instance.shader.body;
  instance.make_a_step_exact();
  const Value first_new{function.size()};
  const Value result = instance.rewrite();
  ASSERT_EQ(result == kNone, rule.changes != 0);
  for (Value value : Range{first_new, Value{function.size()}}) {
    ASSERT_EQ(function[value].is(flag::kExact), has(function.op(value), trait::kFloat));
  }
}

void check_rule(const Rule& rule) {
  Dice dice;
  Instance instance(rule, dice);
  int firings = 0;
  for (int attempt = 0; firings < kFirings && attempt < (firings < 3 ? kMaxAttempts : kMaxAttempts / 50); ++attempt) {
    instance.make();
    if (instance.has_wrong_sizes || validate(instance.shader)) continue;
    const Value result = instance.rewrite();
    if (result == kNone) continue;
    ++firings;
    const Function& function = instance.shader.body;
    ASSERT_EQ(validate(instance.shader), std::nullopt) << print(function);
    ASSERT_TRUE(function.type(result) == function.type(instance.root)) << print(function);
    for (int input = 0; input < kInputsPerFiring; ++input) {
      const Trace trace(function, dice);
      ASSERT_TRUE(trace.differ_only_by(rule.changes, instance.root, result))
          << trace.describe() << "became " << trace[result];
    }
    check_exactness(rule, instance);
  }
  EXPECT_GT(firings, 0);
}

TEST(Rules, EachFiresAndChangesOnlyWhatItDeclares) {
  for (const Rule& rule : all_rules()) {
    SCOPED_TRACE(text_of(rule));
    check_rule(rule);
  }
}

TEST(Rules, NoneChangesWhatAMinimumOrMaximumMakesOfNaN) {
  for (const Rule& rule : all_rules()) {
    const auto removes_nan = [](const Node& n) { return n.op == Op::FMin || n.op == Op::FMax || n.op == Op::FSat; };
    const bool has_bound = std::any_of(nodes_of(rule), nodes_of(rule) + rule.root + 1, removes_nan);
    EXPECT_FALSE(has_bound && (rule.changes & kNaN) != 0) << text_of(rule);
  }
}

void check_division(Op op, Type type, uint64_t divisor, uint64_t dividend_mask, Dice& dice) {
  Function function;
  Builder b;
  b.start(function, 0, simplify);
  const Value input = b.emit(Op::LoadShared, type, {b.word(0)});
  const Value result = b.alu(op, b.alu(Op::And, input, b.constant(type, dividend_mask)), b.constant(type, divisor));
  for (Value value : function.all()) ASSERT_FALSE(has(function.op(value), trait::kHigh)) << print(function);
  for (uint64_t n = 0; n < (type == k8 ? 256 : 24); ++n) {
    // A wrong multiplier shows first beside the largest multiples.
    const uint64_t near_multiple = (dividend_mask >> n % 2) / divisor * divisor - n / 2 % 2;
    const uint64_t x = (type == k8 ? n : n < 8 ? near_multiple * (n < 4 ? 1 : -1) : dice.integer(type)) & type.mask();
    function[input] = {.op = Op::Const, .type = type, .imm = x};
    ASSERT_EQ(Trace(function, dice)[result], evaluate(op, type, {{{type, x & dividend_mask}, {type, divisor}}}))
        << info(op).name << " " << x << " by " << divisor << "\n"
        << print(function);
  }
}

TEST(Rules, DivisionByAConstantIsExact) {
  Dice dice;
  for (Op op : {Op::UDiv, Op::URem, Op::IDiv, Op::IRem}) {
    for (uint64_t small = 1; small < 256; ++small) {
      check_division(op, k8, small, 0xff, dice);
      check_division(op, k32, small, 0xffff >> small % 8, dice);
      for (Type type : {k16, k32, k64}) {
        check_division(op, type, small, type.mask(), dice);
        check_division(op, type, std::max<uint64_t>(dice.integer(type), 1), type.mask() >> dice.pick({0, 0, 1, 9, 15}),
                       dice);
      }
    }
  }
}

}  // namespace
}  // namespace kiln::opt::rules
