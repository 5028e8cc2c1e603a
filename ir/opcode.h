#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string_view>

#include "ir/fields.h"

namespace kiln::ir {

enum class Op : uint8_t {
#define KILN_OP(name, ...) name,
#include "ir/opcodes.def"
  Count
};

namespace trait {
enum : uint16_t {
  kHigh = 1 << 0,         // Only at the High level.
  kLow = 1 << 1,          // Only at the Low level.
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
  kImage = kHigh | kMayFault | kDivergent,
};

inline constexpr auto kOfOp = std::to_array<uint16_t>({
#define KILN_OP(name, text, signature, traits, ...) traits,
#include "ir/opcodes.def"
});
}  // namespace trait

/// Whether the operation has any of the traits.
constexpr bool has(Op op, uint32_t traits) { return (trait::kOfOp[static_cast<size_t>(op)] & traits) != 0; }

struct OpInfo {
  std::string_view name;
  std::string_view signature;
  std::array<Field, 10> fields;  // Ends at the first without a name.
};

const OpInfo& info(Op op);

}  // namespace kiln::ir
