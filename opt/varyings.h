// What the steps of `link-varyings` know about the components between a fragment shader and the stage before it.
#pragma once

#include <algorithm>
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

/// By slot and component. A loop over them ends with the last that has been named, which is mostly one of the first.
class Varyings {
 public:
  Varying& name(uint32_t position) {
    count_ = std::max(count_, position + 1);
    return items_[position];
  }
  const Varying& operator[](uint32_t position) const { return items_[position]; }
  [[nodiscard]] uint32_t size() const { return count_; }
  Varying* begin() { return items_.data(); }
  Varying* end() { return items_.data() + count_; }
  [[nodiscard]] const Varying* begin() const { return items_.data(); }
  [[nodiscard]] const Varying* end() const { return items_.data() + count_; }

 private:
  std::array<Varying, kComponentCount> items_;
  uint32_t count_ = 0;
};

inline uint32_t position_of(const ir::Inst& inst) {
  return inst.get(ir::field::kSlot) * 4 + inst.get(ir::field::kComponent);
}

/// Lets the consumer compute the texture coordinates that lie at a fixed distance from another. `uniform` marks the
/// producer's values that are the same for the whole draw. If this returns true, the varyings are out of date.
bool derive_taps(const Varyings& varyings, ir::Function& producer, const ir::PerValue<uint8_t>& uniform,
                 ir::Function& consumer, ir::Workspace& workspace);

}  // namespace kiln::opt
