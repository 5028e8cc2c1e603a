// A store_output makes no code. Its value is kept until the shader's body has ended, and the code around the body then
// exports it or leaves it for the next stage.
#pragma once

#include <array>

#include "isa/amd/lower/walk.h"

namespace kiln::amd::lowering {

struct Outputs {
  const ir::Builder& b;
  std::array<Components, ir::slot::kCount> values{};  // Low values, by slot.

  /// `otherwise` stands for a component that was not stored, or is undefined.
  [[nodiscard]] ir::Value value_or(uint32_t slot, uint32_t component, ir::Value otherwise) const {
    const ir::Value value = values[slot][component];
    return value == ir::kNone || b.function().op(value) == ir::Op::Undef ? otherwise : value;
  }
};

inline void emit_export(Walk& walk, uint64_t fields, const Components& values) {
  walk.b.emit({LowOp::Export, ir::kVoid, values, fields});
}

}  // namespace kiln::amd::lowering
