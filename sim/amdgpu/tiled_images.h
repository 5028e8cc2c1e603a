// Tiled images, without an address library. Only shaders and attachments reach their texels, and RADV copies to and
// from them with shaders. So each lives in storage of its own, in the simulator's linear layout, and is found by its
// base address. The buffer at that address stays untouched.
#pragma once

#include <map>

#include "isa/amd/registers/chip_layout.h"
#include "sim/memory.h"
#include "sim/texture/image_layout.h"

namespace kiln::sim::amdgpu {

class TiledImages {
 public:
  explicit TiledImages(Memory& memory) : memory_(memory) {}

  /// The address of an image's storage. An image of another shape at the same base replaces it.
  uint64_t locate(uint64_t base, const ImageLayout& layout);
  /// Makes the descriptor of a tiled image describe its storage. Leaves any other as it is.
  void redirect(const reg::ChipLayout& chip, reg::ImageDescriptor& descriptor);
  /// Frees the images whose bases lie in a range.
  void forget(uint64_t begin, uint64_t end);

 private:
  struct Image {
    ImageLayout layout;
    uint64_t storage;
  };

  uint64_t most_layers(uint64_t base, const ImageLayout& layout) const;

  Memory& memory_;
  std::map<uint64_t, Image> images_;
};

}  // namespace kiln::sim::amdgpu
