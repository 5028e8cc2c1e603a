// Turns a rule's text into nodes, in a constant expression. A malformed rule stops Kiln's own build.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <string_view>

#include "opt/algebraic/facts.h"
#include "opt/algebraic/rule.h"

namespace kiln::opt::rules {

/// Not defined: the compiler's complaint about a call shows the rule.
void malformed_rule();

/// Names are compared by hash, which takes the compiler a fraction of the steps.
constexpr uint64_t hash_name(std::string_view name) {
  uint64_t hash = 0;
  for (char letter : name) hash = hash * 131 + letter;
  return hash;
}

class RuleParser {
 public:
  /// Reads the given alternative of each pair of braces.
  constexpr RuleParser(std::string_view text, int alternative) : at_(text.data()), alternative_(alternative) {
    rule.root = graph();
    expect('-');
    expect('>');
    rule.result = graph();
    assign_types(rule.result, kRootType);
    if (*at_ == '\0') return;
    if (word() != "if") malformed_rule();
    do {
      const uint8_t condition = expression();
      if (!nodes[condition].computed) malformed_rule();
      assign_types(condition, kBoolType);
      rule.condition_inputs.at(rule.condition_count) = inputs_of(condition);
      rule.conditions.at(rule.condition_count++) = condition;
    } while (accept(','));
    if (*at_ != '\0') malformed_rule();
  }

  Rule rule;
  Node nodes[kMaxNodes];
  uint8_t node_count = 0;
  int alternative_count = 1;

 private:
  struct Operation {
    uint64_t name;
    std::string_view signature;
  };
  static constexpr Operation kOperations[] = {
#define KILN_OP(name, text, signature, ...) {hash_name(text), signature},
#include "ir/opcodes.def"
  };

  constexpr bool accept(char symbol) {
    if (*at_ != symbol) return false;
    for (++at_; *at_ == ' ';) ++at_;
    return true;
  }
  constexpr void expect(char symbol) {
    if (!accept(symbol)) malformed_rule();
  }

  constexpr std::string_view word() {
    if (accept('{')) return chosen_word();
    const char* begin = at_;
    if (*at_ == '-') ++at_;
    while ((*at_ >= 'A' && *at_ <= 'z') || (*at_ >= '0' && *at_ <= '9') || *at_ == '.') ++at_;
    if (at_ == begin) malformed_rule();
    const std::string_view text(begin, at_ - begin);
    accept(' ');
    return text;
  }

  constexpr std::string_view chosen_word() {
    std::string_view chosen;
    int count = 0;
    do {
      const std::string_view text = word();
      if (count++ == alternative_) chosen = text;
    } while (accept('|'));
    expect('}');
    if (alternative_count != 1 && alternative_count != count) malformed_rule();
    alternative_count = count;
    return chosen;
  }

  /// Named steps, then an expression.
  constexpr uint8_t graph() {
    for (;;) {
      const char* start = at_;
      const std::string_view name = word();
      if (!accept('=')) {
        at_ = start;
        return expression();
      }
      names_[expression()] = hash_name(name);
      expect(';');
    }
  }

  constexpr uint8_t expression() {
    const std::string_view text = word();
    if (*at_ == '(' || *at_ == '!') return call(hash_name(text));
    if (text[0] <= '9') return add(literal(text));
    const uint64_t name = hash_name(text);
    if (name == kTrue || name == kFalse) {
      return add({.kind = NodeKind::Integer, .bits = 1, .computed = true, .number = name == kTrue ? 1 : 0});
    }
    for (uint8_t n = 0; n < node_count; ++n) {
      if (names_[n] == name) return n;
    }
    if (rule.root != 0) malformed_rule();  // Only the pattern brings in names.
    const bool constant = text[0] <= 'Z';
    names_[node_count] = name;
    return add({.kind = constant ? NodeKind::Constant : NodeKind::Variable,
                .bits = static_cast<uint8_t>(accept(':') ? literal(word()).number : 0),
                .computed = constant});
  }

