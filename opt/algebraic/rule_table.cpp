// All rules as read-only data, sorted by their root's operation, with an index that finds the few that could match.
#include <algorithm>
#include <bit>

#include "opt/algebraic/rule.h"
#include "opt/algebraic/rule_parser.h"
#include "opt/algebraic/rules/bits.h"
#include "opt/algebraic/rules/comparisons.h"
#include "opt/algebraic/rules/conversions.h"
#include "opt/algebraic/rules/floats.h"
#include "opt/algebraic/rules/idioms.h"
#include "opt/algebraic/rules/integers.h"
#include "opt/algebraic/rules/selects.h"

namespace kiln::opt::rules {
namespace {

using ir::Op;

/// No rule names an operation of the target, so all of those count as one more.
constexpr size_t kOpCount = ir::kSharedOpCount + 1;

/// One topic's rules in the order of their text. Each is a constant expression of its own, since compilers limit how
/// long one may run.
struct Topic {
  static constexpr size_t kCapacity = 256;
  const RuleText* lines = nullptr;
  size_t line_count = 0;
  Rule rules[kCapacity];
  size_t rule_count = 0;
  Node nodes[kCapacity * 10];
  size_t node_count = 0;
};

constexpr Topic parse_topic(std::span<const RuleText> lines) {
  Topic topic{lines.data(), lines.size()};
  for (size_t line = 0; line < lines.size(); ++line) {
    for (int alternative = 0, count = 1; alternative < count; ++alternative) {
      const RuleParser parsed(lines[line].text, alternative);
      count = parsed.alternative_count;
      Rule& rule = topic.rules[topic.rule_count++] = parsed.rule;
      rule.first_node = topic.node_count;
      rule.line = line;
      rule.changes = lines[line].changes;
      for (size_t n = 0; n < parsed.node_count; ++n) topic.nodes[topic.node_count++] = parsed.nodes[n];
    }
  }
  return topic;
}

template <const auto& Lines>
constexpr Topic kTopic = parse_topic(Lines);

constexpr std::array kTopics{&kTopic<kIntegerRules>,   &kTopic<kBitRules>,   &kTopic<kIdiomRules>,
                             &kTopic<kSelectRules>,    &kTopic<kFloatRules>, &kTopic<kComparisonRules>,
                             &kTopic<kConversionRules>};

constexpr size_t total(size_t Topic::*count) {
  size_t sum = 0;
  for (const Topic* topic : kTopics) sum += topic->*count;
  return sum;
}

constexpr size_t kRuleCount = total(&Topic::rule_count);

/// The rules that one search tries: those of an operation that need use counts, or those that do not.
constexpr size_t group_of(Op root, bool needs_use_counts) {
  return 2 * static_cast<size_t>(root) + (needs_use_counts ? 1 : 0);
}
constexpr size_t kGroupCount = 2 * kOpCount;

constexpr size_t group_of(const Topic& topic, size_t n) {
  const Node* first = topic.nodes + topic.rules[n].first_node;
  const Node* root = first + topic.rules[n].root;
  return group_of(root->op, std::any_of(first, root, [](const Node& node) { return node.sole_use; }));
}

struct Table {
  Rule rules[kRuleCount];
  Node nodes[total(&Topic::node_count)];
  uint16_t first_rule[kGroupCount + 1]{};
};

constexpr Table merge_topics() {
  Table table;
  // A counting sort, which keeps the order within a group. Each entry starts as the end of its range.
  for (const Topic* topic : kTopics) {
    for (size_t n = 0; n < topic->rule_count; ++n) ++table.first_rule[group_of(*topic, n)];
  }
  for (size_t group = 1; group <= kGroupCount; ++group) table.first_rule[group] += table.first_rule[group - 1];
  size_t node_base = total(&Topic::node_count);
  size_t line_base = total(&Topic::line_count);
  for (auto at = kTopics.rbegin(); at != kTopics.rend(); ++at) {
    const Topic* topic = *at;
    node_base -= topic->node_count;
    line_base -= topic->line_count;
    for (size_t n = 0; n < topic->node_count; ++n) table.nodes[node_base + n] = topic->nodes[n];
    for (size_t n = topic->rule_count; n-- > 0;) {
      Rule& rule = table.rules[--table.first_rule[group_of(*topic, n)]] = topic->rules[n];
      rule.first_node += node_base;
      rule.line += line_base;
    }
  }
  return table;
}

constexpr Table kTable = merge_topics();

constexpr auto kLines = [] {
  std::array<std::string_view, total(&Topic::line_count)> lines;
  size_t count = 0;
  for (const Topic* topic : kTopics) {
    for (size_t n = 0; n < topic->line_count; ++n) lines[count++] = topic->lines[n].text;
  }
  return lines;
}();

// An operand's class is the operation that makes it, except that constants have several. Op::Const is the class of
// those of other sizes than 32 bits, which every literal might match.
constexpr std::array<uint32_t, 6> kCommonWords{0, 1, 0xffffffff, 0x3f800000, 0xbf800000, 0x80000000};
constexpr size_t kClassCount = kOpCount + kCommonWords.size() + 1;

constexpr size_t class_of_word(uint32_t word) {
  size_t position = kCommonWords.size();
  for (size_t n = 0; n < kCommonWords.size(); ++n) position = word == kCommonWords[n] ? n : position;
  return kOpCount + position;
}

size_t class_of(const ir::Inst& inst) {
  if (inst.op == Op::Const && inst.type.bits == 32) return class_of_word(inst.imm);
  return std::min(static_cast<size_t>(inst.op), ir::kSharedOpCount);
}

/// A set of operations. Some share a bit, which only makes the filter let more through.
constexpr uint64_t bit_of(Op op) { return uint64_t{1} << (static_cast<size_t>(op) % 64); }

// No operand is a marker, so the bits of two markers are free to say that a value comes twice.
constexpr uint64_t kEqualOperands = bit_of(Op::If);
constexpr uint64_t kOperandOfOperand = bit_of(Op::Else);

/// The operations two steps below the root, and below a negated operand also those three steps below.
constexpr uint64_t shape_below(const Node& root, const Node* nodes) {
  const auto times_an_operand = [&](uint8_t node) {
    return std::count(&root.args[0], &root.args[0] + root.arity, node);
  };
  uint64_t shape = 0;
  for (size_t n = 0; n < root.arity; ++n) {
    if (times_an_operand(root.args[n]) > 1) shape |= kEqualOperands;
    const Node* top = nodes + root.args[n];
    if (top->op == Op::FNeg && nodes[top->args[0]].kind == NodeKind::Operation) {
      if (times_an_operand(top->args[0]) > 0) shape |= kOperandOfOperand;
      top = nodes + top->args[0];
      shape |= bit_of(top->op);
    }
    const Node& operand = *top;
    for (size_t k = 0; k < operand.arity; ++k) {
      if (times_an_operand(operand.args[k]) > 0) shape |= kOperandOfOperand;
      if (nodes[operand.args[k]].kind != NodeKind::Variable) shape |= bit_of(nodes[operand.args[k]].op);
    }
  }
  return shape;
}

/// The same of an instruction. It is never empty.
uint64_t shape_below(const ir::Function& function, std::span<const ir::Value> args) {
  // An absent operand must not look like another that is absent.
  const ir::Value a = args[0];
  const ir::Value b = args.size() > 1 ? args[1] : ir::Value{UINT32_MAX};
  const ir::Value c = args.size() > 2 ? args[2] : ir::Value{UINT32_MAX - 1};
  uint64_t shape = bit_of(Op::Nop) | (a == b || a == c || b == c ? kEqualOperands : 0);
  const auto note = [&](ir::Value below) {
    shape |= bit_of(function.op(below)) | (below == a || below == b || below == c ? kOperandOfOperand : 0);
  };
  for (ir::Value operand : args) {
    if (function.op(operand) == Op::FNeg) {
      operand = function[operand].short_args[0];
      note(operand);
    }
    if (!has(function.op(operand), ir::trait::kAlu)) continue;
    for (ir::Value below : function[operand].short_args) note(below);
  }
  return shape;
}

/// What 64 neighbouring rules ask of an instruction's operands. The sets have a bit for each rule.
struct Filter {
  uint64_t takes[kClassCount][3]{};  // By an operand's class and its position.
  uint64_t needed_below[64]{};       // For each rule, its shape_below.

