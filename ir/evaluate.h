// What the arithmetic operations compute: the constant folder, and the heart of the interpreter.
#pragma once

#include <array>
#include <cstdint>

#include "ir/float_mode.h"
#include "ir/opcode.h"
#include "ir/type.h"

namespace kiln::ir {

struct Scalar {
  Type type;
  uint64_t bits = 0;
};

/// The result of an operation that has trait::kAlu. It rounds to nearest, and keeps denormals where a chip may flush
/// them.
uint64_t evaluate(Op op, Type result, const std::array<Scalar, 3>& operands);
/// The same in a float mode. Negation and absolute value change only the sign, whatever the mode.
uint64_t evaluate(Op op, Type result, const std::array<Scalar, 3>& operands, FloatMode mode);

/// The value that a reduction's operation leaves its other operand unchanged with.
uint64_t identity_of(Op op, Type type);

/// A number rounded to the nearest float of the type's size, and back.
uint64_t float_to_bits(Type type, double value);
double float_from_bits(Type type, uint64_t bits);

}  // namespace kiln::ir
