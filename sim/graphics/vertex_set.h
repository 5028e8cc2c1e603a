// The vertices of one group of the last vertex stage, which its primitives share.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "sim/graphics/stage_program.h"
#include "sim/graphics/tessellator.h"

namespace kiln::sim {

/// A vertex of the draw, or a point of a patch's domain.
struct InputVertex {
  uint32_t id;
  uint32_t owner;  // The instance, or the patch's number in its hull group.
  uint32_t primitive_id;
  DomainPoint point = {};
};

/// Holds a few more than kMaxGroupLanes at most.
class VertexSet {
 public:
  size_t size() const { return vertices_.size(); }
  const InputVertex& operator[](size_t index) const { return vertices_[index]; }

  /// The index of the first vertex with the same ID and owner, if there is one and `shares` is set; else of a new one.
  uint32_t add(const InputVertex& vertex, bool shares) {
    size_t slot = (vertex.id + vertex.owner * 0x10001) * 0x9e3779b9u >> (32 - kSlotBits);
    for (; slots_[slot] != 0; slot = (slot + 1) % slots_.size()) {
      const InputVertex& other = vertices_[slots_[slot] - 1];
      if (other.id == vertex.id && other.owner == vertex.owner) break;
    }
    if (slots_[slot] != 0 && shares) return slots_[slot] - 1;
    vertices_.push_back(vertex);
    if (slots_[slot] == 0) slots_[slot] = uint16_t(size());
    return uint32_t(size() - 1);
  }

  /// Drops the latest vertices. Nothing more may be added before the set is cleared.
  void close_at(size_t size) { vertices_.resize(size); }
  void clear() {
    vertices_.clear();
    slots_ = {};
  }

 private:
  static constexpr unsigned kSlotBits = 10;
  static_assert(1u << kSlotBits >= 2 * kMaxGroupLanes);

  std::vector<InputVertex> vertices_;
  std::array<uint16_t, 1 << kSlotBits> slots_ = {};  // A hash table of indices plus 1.
};

}  // namespace kiln::sim