  constexpr void add(size_t position, const Rule& rule, const Node* nodes) {
    const uint64_t bit = uint64_t{1} << position;
    for (size_t n = 0; n < 3; ++n) {
      const Node operand = n < nodes[rule.root].arity ? nodes[nodes[rule.root].args[n]] : Node{};
      const bool is_literal = operand.kind == NodeKind::Integer || operand.kind == NodeKind::Float;
      if (operand.kind != NodeKind::Variable) takes[static_cast<size_t>(operand.op)][n] |= bit;
      if (is_literal) takes[class_of_word(operand.number)][n] |= bit;
      const size_t first_taken = operand.kind == NodeKind::Variable   ? 0
                                 : operand.kind == NodeKind::Constant ? kOpCount
                                                                      : kClassCount;
      for (size_t taken = first_taken; taken < kClassCount; ++taken) takes[taken][n] |= bit;
    }
    needed_below[position] = shape_below(nodes[rule.root], nodes);
  }
};

constexpr auto kFilters = [] {
  std::array<Filter, kRuleCount / 64 + 1> filters;
  for (size_t n = 0; n < kRuleCount; ++n)
    filters[n / 64].add(n % 64, kTable.rules[n], kTable.nodes + kTable.rules[n].first_node);
  return filters;
}();

/// Where a group's rules are among the filters.
struct Group {
  uint64_t in_first = 0;  // The bits of the first filter that are its own, and of the last.
  uint64_t in_last = 0;
  uint8_t first = 0;
  uint8_t last = 0;
};

constexpr auto kGroups = [] {
  std::array<Group, kGroupCount> groups{};
  for (size_t n = 0; n < kGroupCount; ++n) {
    const size_t first = kTable.first_rule[n];
    const size_t last = kTable.first_rule[n + 1] - 1;
    if (first == last + 1) continue;
    groups[n] = {~uint64_t{0} << first % 64, ~uint64_t{0} >> (63 - last % 64), static_cast<uint8_t>(first / 64),
                 static_cast<uint8_t>(last / 64)};
  }
  return groups;
}();

/// Apart from the search, which mostly finds no candidate and then needs few registers.
[[gnu::noinline]] ir::Value try_candidates(size_t filter, uint64_t candidates, ir::Builder& builder,
                                           const ir::Proposal& proposal, UseCounts uses) {
  const uint64_t missing = ~shape_below(builder.function(), proposal.args);
  for (; candidates != 0; candidates &= candidates - 1) {
    const int position = std::countr_zero(candidates);
    if ((kFilters[filter].needed_below[position] & missing) != 0) continue;
    const ir::Value result = apply(kTable.rules[64 * filter + position], builder, proposal, uses);
    if (result != ir::kNone) return result;
  }
  return ir::kNone;
}

[[gnu::always_inline]] inline ir::Value search(const Group& group, ir::Builder& builder, const ir::Proposal& proposal,
                                               UseCounts uses) {
  if (group.in_first == 0) return ir::kNone;
  const ir::Function& function = builder.function();
  const size_t count = proposal.args.size();
  const size_t a = class_of(function[proposal.args[0]]);
  const size_t b = count > 1 ? class_of(function[proposal.args[1]]) : 0;
  const size_t c = count > 2 ? class_of(function[proposal.args[2]]) : 0;
  uint64_t own = group.in_first;
  for (size_t n = group.first;; ++n, own = ~uint64_t{0}) {
    const Filter& filter = kFilters[n];
    uint64_t candidates = filter.takes[a][0] & filter.takes[b][1];
    if (has(proposal.op, ir::trait::kCommutative)) candidates |= filter.takes[b][0] & filter.takes[a][1];
    candidates &= filter.takes[c][2] & own & (n == group.last ? group.in_last : own);
    const ir::Value result = candidates == 0 ? ir::kNone : try_candidates(n, candidates, builder, proposal, uses);
    if (result != ir::kNone || n == group.last) return result;
  }
}

}  // namespace

std::span<const Rule> all_rules() { return kTable.rules; }
const Node* nodes_of(const Rule& rule) { return kTable.nodes + rule.first_node; }
std::string_view text_of(const Rule& rule) { return kLines[rule.line]; }

ir::Value apply_first(ir::Builder& builder, const ir::Proposal& proposal) {
  return search(kGroups[group_of(proposal.op, false)], builder, proposal, {});
}

ir::Value apply_first(ir::Builder& builder, const ir::Proposal& proposal, UseCounts uses) {
  return search(kGroups[group_of(proposal.op, true)], builder, proposal, uses);
}

}  // namespace kiln::opt::rules
