// The builder's instructions. Its control flow is in builder_control.cpp.
#include "ir/builder.h"

#include <algorithm>
#include <array>

#include "ir/diagnostic.h"
#include "ir/evaluate.h"

namespace kiln::ir {
namespace {

/// Rules move downhill, so this only bounds the stack on long chains.
constexpr uint32_t kMaxSimplifierDepth = 12;

[[noreturn, gnu::noinline]] void refuse_growth() {
  bad_input("the shader grows beyond the limit of " + std::to_string(kMaxInstructions) + " instructions");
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
  floating_.reset(expected_size / 8);
  small_words_ = {};
  numbered_.reset(expected_size);
  reachable_ = true;
  depth_ = 0;
  closed_.clear();
  recent_phis_.fill(kNone);
  float_flags = 0;
}

Value Builder::emit(const Proposal& proposal) {
  if (has(proposal.op, trait::kFloating)) {
    return proposal.op == Op::Const ? constant(proposal.type, proposal.imm) : undef(proposal.type);
  }
  if (!reachable_) return proposal.type == kVoid ? kNone : undef(proposal.type);
  if (has(proposal.op, trait::kAlu)) return emit_arithmetic(proposal);
  if (proposal.op == Op::Vec || proposal.op == Op::Extract) {
    if (const Value folded = fold_vector(proposal); folded != kNone) return folded;
  } else if (proposal.op == Op::Demote || proposal.op == Op::Terminate) {
    if (function_->is_constant(proposal.args[0], 0)) return kNone;
  }
  return append(proposal);
}

Value Builder::append(const Proposal& proposal) {
  if (function_->size() > kMaxInstructions) refuse_growth();
  // An earlier instruction that is visible here has run in all these lanes, and it is undefined to read any other lane.
  if (has(proposal.op, trait::kPure | trait::kReadsOneLane) || (proposal.flags & flag::kReadOnly) != 0) {
    return numbered_.intern(*function_, proposal);
  }
  return function_->append(proposal.op, proposal.type, proposal.args, proposal.imm, proposal.flags);
}

Value Builder::alu(Op op, Value a, Value b, Value c) {
  const std::array args{a, b, c};
  const size_t count = b == kNone ? 1 : c == kNone ? 2 : 3;
  const char result = info(op).signature[0];
  const Type result_type = result == 'b' ? kBool : result == 'w' ? k32 : type(op == Op::Select ? b : a);
  return emit({op, result_type, {args.data(), count}, 0, has(op, trait::kFloat) ? float_flags : uint8_t{0}});
}

Value Builder::emit_arithmetic(const Proposal& proposal) {
  const Function& function = *function_;
  const size_t count = proposal.args.size();
  std::array<Value, 3> args{};
  size_t constants = 0;
  for (size_t n = 0; n < count; ++n) {
    args[n] = proposal.args[n];
    constants += function.is_constant(args[n]) ? 1 : 0;
  }
  if (constants == count) {
    std::array<Scalar, 3> operands{};
    for (size_t n = 0; n < count; ++n) operands[n] = {function.type(args[n]), function[args[n]].imm};
    return constant(proposal.type, evaluate(proposal.op, proposal.type, operands, function.float_mode));
  }
  if (proposal.op == Op::Select) {
    if (function.is_constant(args[0])) return function[args[0]].imm != 0 ? args[1] : args[2];
    if (args[1] == args[2] || function.op(args[2]) == Op::Undef) return args[1];
    if (function.op(args[1]) == Op::Undef) return args[2];
  } else if (proposal.op == Op::Not && function.op(args[0]) == Op::Not) {
    return function.arg(args[0], 0);
  } else if (proposal.op == Op::FToF || proposal.op == Op::IToI || proposal.op == Op::UToU) {
    if (function.type(args[0]) == proposal.type) return args[0];
  } else if (has(proposal.op, trait::kCommutative)) {
    if (function.is_constant(args[0]) || (!function.is_constant(args[1]) && args[0] > args[1])) {
      std::swap(args[0], args[1]);
    }
  }
  const Proposal ordered{proposal.op, proposal.type, {args.data(), count}, 0, proposal.flags};
  if (simplifier_ != nullptr && !proposal.simplified && simplifier_depth_ < kMaxSimplifierDepth) {
    ++simplifier_depth_;
    const Value simpler = simplifier_(*this, ordered);
    --simplifier_depth_;
    if (simpler != kNone) return simpler;
  }
  return append(ordered);
}

Value Builder::fold_vector(const Proposal& proposal) {
  const Function& function = *function_;
  const Value first = proposal.args[0];
  if (proposal.op == Op::Extract) {
    if (!function.type(first).is_vector()) return first;
    if (function.op(first) == Op::Vec) return function.arg(first, static_cast<uint32_t>(proposal.imm));
    return function.op(first) == Op::Undef ? undef(proposal.type) : kNone;
  }
  if (proposal.args.size() == 1) return first;
  if (std::all_of(proposal.args.begin(), proposal.args.end(), [&](Value v) { return function.op(v) == Op::Undef; })) {
    return undef(proposal.type);
  }
  // A vector that was taken apart and is put together again.
  if (function.op(first) != Op::Extract) return kNone;
  const Value whole = function.arg(first, 0);
  for (size_t n = 0; n < proposal.args.size(); ++n) {
    const Value part = proposal.args[n];
    if (function.op(part) != Op::Extract || function.arg(part, 0) != whole || function[part].imm != n) return kNone;
  }
  return function.type(whole) == proposal.type ? whole : kNone;
}

}  // namespace kiln::ir
