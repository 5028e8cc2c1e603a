// All rules as read-only data, sorted by their root's operation, with an index that finds the few that could match.
#include <algorithm>
#include <bit>
#include <utility>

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

using ir::kOpCount;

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
  return inst.op == Op::Const && inst.type.bits == 32 ? class_of_word(inst.imm) : static_cast<size_t>(inst.op);
}

// A shape is a set of bits that tells what lies below a root's operands. A rule can only match an instruction that has
// all of its bits.
constexpr uint64_t kEqualOperands = 1 << 0;
constexpr uint64_t kOperandOfOperand = 1 << 1;  // One operand is made of another.
constexpr uint64_t kSquareOperand = 1 << 2;     // An operand's own first two are equal.
/// With the three above and the bits of these operations, one look into a table rules out most candidates.
constexpr std::array kTellingOps{Op::Const, Op::Select, Op::FNeg};
constexpr size_t kTellingBits = 3 + kTellingOps.size();
constexpr uint64_t kTellingMask = (1 << kTellingBits) - 1;

/// The other operations share bits, which only makes the filter let more through.
constexpr auto kBitOfOp = [] {
  std::array<uint64_t, kOpCount> bits{};
  for (size_t op = 0; op < kOpCount; ++op) bits[op] = uint64_t{1} << (kTellingBits + op % (64 - kTellingBits));
  for (size_t n = 0; n < kTellingOps.size(); ++n) bits[static_cast<size_t>(kTellingOps[n])] = kSquareOperand << (n + 1);
  return bits;
}();

constexpr uint64_t bit_of(Op op) { return kBitOfOp[static_cast<size_t>(op)]; }

/// It has the operations two steps below the root, and below a negated operand also those three steps below.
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
    if (operand.arity > 1 && operand.args[0] == operand.args[1]) shape |= kSquareOperand;
    for (size_t k = 0; k < operand.arity; ++k) {
      if (times_an_operand(operand.args[k]) > 0) shape |= kOperandOfOperand;
      if (nodes[operand.args[k]].kind != NodeKind::Variable) shape |= bit_of(nodes[operand.args[k]].op);
    }
  }
  return shape;
}

/// The same for one operand of an instruction. `is_sibling` tells whether a value is another of its operands.
[[gnu::always_inline]] inline uint64_t shape_below(const ir::Function& function, ir::Value operand, auto is_sibling) {
  uint64_t shape = 0;
  bool has_sibling = false;
  const auto note = [&](ir::Value below) {
    shape |= bit_of(function.op(below));
    has_sibling |= is_sibling(below);
  };
  const ir::Inst* inst = &function[operand];
  if (inst->op == Op::FNeg) {
    note(inst->short_args[0]);
    inst = &function[inst->short_args[0]];
  }
  if (has(inst->op, ir::trait::kAlu)) {
    const auto [first, second, third] = inst->short_args;
    note(first);
    note(second);
    if (third != ir::kNone) note(third);
    shape |= first == second ? kSquareOperand : 0;
  }
  return shape | (has_sibling ? kOperandOfOperand : 0);
}

/// What up to 64 rules ask of an instruction. The sets have a bit for each rule.
struct Filter {
  uint64_t takes[3][kClassCount]{};      // By an operand's position and its class.
  uint64_t allowed[kTellingMask + 1]{};  // By the telling bits of a shape.
  uint64_t needed_below[64]{};           // For each rule, its shape.
  uint16_t rules[64]{};

  constexpr void add(size_t position, size_t number) {
    const Rule& rule = kTable.rules[number];
    const Node* nodes = kTable.nodes + rule.first_node;
    const uint64_t bit = uint64_t{1} << position;
    for (size_t n = 0; n < 3; ++n) {
      const Node operand = n < nodes[rule.root].arity ? nodes[nodes[rule.root].args[n]] : Node{};
      const bool is_literal = operand.kind == NodeKind::Integer || operand.kind == NodeKind::Float;
      if (operand.kind != NodeKind::Variable) takes[n][static_cast<size_t>(operand.op)] |= bit;
      if (is_literal) takes[n][class_of_word(operand.number)] |= bit;
      const size_t first_taken = operand.kind == NodeKind::Variable   ? 0
                                 : operand.kind == NodeKind::Constant ? kOpCount
                                                                      : kClassCount;
      for (size_t taken = first_taken; taken < kClassCount; ++taken) takes[n][taken] |= bit;
    }
    const uint64_t shape = needed_below[position] = shape_below(nodes[rule.root], nodes);
    for (size_t telling = 0; telling <= kTellingMask; ++telling) {
      if ((shape & kTellingMask & ~telling) == 0) allowed[telling] |= bit;
    }
    rules[position] = number;
  }

