// Where the values that pass between the stages before the rasteriser lie, in LDS or in the off-chip ring.
#pragma once

#include <array>
#include <cstdint>

#include "ir/arrayed.h"

namespace kiln::amd {

/// The components that the instructions with this operation can touch.
ir::ComponentSet accessed_components(const ir::Function& function, ir::Op op);

/// A record holds the words of a patch, if any, and then those of each vertex. Only what is read has a place.
class RecordLayout {
 public:
  RecordLayout() = default;
  /// Where one of `users` reaches a read component by a dynamic index, all slots within that reach stay as they are.
  RecordLayout(const ir::ComponentSet& read, std::initializer_list<const ir::Function*> users, uint32_t vertices);

  [[nodiscard]] const ir::ComponentSet& read() const { return read_; }
  /// In bytes, from the record's start. A vertex's component is that of the first vertex.
  [[nodiscard]] uint32_t offset(uint32_t component) const;
  /// The words that lie in the same aligned 16 bytes as the component.
  [[nodiscard]] uint32_t words_around(uint32_t component) const;
  [[nodiscard]] uint32_t vertex_bytes() const;
  [[nodiscard]] uint32_t bytes() const { return patch_bytes() + vertices_ * vertex_bytes(); }

 private:
  [[nodiscard]] uint32_t patch_bytes() const { return (counts_[1] + 3) / 4 * 16; }

  ir::ComponentSet read_;
  std::array<uint8_t, 2 * ir::kVertexComponents> words_{};
  std::array<uint32_t, 2> counts_{};  // Of a vertex's words, and of the patch's.
  uint32_t vertices_ = 0;
};

}  // namespace kiln::amd
