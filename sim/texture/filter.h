// Sampling for one lane, as Vulkan's chapter on image operations describes it: mip selection, wrapping, borders, depth
// compare and filtering. Like the chip, it keeps 8 fraction bits of texel coordinates and of the level of detail.
#pragma once

#include <array>
#include <optional>

#include "sim/texture/descriptors.h"
#include "sim/texture/texture_unit.h"

namespace kiln::sim {

struct SamplePoint {
  std::array<float, 3> coordinates = {};  // On a cube, 0..1 within the face.
  std::array<int32_t, 3> offset = {};
  uint32_t layer = 0;  // On a cube, the layer of its first face.
  uint32_t face = 0;
  float lod = 0;  // With the shader's bias, without the sampler's.
  float min_lod = 0;
  std::array<float, 3> long_gradient = {};  // The one of the two that `lod` comes from.
  float squared_elongation = 1;             // Its squared length in texels, over the other's.
  std::optional<float> reference;
};

Texel read_texel(const ImageView& view, const TexelPosition& at, TexelMemory& memory, unsigned lane);

class TextureFilter {
 public:
  TextureFilter(const ImageView& view, const Sampler& sampler, TexelMemory& memory, unsigned lane,
                const SamplePoint& point);

  Texel sample() const;
  /// One channel of the four texels that a linear filter would blend.
  Texel gather(unsigned channel) const;
  /// The level that sample() reads, and the level of detail before it is clamped.
  Texel query_lod() const;

 private:
  using Index = std::array<int32_t, 3>;

  /// The texels that one level contributes: from `first` on, two along each axis that has a fraction.
  struct Footprint {
    Index first = {};
    std::array<float, 3> fraction = {};
  };

  /// `along` moves the point by that part of the long gradient.
  Footprint footprint(uint32_t level, Filter filter, Filter depth_filter, float along = 0) const;
  Texel fetch(uint32_t level, const Index& index) const;
  Texel fetch_seamless(uint32_t level, const Index& index) const;
  Texel fetch_inside(const TexelPosition& at) const;
  Texel border() const;
  Texel compared(Texel texel) const;

  const ImageView& view_;
  const Sampler& sampler_;
  TexelMemory& memory_;
  unsigned lane_;
  const SamplePoint& point_;
  bool magnified_;
  float level_;
  float gathered_level_;  // A gather does not move up to the view's least level of detail.
  float unclamped_lod_;
  unsigned probes_ = 1;  // How many samples an anisotropic filter spreads along the long gradient.
};

}  // namespace kiln::sim
