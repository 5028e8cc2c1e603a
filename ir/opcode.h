// The numbers of the operations, and what can be asked about each.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string_view>

#include "ir/fields.h"

namespace kiln::ir {

// The numbers that are kept for a target have names only so that they may be the labels of a switch.
#define KILN_EIGHT(name) name##0, name##1, name##2, name##3, name##4, name##5, name##6, name##7

enum class Op : uint8_t {
#define KILN_OP(name, ...) name,
#include "ir/opcodes.def"
  KILN_EIGHT(Target0),
  KILN_EIGHT(Target1),
  KILN_EIGHT(Target2),
  KILN_EIGHT(Target3),
  KILN_EIGHT(Target4),
  KILN_EIGHT(Target5),
  KILN_EIGHT(Target6),
  KILN_EIGHT(Target7),
  Count
};

#undef KILN_EIGHT

inline constexpr size_t kOpCount = static_cast<size_t>(Op::Count);
/// Those of opcodes.def.
inline constexpr size_t kSharedOpCount = kOpNames.size();

namespace trait {
enum : uint32_t {
  kHigh = 1 << 0,         // Only at the High level.
  kLow = 1 << 1,          // Only at the Low level. These are the operations that a target brings.
  kPure = 1 << 2,         // The result depends on the operands and the lane alone, so equal instructions are merged.
  kLoad = 1 << 3,         // Reads memory; as good as pure when flagged read-only.
  kEffect = 1 << 4,       // Needed even if its result is not.
  kMayFault = 1 << 5,     // Must not run where the source would not have run it.
  kControl = 1 << 6,      // A marker or a jump.
  kFloating = 1 << 7,     // Belongs to no construct.
  kAlu = 1 << 8,          // Has a meaning in the table.
  kCommutative = 1 << 9,  // In its first two operands.
  kFloat = 1 << 10,       // The first operand is a float.
  kSlow = 1 << 11,        // Transcendental: approximate, and slower than other arithmetic.
  kDivergent = 1 << 12,   // May differ between lanes whatever its operands are.
  kUniform = 1 << 13,     // Is the same in all lanes whatever its operands are.
  kCompare = 1 << 14,     // Compares two numbers.
  kImage = kHigh | kMayFault | kDivergent,

  // A load, a store or an atomic, by the memory that it is in.
  kBufferAccess = 1 << 15,
  kSharedAccess = 1 << 16,
  kGlobalAccess = 1 << 17,
  kWritesMemory = 1 << 18,  // Memory that outlives the wave, which a helper lane must not write.

  // The operations of a subgroup, whose results depend on which lanes are active.
  kPollsLanes = 1 << 19,     // Tells in which lanes a condition holds.
  kMovesLanes = 1 << 20,     // Gives another lane's value as it is.
  kCombinesLanes = 1 << 21,  // A reduction or a scan.
  kReadsOneLane = 1 << 22,   // It names the lane that it reads, so the others do not matter.
  kCrossLane = kPollsLanes | kMovesLanes | kCombinesLanes,
};

/// A run of the numbers that are kept for a target. Their traits are the same for every target, so a question about
/// any operation is one look into one constant table. A target that needs other traits adds a run.
struct TargetRun {
  uint32_t traits;
  size_t length;
};
inline constexpr auto kTargetRuns = std::to_array<TargetRun>({
    {kPure, 8},
    {kPure | kDivergent, 12},
    {kPure | kMayFault, 4},
    {kPure | kMayFault | kDivergent, 4},
    {kLoad | kDivergent, 4},
    {kLoad | kMayFault | kDivergent, 8},
    {kEffect, 16},
    {kEffect | kDivergent, 8},
});

inline constexpr auto kOfOp = [] {
  std::array<uint32_t, kOpCount> of_op{
#define KILN_OP(name, text, signature, traits, ...) traits,
#include "ir/opcodes.def"
  };
  size_t number = kSharedOpCount;
  for (const TargetRun& run : kTargetRuns) {
    for (size_t n = 0; n < run.length; ++n) of_op.at(number++) = kLow | run.traits;
  }
  return of_op;
}();
}  // namespace trait

constexpr uint32_t traits_of(Op op) { return trait::kOfOp[static_cast<size_t>(op)]; }
/// Whether the operation has any of the traits.
constexpr bool has(Op op, uint32_t traits) { return (traits_of(op) & traits) != 0; }

/// Whether the operation takes numbers from other lanes of its subgroup.
constexpr bool exchanges_values(Op op) { return has(op, trait::kMovesLanes | trait::kCombinesLanes); }

/// How an operation is written and what it takes.
struct OpInfo {
  std::string_view name;
  std::string_view signature;
  std::array<Field, 10> fields;  // Ends at the first without a name.
};

/// Knows the shared operations. For a target's it has only a stand-in, so ask Function::info where those can occur.
const OpInfo& info(Op op);

}  // namespace kiln::ir
