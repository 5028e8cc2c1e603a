// Matches one rule and builds its result.
//
// The pattern's operations are visited from the root down, each once. Visiting one binds its operands, or compares them
// with what they are bound to already. If anything further down fails, the conditions included, a commutative operation
// tries its other order.
#include <bit>

#include "ir/denormals.h"
#include "ir/evaluate.h"
#include "opt/algebraic/facts.h"
#include "opt/algebraic/rule.h"

namespace kiln::opt::rules {
namespace {

using namespace ir;

uint64_t literal_bits(const Node& node, Type type) {
  if (node.kind == NodeKind::Float && type.bits != 32) return float_to_bits(type, std::bit_cast<float>(node.number));
  return static_cast<uint64_t>(int64_t{node.number}) & type.mask();
}

bool is_wanted_constant(const Node& node, const Inst& inst) {
  return inst.op == Op::Const && (node.kind == NodeKind::Constant || inst.imm == literal_bits(node, inst.type));
}

class Match {
 public:
  Match(const Rule& rule, Builder& builder, const Proposal& proposal, UseCounts uses)
      : rule_(rule),
        nodes_(nodes_of(rule)),
        builder_(builder),
        function_(builder.function()),
        proposal_(proposal),
        uses_(uses) {}

  Value run() {
    if (!match_operands(rule_.root, proposal_.args.data(), 0)) return kNone;
    flags_ = proposal_.flags & flag::kExact;
    for (uint32_t n = 0; n < rule_.root; ++n) {
      if (nodes_[n].kind == NodeKind::Operation) flags_ |= function_[values_[n]].flags & flag::kExact;
    }
    return build(rule_.result);
  }

 private:
  bool bind(uint32_t n, Value value, NodeSet& bound) {
    if ((bound >> n & 1) != 0) return values_[n] == value;
    bound |= NodeSet{1} << n;
    values_[n] = value;
    const Node& node = nodes_[n];
    const Inst& inst = function_[value];
    if (node.kind == NodeKind::Operation) {
      return inst.op == node.op && !(rule_.changes != 0 && inst.is(flag::kExact)) &&
             (!node.sole_use || has_one_use(uses_, value)) && has_wanted_constant(node, value);
    }
    if (node.bits != 0 && node.bits != inst.type.bits) return false;
    if (node.kind == NodeKind::Variable) return true;
    return is_wanted_constant(node, inst);
  }

  /// The builder puts a constant second. Looking there at once spares many a condition, and the other order.
  [[nodiscard]] bool wants_constant(const Node& node) const { return node.arity == 2 && nodes_[node.args[1]].computed; }
  [[nodiscard]] bool has_wanted_constant(const Node& node, Value value) const {
    if (!wants_constant(node)) return true;
    const Node& wanted = nodes_[node.args[1]];
    return is_wanted_constant(wanted, function_[function_[value].short_args[1]]);
  }

  bool match_operands(uint32_t n, const Value* args, NodeSet bound_before) {
    const Node& node = nodes_[n];
    const uint32_t orders = has(node.op, trait::kCommutative) && !wants_constant(node) ? 2 : 1;
    for (uint32_t swap = 0; swap < orders; ++swap) {
      NodeSet bound = bound_before;
      if (bind(node.args[0], args[swap], bound) && (node.arity < 2 || bind(node.args[1], args[1 - swap], bound)) &&
          (node.arity < 3 || bind(node.args[2], args[2], bound)) && new_conditions_hold(bound_before, bound) &&
          match_below(n, bound)) {
        return true;
      }
    }
    return false;
  }

  bool match_below(uint32_t n, NodeSet bound) {
    while (n-- > 0) {
      if (nodes_[n].kind == NodeKind::Operation)
        return match_operands(n, function_[values_[n]].short_args.data(), bound);
    }
    return true;
  }

  /// A condition is tested as soon as it can be, rather than again for each order of the operations below.
  [[nodiscard]] bool new_conditions_hold(NodeSet bound_before, NodeSet bound) const {
    for (uint32_t n = 0; n < rule_.condition_count; ++n) {
      const NodeSet inputs = rule_.condition_inputs[n];
      if ((inputs & ~bound) == 0 && (inputs & ~bound_before) != 0 && compute(rule_.conditions[n]).bits == 0)
        return false;
    }
    return true;
  }

  [[nodiscard]] Type type_of(const Node& node) const {
    switch (node.type_from) {
      case kRootType: return proposal_.type;
      case kBoolType: return kBool;
      case kWordType: return k32;
      default: return function_.type(values_[node.type_from]);
    }
  }

  [[nodiscard]] Scalar compute(uint32_t n) const {
    if (n < rule_.root) return {function_.type(values_[n]), function_[values_[n]].imm};
    const Node& node = nodes_[n];
    const Type type = type_of(node);
    return {type, node.arity == 0 ? literal_bits(node, type) : call(node, type)};
  }

  [[nodiscard]] uint64_t call(const Node& node, Type type) const {
    if (node.kind == NodeKind::Query) {
      const uint32_t subject = node.args[0];
      return kQueries[node.number].answer(
          {function_, subject < rule_.root ? values_[subject] : kNone, compute(subject)});
    }
    std::array<Scalar, 3> operands{};
    for (uint32_t arg = 0; arg < node.arity; ++arg) operands[arg] = compute(node.args[arg]);
    return evaluate(node.op, type, operands, function_.float_mode);
  }

  Value build(uint32_t n) {
    if (n < rule_.root || (built_ >> n & 1) != 0) return values_[n];
    const Node& node = nodes_[n];
    if (node.computed) return builder_.constant(type_of(node), compute(n).bits);
    std::array<Value, 3> args{};
    for (uint32_t arg = 0; arg < node.arity; ++arg) args[arg] = build(node.args[arg]);
    const uint8_t flags = has(node.op, trait::kFloat) ? flags_ : 0;
    built_ |= NodeSet{1} << n;
    return values_[n] = builder_.emit({node.op, type_of(node), {args.data(), node.arity}, 0, flags});
  }

  const Rule& rule_;
  const Node* nodes_;
  Builder& builder_;
  const Function& function_;
  const Proposal& proposal_;
  UseCounts uses_;
  uint8_t flags_ = 0;
  NodeSet built_ = 0;
  std::array<Value, kMaxNodes>
      values_;  // Of the nodes that are bound; clearing the others would cost more than a match.
};

}  // namespace

Value apply(const Rule& rule, Builder& builder, const Proposal& proposal, UseCounts uses) {
  if (rule.changes != 0 && (proposal.flags & flag::kExact) != 0) return kNone;
  const Value result = Match(rule, builder, proposal, uses).run();
  // Even x * 1 has work to do where denormals must be flushed.
  const Function& function = builder.function();
  const bool must_flush =
      result != kNone && function.float_mode.flushes(proposal.type.bits) && flushes_result(proposal.op);
  return must_flush && !is_flushed(function, result) ? kNone : result;
}

}  // namespace kiln::opt::rules
