// The builder's instructions. Its control flow is in builder_control.cpp.
#include "ir/builder.h"

#include <algorithm>
#include <array>
#include <utility>

#include "ir/evaluate.h"

namespace kiln::ir {
namespace {

/// Rules move downhill, so this only bounds the stack on long chains.
constexpr uint32_t kMaxSimplifierDepth = 12;

/// The first letter of each shared operation's signature.
constexpr std::array kResultLetters{
#define KILN_OP(name, text, signature, ...) (signature)[0],
#include "ir/opcodes.def"
};

/// The arithmetic that can fold although an operand is not constant.
constexpr auto kFoldsInPart = [] {
  std::array<bool, kOpCount> folds{};
  for (Op op : {Op::Select, Op::Not, Op::FToF, Op::IToI, Op::UToU}) folds[static_cast<size_t>(op)] = true;
  return folds;
}();

/// An earlier instruction that is visible here has run in all these lanes, and it is undefined to read any other lane.
bool is_numbered(Op op, uint8_t flags) {
  return has(op, trait::kPure | trait::kReadsOneLane) || (flags & flag::kReadOnly) != 0;
}

}  // namespace

void Builder::start(Function& function, uint32_t expected_size, Simplifier simplifier) {
  function.clear();
  function.level = Level::High;
  function.target_ops = {};
  function.float_mode = {};
  function.simplified = simplifier != nullptr;
  function_ = &function;
  simplifier_ = simplifier;
  simplifier_depth_ = 0;
  small_words_ = {};
  numbered_.reset(function, expected_size);
  reachable_ = true;
  depth_ = 0;
  recent_phis_.fill(kNone);
  float_flags = 0;
}

// Most of what a compile emits is arithmetic that stays as it is. The functions for other cases are kept out of
// line, so that it does not pay for the registers that they need.

Value Builder::emit_arithmetic(Head head, Value a, Value b, Value c, bool simplified) {
  const bool may_fold = function_->is_constant(a) || kFoldsInPart[static_cast<size_t>(head.op())];
  return may_fold ? emit_foldable(head, a, b, c, simplified) : emit_ordered(head, a, b, c, simplified);
}

[[gnu::noinline]] Value Builder::emit_foldable(Head head, Value a, Value b, Value c, bool simplified) {
  if (const Value folded = fold_arithmetic(head.op(), head.type(), {a, b, c}); folded != kNone) return folded;
  if (has(head.op(), trait::kCommutative)) std::swap(a, b);
  return simplifier_ != nullptr && !simplified ? emit_simplest(head, a, b, c) : numbered_.intern(head, a, b, c, 0);
}

/// A constant goes last, and otherwise the later value. The first operand is no constant here.
[[gnu::always_inline]] inline Value Builder::emit_ordered(Head head, Value a, Value b, Value c, bool simplified) {
  // The mask keeps the compiler from branching, which would be mispredicted.
  const uint32_t swaps =
      uint32_t{a > b} & uint32_t{!function_->is_constant(b)} & uint32_t{has(head.op(), trait::kCommutative)};
  const uint32_t difference = (index(a) ^ index(b)) & -swaps;
  a = Value{index(a) ^ difference};
  b = Value{index(b) ^ difference};
  if (simplifier_ != nullptr && !simplified) return emit_simplest(head, a, b, c);
  return numbered_.intern_inline(head, a, b, c, 0);
}

[[gnu::noinline]] Value Builder::emit_simplest(Head head, Value a, Value b, Value c) {
  if (simplifier_depth_ < kMaxSimplifierDepth) {
    const ShortArgs args{a, b, c};
    ++simplifier_depth_;
    const Value simpler =
        simplifier_(*this, {head.op(), head.type(), {args.data(), head.arg_count()}, 0, head.flags()});
    --simplifier_depth_;
    if (simpler != kNone) return simpler;
  }
  return numbered_.intern_inline(head, a, b, c, 0);
}

[[gnu::noinline]] Value Builder::emit_other(Head head, Value a, Value b, Value c, uint64_t imm) {
  const Op op = head.op();
  if (has(op, trait::kFloating)) return op == Op::Const ? constant(head.type(), imm) : undef(head.type());
  if (!reachable_) return head.type() == kVoid ? kNone : undef(head.type());
  if (op == Op::Extract) return emit_extract(head.type(), a, static_cast<uint32_t>(imm));
  if (op == Op::Vec) return emit_vector(head, a, b, c);
  if (is_numbered(op, head.flags())) return numbered_.intern(head, a, b, c, imm);
  if ((op == Op::Demote || op == Op::Terminate) && function_->is_constant(a, 0)) return kNone;
  return function_->append(head, a, b, c, imm);
}

inline Value Builder::emit_extract(Type type, Value vector, uint32_t component) {
  const Inst& source = (*function_)[vector];
  if (!source.type.is_vector()) return vector;
  if (source.op == Op::Vec) return function_->arg(vector, component);
  if (source.op == Op::Undef) return undef(type);
  return numbered_.intern({Op::Extract, 0, type, 1}, vector, kNone, kNone, field::kComponent(component));
}

[[gnu::noinline]] Value Builder::emit_vector(Head head, Value a, Value b, Value c) {
  const ShortArgs parts{a, b, c};
  const Value folded = fold_vector(head.type(), {parts.data(), head.arg_count()});
  return folded != kNone ? folded : numbered_.intern(head, a, b, c, 0);
}

Value Builder::emit(const Proposal& proposal) {
  const auto& [op, type, args, imm, flags] = proposal;
  if (args.size() <= std::tuple_size_v<ShortArgs>) {
    const auto [a, b, c] = padded(args);
    return emit_short({op, flags, type, static_cast<uint32_t>(args.size())}, a, b, c, imm, false);
  }
  if (!reachable_) return type == kVoid ? kNone : undef(type);
  if (op == Op::Vec) {
    if (const Value folded = fold_vector(type, args); folded != kNone) return folded;
  }
  const auto kept_flags = static_cast<uint8_t>(flags & ~flag::kDivergent);
  if (is_numbered(op, flags)) return numbered_.intern({op, type, args, imm, kept_flags});
  return function_->append(op, type, args, imm, kept_flags);
}

Value Builder::alu(Op op, Value a, Value b, Value c) {
  const uint32_t count = 1 + uint32_t{b != kNone} + uint32_t{c != kNone};
  const char result = kResultLetters[static_cast<size_t>(op)];
  const Type result_type = result == 'b' ? kBool : result == 'w' ? k32 : type(op == Op::Select ? b : a);
  if (!reachable_) return undef(result_type);
  return emit_arithmetic({op, has(op, trait::kFloat) ? float_flags : uint8_t{0}, result_type, count}, a, b, c, false);
}

Value Builder::extract(Value vector, uint32_t component) {
  const Type scalar = type(vector).scalar();
  return reachable_ ? emit_extract(scalar, vector, component) : undef(scalar);
}

Value Builder::fold_arithmetic(Op op, Type type, const ShortArgs& args) {
  const Function& function = *function_;
  if (std::ranges::all_of(args, [&](Value arg) { return arg == kNone || function.is_constant(arg); })) {
    std::array<Scalar, 3> operands{};
    for (size_t n = 0; n < args.size(); ++n) operands[n] = {function.type(args[n]), function[args[n]].imm};
    return constant(type, evaluate(op, type, operands, function.float_mode));
  }
  if (op == Op::Select) {
    if (function.is_constant(args[0])) return function[args[0]].imm != 0 ? args[1] : args[2];
    if (args[1] == args[2] || function.op(args[2]) == Op::Undef) return args[1];
    if (function.op(args[1]) == Op::Undef) return args[2];
  } else if (op == Op::Not && function.op(args[0]) == Op::Not) {
    return function.arg(args[0], 0);
  } else if (op == Op::FToF || op == Op::IToI || op == Op::UToU) {
    if (function.type(args[0]) == type) return args[0];
  }
  return kNone;
}

Value Builder::fold_vector(Type type, Values components) {
  const Function& function = *function_;
  const Value first = components[0];
  if (components.size() == 1) return first;
  const auto is_undefined = [&](Value part) { return function.op(part) == Op::Undef; };
  if (is_undefined(first) && std::ranges::all_of(components, is_undefined)) return undef(type);
  // A vector that was taken apart and is put together again.
  if (function.op(first) != Op::Extract) return kNone;
  const Value whole = function.arg(first, 0);
  for (size_t n = 0; n < components.size(); ++n) {
    const Value part = components[n];
    if (function.op(part) != Op::Extract || function.arg(part, 0) != whole || function[part].imm != n) return kNone;
  }
  return function.type(whole) == type ? whole : kNone;
}

}  // namespace kiln::ir
