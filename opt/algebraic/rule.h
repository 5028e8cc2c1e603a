// A rewrite rule is a line of text, which becomes a small graph while Kiln itself is being compiled:
//
//   "sum = iadd(x, A); ult(sum, x) -> ..."      A named step may be used many times, and is matched once.
//   "imul(x, A) -> shl(x, log2(A)) if is_power_of_two(A)"
//
//   x, x:32     Any value, or one of that size; x:1 is a boolean. A name that comes twice is the same value twice.
//   A, A:32     A constant. What depends only on constants is computed, in the result and in the conditions.
//   0, -1, 0.5  That integer or float, in whatever size its place has. `true` and `false` are booleans.
//   fmul!(...)  An instruction with no other use. Only the `algebraic` pass knows that, and tries such rules.
//   {a|b}       One rule for each alternative. All the braces of a line choose together.
//
// Functions are the operations of ir/opcodes.def and the queries of facts.h. Commutative operands match in any order.
// The first rule that matches wins, and its result is simplified in turn, so each rule must move downhill.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string_view>

#include "ir/builder.h"

namespace kiln::opt::rules {

/// What a float rule may change. A rule that may change anything leaves exact instructions alone.
enum Change : uint8_t {
  kRounding = 1 << 0,  // Also the result, where a step as written overflows or underflows.
  kNaN = 1 << 1,       // The result, where some step is NaN.
  kInfinity = 1 << 2,  // The result, where some step is infinite.
  kZeroSign = 1 << 3,
  kIntegerRange = 1 << 4,  // The result, where a float does not fit the integer that it is converted to.
  kSpecials = kNaN | kInfinity | kZeroSign,
};

struct RuleText {
  std::string_view text;
  uint8_t changes = 0;
};

enum class NodeKind : uint8_t { Variable, Constant, Integer, Float, Operation, Query };

// Where a node gets its type from, if not from a node of the pattern.
inline constexpr uint8_t kRootType = 253;
inline constexpr uint8_t kBoolType = 254;
inline constexpr uint8_t kWordType = 255;

struct Node {
  NodeKind kind = NodeKind::Variable;
  ir::Op op = ir::Op::Const;  // Of the value that it matches, unless that is a variable.
  uint8_t bits = 0;           // In the pattern: the size that it must have, or 0.
  uint8_t type_from = 0;      // In the result and the conditions.
  bool sole_use : 1 = false;
  bool computed : 1 = false;  // It depends on constants and queries alone.
  uint8_t arity : 2 = 0;
  std::array<uint8_t, 3> args{};
  int32_t number = 0;  // An integer, a 32-bit float's bits, or a query's index.
};

inline constexpr size_t kMaxNodes = 32;
inline constexpr size_t kMaxConditions = 3;
using NodeSet = uint32_t;

/// Its nodes come after their operands: the pattern's up to `root`, then the result's and the conditions'.
struct Rule {
  uint16_t first_node = 0;
  uint16_t line = 0;
  uint8_t root = 0;
  uint8_t result = 0;
  uint8_t changes = 0;
  uint8_t condition_count = 0;
  std::array<uint8_t, kMaxConditions> conditions{};
  std::array<NodeSet, kMaxConditions> condition_inputs{};  // The pattern's nodes that each one reads.
};

std::span<const Rule> all_rules();
const Node* nodes_of(const Rule& rule);
std::string_view text_of(const Rule& rule);

/// How often each value of the function that is being built will be used. Those beyond the end are used once.
using UseCounts = std::span<const uint8_t>;
inline bool has_one_use(UseCounts uses, ir::Value value) {
  return index(value) >= uses.size() || uses[index(value)] <= 1;
}

/// The rule's result, or kNone. The proposal must have the operation of the rule's root.
ir::Value apply(const Rule& rule, ir::Builder& builder, const ir::Proposal& proposal, UseCounts uses = {});
/// The result of the first rule that matches and needs no use counts, or kNone.
ir::Value apply_first(ir::Builder& builder, const ir::Proposal& proposal);
/// The same for the rules that need them.
ir::Value apply_first(ir::Builder& builder, const ir::Proposal& proposal, UseCounts uses);

}  // namespace kiln::opt::rules
