// Sums, differences and products of 64 bits on the scalar unit. By now they are spelled in words, and the upper word
// takes three to five instructions:
//
//   low = x0 + y0;  high = x1 + y1 + (low < y0 ? 1 : 0)     =>     high = the upper word of s_add_nc_u64 x, y
//
// The lower word keeps its own instruction, since it may be wanted earlier or elsewhere.
#pragma once

#include <array>
#include <optional>

#include "isa/amd/select/plan.h"

namespace kiln::amd {

struct WideOperation {
  Opcode opcode;
  std::array<ir::Value, 4> words;  // Those of x and then those of y, the lower first.
};

std::optional<WideOperation> match_wide_operation(const Plan& plan, ir::Value high);

/// The operation of which the value is the upper word, if the chip has it.
inline std::optional<WideOperation> wide_operation(const Plan& plan, ir::Value high) {
  return plan.chip->has(Opcode::s_add_nc_u64) ? match_wide_operation(plan, high) : std::nullopt;
}

}  // namespace kiln::amd
