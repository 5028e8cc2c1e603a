// Where an image's texels lie in memory. The simulator knows one tiling, SW_MODE 0 (linear):
//
//   image = layers, one after another     layer = its mip levels, largest first
//   level = depth slices of rows          row   = pixels, padded to 256 bytes      pixel = its samples
//
// A compressed image has a block in place of each pixel.
//
// A descriptor holds all that this needs: the size of level 0, MAX_MIP + 1 levels (for a multisampled image, one level
// and 1 << LAST_LEVEL samples), and the address of layer 0, level 0, whichever part of the image it views.
#pragma once

#include <algorithm>
#include <cstdint>

namespace kiln::sim {

inline constexpr uint32_t kImageAlignment = 256;

/// One mip level. Offsets count from the start of a layer.
struct LevelLayout {
  uint32_t width = 0, height = 0, depth = 0;
  uint32_t row_pitch = 0;
  uint64_t slice_pitch = 0;
  uint64_t offset = 0;

  uint64_t end() const { return offset + slice_pitch * depth; }
};

struct ImageLayout {
  uint32_t texel_bytes = 4;
  uint32_t width = 1, height = 1;
  uint32_t depth = 1;  // Of a 3D image; layers do not count.
  uint32_t levels = 1;
  uint32_t samples = 1;
  uint32_t block_shift = 0;  // As in FormatInfo. `texel_bytes` is then the size of a block.

  bool operator==(const ImageLayout&) const = default;

  /// How many blocks cover so many texels along x or y.
  uint32_t blocks(uint32_t texels) const { return (texels + (1u << block_shift) - 1) >> block_shift; }

  /// One level as an image of its own, with a texel for each block.
  ImageLayout level_in_blocks(uint32_t index) const {
    const LevelLayout part = level(index);
    return {texel_bytes, blocks(part.width), blocks(part.height), part.depth, 1, samples};
  }

  LevelLayout level(uint32_t index) const {
    LevelLayout result;
    for (uint32_t i = 0; i <= index; ++i) {
      result.offset = result.end();
      result.width = std::max(width >> i, 1u);
      result.height = std::max(height >> i, 1u);
      result.depth = std::max(depth >> i, 1u);
      result.row_pitch = (blocks(result.width) * samples * texel_bytes + kImageAlignment - 1) & ~(kImageAlignment - 1);
      result.slice_pitch = uint64_t{result.row_pitch} * blocks(result.height);
    }
    return result;
  }

  uint64_t layer_pitch() const { return level(levels - 1).end(); }

  /// From the start of a layer.
  uint64_t texel_offset(const LevelLayout& level, uint32_t x, uint32_t y, uint32_t z, uint32_t sample) const {
    x >>= block_shift;
    y >>= block_shift;
    return level.offset + z * level.slice_pitch + uint64_t{y} * level.row_pitch + (x * samples + sample) * texel_bytes;
  }
};

}  // namespace kiln::sim
