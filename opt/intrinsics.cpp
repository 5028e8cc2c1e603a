// Replaces questions to the system by cheaper ones, or by their answers.
//
//   m = load_builtin sample_mask_in; c = ieq m, 0    =>    c = load_builtin helper_at_launch
//   v = vote_any u, where u is uniform               =>    u
//
// Demotion does not change the input sample mask, so the first must not become is_helper.
#include "ir/divergence.h"
#include "opt/passes.h"
#include "opt/scan.h"

namespace kiln::opt {
namespace {

using namespace ir;

bool is_sample_mask(const Inst& inst) {
  return inst.op == Op::LoadBuiltin && inst.imm == field::kBuiltin(Builtin::SampleMaskIn);
}

bool compares_sample_mask_with_zero(const Function& function, Value value) {
  if (function.op(value) != Op::IEq && function.op(value) != Op::INe) return false;
  const std::span<const Value> args = function.args(value);
  return (is_sample_mask(function[args[0]]) && function.is_constant(args[1], 0)) ||
         (is_sample_mask(function[args[1]]) && function.is_constant(args[0], 0));
}

/// Whether the operation gives back its first operand if all lanes agree on that.
bool is_vote_or_broadcast(Op op) {
  return op == Op::VoteAny || op == Op::VoteAll || op == Op::ReadFirst || op == Op::ReadLane;
}

enum class Rewrite : uint8_t { None, ToHelper, ToOperand, ToZeros };

/// Takes divergence marks, if the function has votes or broadcasts.
Rewrite rewrite_of(const Function& function, Value value, const Options& options) {
  const Op op = function.op(value);
  if (is_vote_or_broadcast(op) && !function[function.arg(value, 0)].is(flag::kDivergent)) return Rewrite::ToOperand;
  if (op == Op::Ballot && function.is_constant(function.arg(value, 0), 0)) return Rewrite::ToZeros;
  if (options.sample_mask_marks_helpers && compares_sample_mask_with_zero(function, value)) return Rewrite::ToHelper;
  return Rewrite::None;
}

class Intrinsics : public Rebuilder {
 public:
  Intrinsics(Function& function, Context& context)
      : Rebuilder(function, context.workspace, simplifier_of(function)), options_(context.options) {}

 private:
  Value visit(Value value) override {
    switch (rewrite_of(old, value, options_)) {
      case Rewrite::None: break;
      case Rewrite::ToOperand: return map_arg(value, 0);
      case Rewrite::ToZeros:
        return b.vec(std::vector(old.type(value).components, b.constant(old.type(value).scalar(), 0)));
      case Rewrite::ToHelper: {
        const Value helper = b.emit(Op::LoadBuiltin, kBool, {}, field::kBuiltin(Builtin::HelperAtLaunch));
        return old.op(value) == Op::IEq ? helper : b.alu(Op::Not, helper);
      }
    }
    return copy(value);
  }

  const Options& options_;
};

template <typename Predicate>
bool any_value(const Function& function, Predicate holds) {
  for (Value value : function.all()) {
    if (holds(value)) return true;
  }
  return false;
}

bool may_have_work(const Function& function) {
  if (function.may_have_traits(trait::kCrossLane)) return true;
  return function.may_have(Op::LoadBuiltin) &&
         any_value(function, [&](Value value) { return is_sample_mask(function[value]); });
}

}  // namespace

bool intrinsics(Shader& shader, Context& context) {
  Function& function = shader.body;
  if (!may_have_work(function)) return false;
  const bool has_votes = any_value(function, [&](Value value) { return is_vote_or_broadcast(function.op(value)); });
  if (has_votes) mark_divergence(function);
  if (any_value(function, [&](Value value) { return rewrite_of(function, value, context.options) != Rewrite::None; })) {
    Intrinsics(function, context).run();
    return true;
  }
  if (has_votes) {
    for (Value value : function.all()) function[value].flags &= ~flag::kDivergent;
  }
  return false;
}

}  // namespace kiln::opt
