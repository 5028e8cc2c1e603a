// Matches one rule and builds its result.
//
// The pattern's operations are visited from the root down, each once. Visiting one binds its operands, or compares them
// with what they are bound to already. If anything further down fails, the conditions included, a commutative operation
// tries its other order.
#include <bit>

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
    return build(rule_.result, proposal_.type);
  }

 private:
  using NodeSet = uint32_t;
  static_assert(kMaxNodes <= 32);

  bool bind(uint32_t n, Value value, NodeSet& bound) {
    if ((bound >> n & 1) != 0) return values_[n] == value;
    bound |= NodeSet{1} << n;
    values_[n] = value;
    const Node& node = nodes_[n];
    const Inst& inst = function_[value];
    if (node.kind == NodeKind::Operation) {
      return inst.op == node.op && !(rule_.changes != 0 && inst.is(flag::kExact)) &&
             !(node.sole_use && index(value) < uses_.size() && uses_[index(value)] > 1);
    }
    if (node.bits != 0 && node.bits != inst.type.bits) return false;
    if (node.kind == NodeKind::Variable) return true;
    return inst.op == Op::Const && (node.kind == NodeKind::Constant || inst.imm == literal_bits(node, inst.type));
  }

  bool match_operands(uint32_t n, const Value* args, NodeSet bound_before) {
    const Node& node = nodes_[n];
    const uint32_t orders = has(node.op, trait::kCommutative) ? 2 : 1;
    for (uint32_t swap = 0; swap < orders; ++swap) {
      NodeSet bound = bound_before;
      if (bind(node.args[0], args[swap], bound) && (node.arity < 2 || bind(node.args[1], args[1 - swap], bound)) &&
          (node.arity < 3 || bind(node.args[2], args[2], bound)) && match_below(n, bound)) {
        return true;
      }
    }
    return false;
  }

  bool match_below(uint32_t n, NodeSet bound) {
    while (n-- > 0) {
      if (nodes_[n].kind == NodeKind::Operation) return match_operands(n, function_.args(values_[n]).data(), bound);
    }
    for (uint32_t condition = 0; condition < rule_.condition_count; ++condition) {
      if (compute(rule_.conditions[condition], kBool).bits == 0) return false;
    }
    return true;
  }

  [[nodiscard]] static char letter(const Node& node, size_t position) {
    return node.kind == NodeKind::Query ? kQueries[node.number].result : info(node.op).signature[position];
  }

  /// The type of the first operand with that letter whose type does not depend on its place, or kVoid.
  [[nodiscard]] Type type_of_operands(const Node& node, char wanted) const {
    for (uint32_t n = 0; n < node.arity; ++n) {
      const Type type = letter(node, 2 + n) == wanted ? own_type(node.args[n]) : kVoid;
      if (type != kVoid) return type;
    }
    return kVoid;
  }

  /// kVoid for a literal or a conversion, which take the type that their place asks for.
  [[nodiscard]] Type own_type(uint32_t n) const {
    const Node& node = nodes_[n];
    if (n < rule_.root) return function_.type(values_[n]);
    if (node.arity == 0) return kVoid;
    const char result = letter(node, 0);
    return result == 'b' ? kBool : result == 'w' ? k32 : type_of_operands(node, 'T');
  }

  [[nodiscard]] Type type_of(uint32_t n, Type asked_for) const {
    const Type type = own_type(n);
    return type == kVoid ? asked_for : type;
  }

  [[nodiscard]] Type operand_type(const Node& node, Type result, uint32_t n) const {
    const char wanted = letter(node, 2 + n);
    const Type type = wanted == 'T'   ? result
                      : wanted == 'b' ? kBool
                      : wanted == 'S' ? type_of_operands(node, 'S')
                                      : k32;
    return type == kVoid ? k32 : type;
  }

  [[nodiscard]] Scalar compute(uint32_t n, Type asked_for) const {
    const Node& node = nodes_[n];
    const Type type = type_of(n, asked_for);
    if (n < rule_.root) return {type, function_[values_[n]].imm};
    if (node.arity == 0) return {type, literal_bits(node, type)};
    if (node.kind == NodeKind::Query) {
      const uint32_t subject = node.args[0];
      return {type, kQueries[node.number].answer(
                        {function_, subject < rule_.root ? values_[subject] : kNone, compute(subject, k32)})};
    }
    std::array<Scalar, 3> operands{};
    for (uint32_t arg = 0; arg < node.arity; ++arg)
      operands[arg] = compute(node.args[arg], operand_type(node, type, arg));
    return {type, evaluate(node.op, type, operands)};
  }

  Value build(uint32_t n, Type asked_for) {
    const Node& node = nodes_[n];
    if (n < rule_.root) return values_[n];
    const Type type = type_of(n, asked_for);
    if (node.computed) return builder_.constant(type, compute(n, type).bits);
    std::array<Value, 3> args{};
    for (uint32_t arg = 0; arg < node.arity; ++arg) args[arg] = build(node.args[arg], operand_type(node, type, arg));
    return builder_.emit(
        {node.op, type, {args.data(), node.arity}, 0, has(node.op, trait::kFloat) ? flags_ : uint8_t{0}});
  }

  const Rule& rule_;
  const Node* nodes_;
  Builder& builder_;
  const Function& function_;
  const Proposal& proposal_;
  UseCounts uses_;
  uint8_t flags_ = 0;
  std::array<Value, kMaxNodes>
      values_;  // Of the nodes that are bound; clearing the others would cost more than a match.
};

}  // namespace

Value apply(const Rule& rule, Builder& builder, const Proposal& proposal, UseCounts uses) {
  if (rule.changes != 0 && (proposal.flags & flag::kExact) != 0) return kNone;
  return Match(rule, builder, proposal, uses).run();
}

}  // namespace kiln::opt::rules
