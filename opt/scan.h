// Small questions about a function that several passes ask.
#pragma once

#include <cstdint>

#include "ir/shader.h"

namespace kiln::opt {

inline bool contains(const ir::Function& function, ir::Range range, ir::Op op) {
  for (ir::Value value : range) {
    if (function.op(value) == op) return true;
  }
  return false;
}

inline bool contains(const ir::Function& function, ir::Op op) { return contains(function, function.all(), op); }

inline bool accesses_variable(ir::Op op) { return op == ir::Op::LoadVar || op == ir::Op::StoreVar; }

/// Whether the index of a load or store of a variable is only known at run time.
inline bool is_dynamic_access(const ir::Function& function, ir::Value access) {
  return !has(function.op(function.arg(access, 0)), ir::trait::kFloating);
}

/// The compares and selects that reach an element of the variable at a dynamic index, if it is in registers.
inline uint64_t cost_of_selecting(const ir::Variable& variable) {
  return uint64_t{variable.count - 1} * (1 + variable.element.components);
}

/// Roughly how many machine instructions an operation takes.
inline uint32_t size_of(ir::Op op) {
  using ir::Op;
  switch (op) {
    case Op::Vec:
    case Op::Extract:
    case Op::Phi:
    case Op::FNeg:  // These three are modifiers of other instructions.
    case Op::FAbs:
    case Op::FSat:
    case Op::Not:
    case Op::Descriptor:  // Mostly shared with other uses.
    case Op::Barycentric:
    case Op::LoadBuiltin: return 0;
    case Op::Interpolate:
    case Op::Ddx:
    case Op::Ddy: return 2;
    case Op::FSign:
    case Op::LoadConstant: return 3;
    case Op::UDiv:
    case Op::URem:
    case Op::IDiv:
    case Op::IRem: return 8;
    default: return has(op, ir::trait::kFloating) ? 0 : 1;
  }
}

}  // namespace kiln::opt
