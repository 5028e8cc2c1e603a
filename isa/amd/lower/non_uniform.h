// Descriptors live in SGPRs, so an instruction can use only one for all its lanes. Where the source lets lanes name
// different ones, the access goes into a loop, each trip of which serves the lanes that agree with one of them:
//
//   loop { first = read_first i; if i == first { x = load_buffer (descriptor first), ...; break } }
#pragma once

#include <functional>

#include "isa/amd/lower/walk.h"

namespace kiln::amd::lowering {

/// Whether the High value is a descriptor whose index may differ between lanes.
inline bool is_varying_descriptor(const ir::Function& function, ir::Value value) {
  return function.op(value) == ir::Op::Descriptor && function[value].is(ir::flag::kNonUniform) &&
         !function.is_constant(function.arg(value, 0));
}

/// Whether the High instruction needs such a loop. Only the first two operands of any can be descriptors.
inline bool has_varying_descriptor(const ir::Function& function, ir::Value user) {
  const std::span<const ir::Value> args = function.args(user);
  return (!args.empty() && is_varying_descriptor(function, args[0])) ||
         (args.size() > 1 && is_varying_descriptor(function, args[1]));
}

/// Builds the loop around what `lower` makes of the instruction, and returns each lane's own result.
ir::Value for_each_descriptor(Walk& walk, ir::Value value, const std::function<ir::Value()>& lower);

}  // namespace kiln::amd::lowering