  constexpr uint8_t call(uint64_t name) {
    Node node{.kind = NodeKind::Operation, .sole_use = accept('!'), .computed = rule.root != 0};
    expect('(');
    do {
      const uint8_t arg = expression();
      node.args[node.arity++] = arg;
      node.computed = node.computed && nodes[arg].computed;
    } while (accept(','));
    expect(')');
    for (const Operation& operation : kOperations) {
      if (operation.name != name) continue;
      if (operation.signature.size() != 2U + node.arity) malformed_rule();
      node.op = static_cast<ir::Op>(&operation - kOperations);
      return add(node);
    }
    while (hash_name(kQueries.at(node.number).name) != name) ++node.number;
    node.kind = NodeKind::Query;
    node.computed = true;
    return add(node);
  }

  static constexpr Node literal(std::string_view text) {
    const bool hexadecimal = text.starts_with("0x");
    int64_t digits = 0;
    int64_t divisor = 0;
    for (char digit : text.substr(hexadecimal ? 2 : text[0] == '-' ? 1 : 0)) {
      divisor = digit == '.' ? 1 : divisor * 10;
      if (digit != '.') digits = digits * (hexadecimal ? 16 : 10) + (digit >= 'a' ? digit - 'a' + 10 : digit - '0');
    }
    if (divisor == 0) {
      return {.kind = NodeKind::Integer,
              .computed = true,
              .number = static_cast<int32_t>(text[0] == '-' ? -digits : digits)};
    }
    const float number = static_cast<float>(digits) / static_cast<float>(divisor);
    return {
        .kind = NodeKind::Float, .computed = true, .number = std::bit_cast<int32_t>(text[0] == '-' ? -number : number)};
  }

  [[nodiscard]] constexpr NodeSet inputs_of(uint8_t n) const {
    if (n < rule.root) return NodeSet{1} << n;
    NodeSet inputs = 0;
    for (size_t arg = 0; arg < nodes[n].arity; ++arg) inputs |= inputs_of(nodes[n].args[arg]);
    return inputs;
  }

  /// Of a signature. A query takes its subject as it comes.
  static constexpr char letter(const Node& node, size_t position) {
    if (node.kind == NodeKind::Query)
      return kQueries[node.number].result == 'T' || position == 0 ? kQueries[node.number].result : 'S';
    return kOperations[static_cast<size_t>(node.op)].signature[position];
  }

  /// The type that a letter stands for in a node, as far as its operands tell.
  [[nodiscard]] constexpr uint8_t type_of_letter(const Node& node, char wanted, uint8_t otherwise) const {
    if (wanted == 'b' || wanted == 'w') return wanted == 'b' ? kBoolType : kWordType;
    for (size_t n = 0; n < node.arity; ++n) {
      const uint8_t type = letter(node, 2 + n) == wanted ? type_of(node.args[n], kUnknownType) : kUnknownType;
      if (type != kUnknownType) return type;
    }
    return otherwise;
  }

  /// A literal and a conversion have the type that their place asks for.
  [[nodiscard]] constexpr uint8_t type_of(uint8_t n, uint8_t asked_for) const {
    if (n < rule.root) return n;
    return nodes[n].arity == 0 ? asked_for : type_of_letter(nodes[n], letter(nodes[n], 0), asked_for);
  }

  constexpr void assign_types(uint8_t n, uint8_t asked_for) {
    if (n < rule.root) return;
    Node& node = nodes[n];
    node.type_from = type_of(n, asked_for);
    for (size_t arg = 0; arg < node.arity; ++arg) {
      const char wanted = letter(node, 2 + arg);
      assign_types(node.args[arg], wanted == 'T' ? node.type_from : type_of_letter(node, wanted, kWordType));
    }
  }

  constexpr uint8_t add(const Node& node) {
    nodes[node_count] = node;
    return node_count++;
  }

  static constexpr uint8_t kUnknownType = kRootType - 1;
  static constexpr uint64_t kTrue = hash_name("true");
  static constexpr uint64_t kFalse = hash_name("false");

  const char* at_;  // The text is a string literal, so it ends in a null.
  int alternative_;
  uint64_t names_[kMaxNodes]{};
};

}  // namespace kiln::opt::rules
