// Tests that come from the rule table. Each rule's pattern is made with random sizes, constants and operands, and where
// the rule fires, both sides are evaluated on edge values and held to what the rule says it may change.
#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <random>

#include "ir/evaluate.h"
#include "ir/printer.h"
#include "ir/signature.h"
#include "ir/validator.h"
#include "opt/algebraic/rule.h"
#include "opt/passes.h"

namespace kiln::opt::rules {
namespace {

using namespace ir;

constexpr int kMaxAttempts = 100'000;
constexpr int kFirings = 40;
constexpr int kInputsPerFiring = 12;

class Dice {
 public:
  uint64_t below(uint64_t limit) { return random_() % limit; }
  template <typename T>
  T pick(std::initializer_list<T> choices) {
    return choices.begin()[below(choices.size())];
  }

  uint64_t integer(Type type) {
    const uint64_t sign = type.mask() / 2 + 1;
    const uint64_t power = uint64_t{1} << below(type.bits);
    return pick<uint64_t>({0, 1, below(8), below(70), -below(4), sign, sign - 1, power, power - 1, -power, random_()}) &
           type.mask();
  }

  uint64_t real(Type type) {
    if (type.bits < 16) return integer(type);
    const double quarters = static_cast<double>(below(17)) / 4;
    const double any = static_cast<double>(below(1 << 30)) / (1 << 27);
    const double edge = pick<double>({INFINITY, NAN, 1e30, 1e-30, 1e-40, 16777216, 3e9, 60000});
    return float_to_bits(type, pick({0.0, 1.0, quarters, quarters, any, any, edge}) * pick({1, -1}));
  }

 private:
  std::mt19937_64 random_{1};
};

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
  static bool makes_float(Op op) {
    if (op == Op::IToF || op == Op::UToF) return true;
    return has(op, trait::kFloat) && Signature(op).result() == 'T' && op != Op::FToI && op != Op::FToU;
  }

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

/// A rule's pattern, made at random. It may be ill-typed, or miss the conditions.
class Instance {
 public:
  Instance(const Rule& rule, Dice& dice) : rule_(rule), nodes_(nodes_of(rule)), dice_(dice) {}

  void make() {
    builder_.start(shader.body);
    values_.fill(kNone);
    has_wrong_sizes = false;

    shift_ = 1 << dice_.below(5);
    related_ = dice_.below(2) == 0;
    const bool has_floats =
        std::any_of(nodes_, nodes_ + rule_.root + 1, [](const Node& n) { return has(n.op, trait::kFloat); });
    size_ = has_floats ? dice_.pick({k32, k32, k64, k16}) : dice_.pick({k32, k32, k32, k32, k64, k16, k8, kBool});
    root = make(rule_.root, dice_.below(4) == 0 ? kBool : some_size(), has_floats);
  }

  Value rewrite() {
    const Inst inst = shader.body[root];
    const std::vector<Value> args(shader.body.args(root).begin(), shader.body.args(root).end());
    return apply(rule_, builder_, {inst.op, inst.type, args, 0, inst.flags});
  }

  /// One of the pattern's operations, and the variables too, since one of those might match in its place.
  void make_a_step_exact() {
    size_t step = 0;
    while (nodes_[step].kind != NodeKind::Operation) step = dice_.below(rule_.root + 1);
    for (size_t n = 0; n <= rule_.root; ++n) {
      if (n == step || nodes_[n].kind == NodeKind::Variable) shader.body[values_[n]].flags |= flag::kExact;
    }
  }

  Shader shader;
  Value root = kNone;
  bool has_wrong_sizes = false;  // Finds most ill-typed instances much faster than the validator does.

 private:
  Type some_size() { return dice_.below(8) != 0 ? size_ : dice_.pick({k16, k32, k64}); }
  Value add(Op op, Type type, std::vector<Value> args, uint64_t imm = 0) {
    return shader.body.append(op, type, args, imm);
  }

