// The vertices of one group of the last vertex stage, which its primitives share.
#pragma once

#include <array>
#include <bit>
#include <cstdint>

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

/// Each field has an array of its own, from which a launch VGPR is filled.
class VertexSet {
 public:
  /// The primitive that closes a group adds its vertices before it is found not to fit.
  using Field = std::array<uint32_t, kMaxGroupLanes + std::tuple_size_v<PrimitiveVertices>>;

  size_t size() const { return size_; }
  const Field& ids() const { return ids_; }
  const Field& owners() const { return owners_; }
  const Field& primitive_ids() const { return primitive_ids_; }
  /// The bits of u or v.
  const Field& coordinates(unsigned axis) const { return coordinates_[axis]; }

  /// The index of the first vertex with the same ID and owner, if there is one and `shares` is set; else of a new one.
  uint32_t add(const InputVertex& vertex, bool shares) {
    size_t slot = (vertex.id + vertex.owner * 0x10001) * 0x9e3779b9u >> (32 - kSlotBits);
    for (; slots_[slot] != 0; slot = (slot + 1) % slots_.size()) {
      if (ids_[slots_[slot] - 1] == vertex.id && owners_[slots_[slot] - 1] == vertex.owner) break;
    }
    if (slots_[slot] != 0 && shares) return slots_[slot] - 1;
    const size_t index = size_++;
    ids_[index] = vertex.id;
    owners_[index] = vertex.owner;
    primitive_ids_[index] = vertex.primitive_id;
    coordinates_[0][index] = std::bit_cast<uint32_t>(vertex.point.u);
    coordinates_[1][index] = std::bit_cast<uint32_t>(vertex.point.v);
    if (slots_[slot] == 0) slots_[slot] = uint16_t(size_);
    return uint32_t(index);
  }

  /// Drops the latest vertices. Nothing more may be added before the set is cleared.
  void close_at(size_t size) { size_ = size; }
  void clear() {
    size_ = 0;
    slots_ = {};
  }

 private:
  static constexpr unsigned kSlotBits = 10;
  static_assert(1u << kSlotBits >= 2 * kMaxGroupLanes);

  size_t size_ = 0;
  Field ids_, owners_, primitive_ids_;
  std::array<Field, 2> coordinates_;
  std::array<uint16_t, 1 << kSlotBits> slots_ = {};  // A hash table of indices plus 1.
};

}  // namespace kiln::sim
