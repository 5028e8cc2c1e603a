// All rules as read-only data, sorted by their root's operation, with an index that finds the few that could match.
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

constexpr size_t kOpCount = static_cast<size_t>(Op::Count);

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

struct Table {
  Rule rules[kRuleCount];
  Node nodes[total(&Topic::node_count)];
  uint16_t first_rule[kOpCount + 1]{};
};

constexpr Table merge_topics() {
  Table table;
  const auto root_of = [](const Topic* topic, size_t n) {
    return static_cast<size_t>(topic->nodes[topic->rules[n].first_node + topic->rules[n].root].op);
  };
  // A counting sort, which keeps the order within an operation. Each entry starts as the end of its range.
  for (const Topic* topic : kTopics) {
    for (size_t n = 0; n < topic->rule_count; ++n) ++table.first_rule[root_of(topic, n)];
  }
  for (size_t op = 1; op <= kOpCount; ++op) table.first_rule[op] += table.first_rule[op - 1];
  size_t node_base = total(&Topic::node_count);
  size_t line_base = total(&Topic::line_count);
  for (auto at = kTopics.rbegin(); at != kTopics.rend(); ++at) {
    const Topic* topic = *at;
    node_base -= topic->node_count;
    line_base -= topic->line_count;
    for (size_t n = 0; n < topic->node_count; ++n) table.nodes[node_base + n] = topic->nodes[n];
    for (size_t n = topic->rule_count; n-- > 0;) {
      Rule& rule = table.rules[--table.first_rule[root_of(topic, n)]] = topic->rules[n];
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

/// Sets of 64 neighbouring rules, a bit for each.
struct Filter {
  uint64_t needs_use_counts = 0;
  uint64_t takes_anything[3]{};   // By operand.
  uint64_t takes[3][kOpCount]{};  // By operand, and by the operation that makes it.

  [[nodiscard]] uint64_t accepting(size_t n, Op op) const {
    return takes_anything[n] | takes[n][static_cast<size_t>(op)];
  }
};

constexpr auto kFilters = [] {
  std::array<Filter, kRuleCount / 64 + 1> filters;
  for (size_t number = 0; number < kRuleCount; ++number) {
    const Rule& rule = kTable.rules[number];
    const Node* nodes = kTable.nodes + rule.first_node;
    Filter& filter = filters[number / 64];
    const uint64_t bit = uint64_t{1} << (number % 64);
    for (size_t n = 0; n < rule.root; ++n) filter.needs_use_counts |= nodes[n].sole_use ? bit : 0;
    for (size_t n = 0; n < 3; ++n) {
      const Node& operand = nodes[nodes[rule.root].args[n]];
      if (n >= nodes[rule.root].arity || operand.kind == NodeKind::Variable) {
        filter.takes_anything[n] |= bit;
      } else {
        filter.takes[n][static_cast<size_t>(operand.kind == NodeKind::Operation ? operand.op : Op::Const)] |= bit;
      }
    }
  }
  return filters;
}();

template <bool WithUseCounts>
ir::Value search(ir::Builder& builder, const ir::Proposal& proposal, UseCounts uses) {
  const size_t first = kTable.first_rule[static_cast<size_t>(proposal.op)];
  const size_t last = kTable.first_rule[static_cast<size_t>(proposal.op) + 1];
  std::array<Op, 3> ops{};
  for (size_t n = 0; n < proposal.args.size(); ++n) ops[n] = builder.function().op(proposal.args[n]);
  for (size_t base = first / 64 * 64; base < last; base += 64) {
    const Filter& filter = kFilters[base / 64];
    uint64_t candidates = filter.accepting(0, ops[0]) & filter.accepting(1, ops[1]);
    if (has(proposal.op, ir::trait::kCommutative))
      candidates |= filter.accepting(0, ops[1]) & filter.accepting(1, ops[0]);
    candidates &= filter.accepting(2, ops[2]) & (WithUseCounts ? filter.needs_use_counts : ~filter.needs_use_counts);
    if (base < first) candidates &= ~uint64_t{0} << (first - base);
    if (last - base < 64) candidates &= ~(~uint64_t{0} << (last - base));
    for (; candidates != 0; candidates &= candidates - 1) {
      const ir::Value result = apply(kTable.rules[base + std::countr_zero(candidates)], builder, proposal, uses);
      if (result != ir::kNone) return result;
    }
  }
  return ir::kNone;
}

}  // namespace

std::span<const Rule> all_rules() { return kTable.rules; }
const Node* nodes_of(const Rule& rule) { return kTable.nodes + rule.first_node; }
std::string_view text_of(const Rule& rule) { return kLines[rule.line]; }

ir::Value apply_first(ir::Builder& builder, const ir::Proposal& proposal) {
  return search<false>(builder, proposal, {});
}

ir::Value apply_first(ir::Builder& builder, const ir::Proposal& proposal, UseCounts uses) {
  return search<true>(builder, proposal, uses);
}

}  // namespace kiln::opt::rules
