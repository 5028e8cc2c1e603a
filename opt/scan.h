// Small questions about a function that several passes ask.
#pragma once

#include <cstdint>
#include <vector>

#include "ir/shader.h"
#include "opt/passes.h"

namespace kiln::opt {

inline bool contains(const ir::Function& function, ir::Range range, ir::Op op) {
  for (ir::Value value : range) {
    if (function.op(value) == op) return true;
  }
  return false;
}

inline bool contains(const ir::Function& function, ir::Op op) {
  return function.may_have(op) && contains(function, function.all(), op);
}

/// The instructions with these operations, in order. The search has no branch that could be mispredicted.
inline std::vector<ir::Value> find_all(const ir::Function& function, const ir::OpSet& ops) {
  std::vector<ir::Value> found(function.size());
  size_t count = 0;
  for (ir::Value value : function.all()) {
    found[count] = value;
    count += ops.has(function.op(value)) ? 1 : 0;
  }
  found.resize(count);
  return found;
}

/// For a pass that keeps a simplified function so. The rules are then tried only near what it changes, and no later
/// pass has to try them everywhere.
inline ir::Simplifier simplifier_of(const ir::Function& function) { return function.simplified ? simplify : nullptr; }

inline constexpr ir::OpSet kVariableAccesses{ir::Op::LoadVar, ir::Op::StoreVar};
inline bool accesses_variable(ir::Op op) { return op == ir::Op::LoadVar || op == ir::Op::StoreVar; }

/// Whether the index of a load or store of a variable is only known at run time.
inline bool is_dynamic_access(const ir::Function& function, ir::Value access) {
  return !has(function.op(function.arg(access, 0)), ir::trait::kFloating);
}

/// The compares and selects that reach an element of the variable at a dynamic index, if it is in registers.
inline uint64_t cost_of_selecting(const ir::Variable& variable) {
  return uint64_t{variable.count - 1} * (1 + variable.element.components);
}

}  // namespace kiln::opt
