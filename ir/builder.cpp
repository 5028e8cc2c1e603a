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

uint8_t without_divergence(uint8_t flags) { return flags & ~flag::kDivergent; }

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

Value Builder::constant(Type type, uint64_t bits) {
  return floating_.intern(*function_, Inst{.op = Op::Const, .type = type, .imm = bits & type.mask()});
}

Value Builder::undef(Type type) { return floating_.intern(*function_, Inst{.op = Op::Undef, .type = type}); }

Value Builder::append(const Proposal& proposal) {
  if (function_->size() > kMaxInstructions) refuse_growth();
  if (is_numbered(proposal.op, proposal.flags)) return numbered_.intern(*function_, proposal);
  return function_->append(proposal.op, proposal.type, proposal.args, proposal.imm, proposal.flags);
}

[[gnu::always_inline]] inline Value Builder::append_short(const Inst& inst) {
  if (function_->size() > kMaxInstructions) refuse_growth();
  return is_numbered(inst.op, inst.flags) ? numbered_.intern(*function_, inst) : function_->append(inst);
}

/// Most of what a compile emits comes this way, so the usual case is decided with few branches.
[[gnu::always_inline]] inline Value Builder::emit_arithmetic(Inst inst, bool simplified) {
  const Function& function = *function_;
  auto& [a, b, c] = inst.short_args;
  const Op first = function.op(a);
  const Op second = function.op(b);
  const uint32_t of_all_args = traits_of(first) & traits_of(second) & traits_of(function.op(c));
  if ((of_all_args & trait::kFloating) != 0 || kFoldsInPart[static_cast<size_t>(inst.op)]) {
    if (const Value folded = fold_arithmetic(inst.op, inst.type, {a, b, c}); folded != kNone) return folded;
  }
  // A constant goes last, and otherwise the later value. The masks keep the compiler from branching on that.
  const uint32_t first_rank = index(a) | -uint32_t{first == Op::Const};
  const uint32_t second_rank = index(b) | -uint32_t{second == Op::Const};
  const uint32_t swaps = -uint32_t{first_rank >= second_rank} & -uint32_t{has(inst.op, trait::kCommutative)};
  const uint32_t difference = (index(a) ^ index(b)) & swaps;
  a = Value{index(a) ^ difference};
  b = Value{index(b) ^ difference};

  if (simplifier_ != nullptr && !simplified && simplifier_depth_ < kMaxSimplifierDepth) {
    const ShortArgs args{a, b, c};
    ++simplifier_depth_;
    const Value simpler = simplifier_(*this, {inst.op, inst.type, {args.data(), inst.arg_count}, 0, inst.flags});
    --simplifier_depth_;
    if (simpler != kNone) return simpler;
  }
  if (function.size() > kMaxInstructions) refuse_growth();
  return numbered_.intern(*function_, inst);
}

Value Builder::emit_like(const Inst& model, Value a, Value b, Value c, bool simplified) {
  if (!has(model.op, trait::kAlu) || !reachable_) return emit_other(model, a, b, c);
  return emit_arithmetic({model.op, without_divergence(model.flags), model.type, model.arg_count, {a, b, c}},
                         simplified);
}

[[gnu::noinline]] Value Builder::emit_other(const Inst& model, Value a, Value b, Value c) {
  const Inst inst{model.op, without_divergence(model.flags), model.type, model.arg_count, {a, b, c}, {}, model.imm};
  if (has(inst.op, trait::kFloating)) return inst.op == Op::Const ? constant(inst.type, inst.imm) : undef(inst.type);
  if (!reachable_) return inst.type == kVoid ? kNone : undef(inst.type);
  if (inst.op == Op::Extract) {
    if (!type(a).is_vector()) return a;
    if (function_->op(a) == Op::Vec) return function_->arg(a, static_cast<uint32_t>(inst.imm));
    if (function_->op(a) == Op::Undef) return undef(inst.type);
  } else if (inst.op == Op::Vec) {
    const ShortArgs parts{a, b, c};
    if (const Value folded = fold_vector(inst.type, {parts.data(), inst.arg_count}); folded != kNone) return folded;
  } else if (inst.op == Op::Demote || inst.op == Op::Terminate) {
    if (function_->is_constant(a, 0)) return kNone;
  }
  return append_short(inst);
}

Value Builder::emit(const Proposal& proposal) {
  const auto count = static_cast<uint32_t>(proposal.args.size());
  const Inst model{proposal.op, proposal.flags, proposal.type, count, {}, {}, proposal.imm};
  if (model.is_short()) {
    const auto [a, b, c] = padded(proposal.args);
    return emit_like(model, a, b, c, proposal.simplified);
  }
  if (!reachable_) return proposal.type == kVoid ? kNone : undef(proposal.type);
  if (proposal.op == Op::Vec) {
    if (const Value folded = fold_vector(proposal.type, proposal.args); folded != kNone) return folded;
  }
  return append(proposal);
}

Value Builder::alu(Op op, Value a, Value b, Value c) {
  const uint32_t count = 1 + uint32_t{b != kNone} + uint32_t{c != kNone};
  const char result = kResultLetters[static_cast<size_t>(op)];
  const Type result_type = result == 'b' ? kBool : result == 'w' ? k32 : type(op == Op::Select ? b : a);
  if (!reachable_) return undef(result_type);
  return emit_arithmetic({op, has(op, trait::kFloat) ? float_flags : uint8_t{0}, result_type, count, {a, b, c}}, false);
}

Value Builder::extract(Value vector, uint32_t component) {
  if (reachable_ && function_->op(vector) == Op::Vec) return function_->arg(vector, component);
  return emit_other({Op::Extract, 0, type(vector).scalar(), 1, {}, {}, field::kComponent(component)}, vector, kNone,
                    kNone);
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
  if (std::ranges::all_of(components, [&](Value part) { return function.op(part) == Op::Undef; })) return undef(type);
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