  Value make(size_t n, Type type, bool is_float) {
    const Node& node = nodes_[n];
    Value& value = values_[n];
    if (value != kNone) return value;
    if (node.bits != 0) type.bits = node.bits;
    switch (node.kind) {
      case NodeKind::Variable: return value = variable(type, is_float, 2);
      case NodeKind::Constant: return value = constant(type, is_float);
      case NodeKind::Integer: return value = builder_.constant(type, node.number);
      case NodeKind::Float:
        return value = builder_.constant(type, float_to_bits(type, std::bit_cast<float>(node.number)));
      default: return value = operation(node, type, is_float);
    }
  }

  Value operation(const Node& node, Type type, bool is_float) {
    const Signature signature(node.op);
    if (signature.result() != 'T') type = signature.result() == 'b' ? kBool : k32;
    const Type shared = some_size();
    std::vector<Value> args;
    for (uint32_t n = 0; n < node.arity; ++n) {
      const char letter = signature.operand(n).letter;
      const Type wanted = letter == 'T' ? type : letter == 'S' ? shared : letter == 'b' ? kBool : k32;
      args.push_back(make(node.args[n], wanted, node.op == Op::Select ? is_float : reads_float(node.op, n)));
      has_wrong_sizes |= letter != 'S' && shader.body.type(args.back()) != wanted;
    }
    return add(node.op, type, args);
  }

  /// Conditions on masks and shifts only hold among constants that belong together.
  Value constant(Type type, bool is_float) {
    if (is_float) return builder_.constant(type, dice_.real(type));
    const uint64_t stripes = ~uint64_t{0} / ((uint64_t{1} << shift_) + 1);
    const auto related = dice_.pick<uint64_t>({shift_, type.bits - shift_, stripes, ~stripes});
    return builder_.constant(type, related_ ? related : dice_.integer(type));
  }

  /// An input, or arithmetic that the analyses know something about.
  Value variable(Type type, bool is_float, int depth) {
    if (depth == 0 || type.bits < 16 || dice_.below(2) == 0)
      return add(Op::LoadShared, type, {builder_.word(0)}, field::kCoherent(is_float));
    const Op op =
        is_float ? dice_.pick({Op::FAbs, Op::FNeg, Op::FSat, Op::FFloor, Op::FFract, Op::FSign, Op::FSqrt, Op::FExp2,
                               Op::FCosTurns, Op::FAdd, Op::FMul, Op::FMin, Op::FMax, Op::UToF, Op::Select})
                 : dice_.pick({Op::And, Op::And, Op::Or, Op::Xor, Op::Shl, Op::UShr, Op::IAdd, Op::IMul, Op::UMulHigh,
                               Op::UMin, Op::IMin, Op::IMax, Op::UBitField, Op::Select});
    if (op == Op::UBitField && type != k32) return variable(type, is_float, 0);
    std::vector<Value> args;
    for (uint32_t n = 0; n < Signature(op).operand_count(); ++n) {
      const char letter = Signature(op).operand(n).letter;
      const Type wanted = letter == 'b' ? kBool : letter == 'w' ? k32 : type;
      const bool real = is_float && op != Op::UToF;
      args.push_back(n > 0 && dice_.below(3) != 0 ? constant(wanted, real) : variable(wanted, real, depth - 1));
    }
    return add(op, type, args);
  }

  const Rule& rule_;
  const Node* nodes_;
  Dice& dice_;
  Builder builder_;
  std::array<Value, kMaxNodes> values_{};
  Type size_;
  uint64_t shift_ = 1;
  bool related_ = false;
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
      for (Type type : {k16, k32, k64}) {
        check_division(op, type, small, type.mask(), dice);
        check_division(op, type, std::max<uint64_t>(dice.integer(type), 1), type.mask() >> dice.pick({0, 0, 1, 9}),
                       dice);
      }
    }
  }
}

}  // namespace
}  // namespace kiln::opt::rules
