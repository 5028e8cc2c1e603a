// Random instances of a rule's pattern, for the tests that come from the rule table.
#pragma once

#include <algorithm>
#include <cmath>
#include <random>
#include <vector>

#include "ir/evaluate.h"
#include "ir/shader.h"
#include "ir/signature.h"
#include "opt/algebraic/rule.h"

namespace kiln::opt::rules {

using namespace ir;

inline int largest_exponent(Type type) { return type.bits == 16 ? 15 : type.bits == 32 ? 127 : 1023; }

inline bool makes_float(Op op) {
  if (op == Op::IToF || op == Op::UToF) return true;
  return has(op, trait::kFloat) && Signature(op).result() == 'T' && op != Op::FToI && op != Op::FToU;
}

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
    if (spans_all_exponents) return anywhere_in_range(type);
    const double quarters = static_cast<double>(below(17)) / 4;
    const double any = static_cast<double>(below(1 << 30)) / (1 << 27);
    const double edge = pick<double>({INFINITY, NAN, 1e30, 1e-30, 1e-40, 16777216, 3e9, 60000});
    return float_to_bits(type, pick({0.0, 1.0, quarters, quarters, any, any, edge}) * pick({1, -1}));
  }

  bool spans_all_exponents = false;

 private:
  /// A normal float. The ends of the range come as often as its middle.
  uint64_t anywhere_in_range(Type type) {
    const int top = largest_exponent(type);
    const auto up_to = [&](int limit) { return static_cast<int>(below(limit + 1)); };
    const int exponent = pick({up_to(2 * top - 1) - top + 1, top - up_to(2), 1 - top + up_to(2), up_to(8) - 2});
    const double mantissa = 1 + static_cast<double>(pick<uint64_t>({0, below(1024), below(1024)})) / 1024;
    return float_to_bits(type, std::ldexp(mantissa, exponent) * pick({1, 1, -1}));
  }

  std::mt19937_64 random_{1};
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

}  // namespace kiln::opt::rules
