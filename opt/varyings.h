// What the steps of `link-varyings` know about the components between a fragment shader and the stage before it.
#pragma once

#include <array>

#include "ir/rebuilder.h"
#include "ir/shader.h"

namespace kiln::opt {

inline constexpr uint32_t kComponentCount = ir::slot::kLocationCount * 4;

struct Varying {
  ir::Value store = ir::kNone;  // The last one.
  ir::Value value = ir::kNone;  // Of a geometry shader, unless it is always the same constant: one of its stores.
  bool exact = false;
  bool interpolated = false;  // How the consumer reads it, if it does.
  bool flat = false;
  uint32_t position = kComponentCount;  // Its new slot and component, if it travels.
};
/// By slot and component.
using Varyings = std::array<Varying, kComponentCount>;

inline uint32_t position_of(const ir::Inst& inst) {
  return inst.get(ir::field::kSlot) * 4 + inst.get(ir::field::kComponent);
}

/// Lets the consumer compute the texture coordinates that lie at a fixed distance from another. `uniform` marks the
/// producer's values that are the same for the whole draw. If this returns true, the varyings are out of date.
bool derive_taps(const Varyings& varyings, ir::Function& producer, const ir::PerValue<uint8_t>& uniform,
                 ir::Function& consumer, ir::Workspace& workspace);

}  // namespace kiln::opt
