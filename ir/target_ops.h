// How a target adds operations of its own to the Low level.
//
// It lists them in the form of opcodes.def, and number_op() gives each a number whose traits are the ones it asks for.
// So the builder and the analyses handle them without knowing the target. Two targets use the same numbers, and a Low
// function says whose table it is written in, which only the printer, the parser and the validator need to know.
#pragma once

#include <span>
#include <stdexcept>

#include "ir/opcode.h"

namespace kiln::ir {

struct TargetOp {
  Op op;
  OpInfo info;
};
using TargetOps = std::span<const TargetOp>;

/// The number for one row of a target's table, given the traits of all its rows. The target does not compile if no
/// number with those traits is left in trait::kTargetRuns.
constexpr Op number_op(std::span<const uint32_t> traits, size_t row) {
  size_t taken = 0;
  for (size_t earlier = 0; earlier < row; ++earlier) taken += traits[earlier] == traits[row] ? 1 : 0;
  for (size_t number = 0; number < kOpCount; ++number) {
    if (trait::kOfOp[number] == (trait::kLow | traits[row]) && taken-- == 0) return static_cast<Op>(number);
  }
  throw std::length_error("no operation number with these traits is left");
}

/// Null if the table lacks the operation.
const TargetOp* find(TargetOps ops, Op op);

/// Of a shared operation, or of one in the table.
const OpInfo& info(Op op, TargetOps ops);

}  // namespace kiln::ir