  /// Those of the `wanted` rules that may match, by the operands and then by what lies below them.
  [[nodiscard, gnu::always_inline]] uint64_t select(uint64_t wanted, const ir::Function& function,
                                                    const ir::Proposal& proposal) const {
    const bool has_third = proposal.args.size() > 2;
    const ir::Value a = proposal.args[0];
    const ir::Value b = proposal.args.size() > 1 ? proposal.args[1] : ir::kNone;
    const size_t class_of_a = class_of(function[a]);
    const size_t class_of_b = class_of(function[b]);
    const uint64_t may_swap = has(proposal.op, ir::trait::kCommutative) ? ~uint64_t{0} : 0;
    wanted &= (takes[0][class_of_a] & takes[1][class_of_b]) | (takes[0][class_of_b] & takes[1][class_of_a] & may_swap);
    uint64_t shape = 0;
    if (has_third) {
      const ir::Value c = proposal.args[2];
      wanted &= takes[2][class_of(function[c])];
      const auto is_sibling = [&](ir::Value below) { return below == a || below == b || below == c; };
      for (ir::Value operand : proposal.args) shape |= shape_below(function, operand, is_sibling);
      if (a == b || a == c || b == c) shape |= kEqualOperands;
    } else {
      if (a == b) shape = kEqualOperands;
      if ((wanted & allowed[shape | (kTellingMask & ~kEqualOperands)]) == 0) return 0;
      shape |= shape_below(function, a, [b](ir::Value below) { return below == b; });
      shape |= shape_below(function, b, [a](ir::Value below) { return below == a; });
    }
    wanted &= allowed[shape & kTellingMask];
    for (uint64_t rest = wanted; rest != 0; rest &= rest - 1) {
      const int position = std::countr_zero(rest);
      wanted &= ~(uint64_t{(needed_below[position] & ~shape) != 0} << position);
    }
    return wanted;
  }
};

/// The place of each group's first rule among those of all filters. One that fits into a single filter gets one.
constexpr auto kPlaces = [] {
  std::array<size_t, kGroupCount + 1> places{};
  size_t place = 0;
  for (size_t group = 0; group < kGroupCount; ++group) {
    const size_t count = kTable.first_rule[group + 1] - kTable.first_rule[group];
    if (place % 64 + count > 64) place = (place + 63) / 64 * 64;
    places[group] = place;
    place += count;
  }
  places.back() = place;
  return places;
}();

constexpr Filter make_filter(size_t number) {
  Filter filter;
  for (size_t group = 0; group < kGroupCount; ++group) {
    for (size_t rule = kTable.first_rule[group]; rule < kTable.first_rule[group + 1]; ++rule) {
      const size_t place = kPlaces[group] + rule - kTable.first_rule[group];
      if (place / 64 == number) filter.add(place % 64, rule);
    }
  }
  return filter;
}

/// Each is a constant expression of its own, as the topics are.
template <size_t kNumber>
constexpr Filter kFilter = make_filter(kNumber);

constexpr auto kFilters = []<size_t... kNumbers>(std::index_sequence<kNumbers...>) {
  return std::array{kFilter<kNumbers>...};
}
(std::make_index_sequence<kPlaces.back() / 64 + 1>());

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
    const size_t count = kTable.first_rule[n + 1] - kTable.first_rule[n];
    if (count == 0) continue;
    const size_t first = kPlaces[n];
    const size_t last = first + count - 1;
    const uint64_t in_last = ~uint64_t{0} >> (63 - last % 64) & ~uint64_t{0} << first % 64;
    groups[n] = {count > 64 ? ~uint64_t{0} : in_last, in_last, static_cast<uint8_t>(first / 64),
                 static_cast<uint8_t>(last / 64)};
  }
  return groups;
}();

[[gnu::noinline]] ir::Value try_candidates(const Group& group, uint64_t candidates, ir::Builder& builder,
                                           const ir::Proposal& proposal, UseCounts uses) {
  for (size_t n = group.first;;) {
    for (; candidates != 0; candidates &= candidates - 1) {
      const Rule& rule = kTable.rules[kFilters[n].rules[std::countr_zero(candidates)]];
      if (const ir::Value result = apply(rule, builder, proposal, uses); result != ir::kNone) return result;
    }
    if (n++ == group.last) return ir::kNone;
    candidates = kFilters[n].select(n == group.last ? group.in_last : ~uint64_t{0}, builder.function(), proposal);
  }
}

/// It mostly finds no candidate, and then needs few registers.
[[gnu::always_inline]] inline ir::Value search(const Group& group, ir::Builder& builder, const ir::Proposal& proposal,
                                               UseCounts uses) {
  if (group.in_first == 0) return ir::kNone;
  const uint64_t candidates = kFilters[group.first].select(group.in_first, builder.function(), proposal);
  if (candidates == 0 && group.first == group.last) return ir::kNone;
  return try_candidates(group, candidates, builder, proposal, uses);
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
