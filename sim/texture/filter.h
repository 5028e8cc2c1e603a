// Sampling, as Vulkan's chapter on image operations describes it: mip selection, wrapping, borders, depth compare and
// filtering. Like the chip, it keeps 8 fraction bits of texel coordinates and of the level of detail. It works on all
// lanes of a wave side by side: one level at a time, and within that one corner of the footprint at a time.
#pragma once

#include <array>

#include "sim/texture/texels.h"

namespace kiln::sim {

struct SamplePoints {
  std::array<Lanes<float>, 3> coordinates;  // On a cube, 0..1 within the face.
  LaneValues offsets;                       // A byte for each axis, with six bits and a sign.
  LaneValues layer;                         // On a cube, the layer of its first face.
  LaneValues face;
  Lanes<float> lod;  // With the shader's bias, without the sampler's.
  Lanes<float> min_lod;
  std::array<Lanes<float>, 3> long_gradient;  // The one that `lod` comes from, if elongated.
  Lanes<float> squared_elongation;            // Its squared length in texels, over the other's.
  Lanes<float> reference;
  bool has_reference = false;
  bool has_lod = true;  // Without it, the four members from `lod` on are not set, and level 0 is read.
};

/// False where every level of detail gives the same texels, so that none need be computed.
inline bool depends_on_lod(const ImageView& view, const Sampler& sampler) {
  const bool has_levels = view.level_count > 1 && sampler.mip_filter != Filter::None;
  return has_levels || sampler.magnify != sampler.minify || sampler.max_anisotropy > 1;
}

class TextureFilter {
 public:
  TextureFilter(const ImageView& view, const Sampler& sampler, TexelMemory& memory, LaneMask lanes,
                const SamplePoints& points);

  TexelRows sample() const;
  /// One channel of the four texels that a linear filter would blend.
  TexelRows gather(unsigned channel) const;
  /// The level that sample() reads, and the level of detail before it is clamped.
  TexelRows query_lod() const;

 private:
  /// The texels that one level contributes along one axis: one, or two where there is a fraction.
  struct Extent {
    std::array<LaneValues, 2> index;  // Wrapped, but for a seamless cube, where it is signed.
    std::array<LaneMask, 2> border = {};
    Lanes<float> fraction;
    LaneMask has_fraction = 0;
  };
  struct Footprint {
    uint32_t level;
    std::array<Extent, 3> axes;
  };
  /// 0 or 1 for each axis.
  using Corner = std::array<unsigned, 3>;
  class Accumulator;

  bool is_seamless() const { return view_.type == ImageDim::Cube && sampler_.seamless; }
  void spread_probes();
  Lanes<float> probe_coordinates(unsigned axis, unsigned probe, LaneMask lanes) const;
  void place(unsigned axis, const Lanes<float>& coordinates, LaneMask linear, LaneMask lanes, Footprint& area) const;
  TexelRows nearest(uint32_t level, LaneMask lanes) const;
  void add_corners(const Footprint& area, const Lanes<float>& share, LaneMask lanes, Accumulator& total) const;
  /// These three leave other lanes as read_texels does.
  void fetch(const Footprint& area, Corner corner, LaneMask lanes, TexelRows& texels) const;
  void fetch_seamless(uint32_t level, const LaneValues& x, const LaneValues& y, LaneMask lanes,
                      TexelRows& texels) const;
  void compare(LaneMask lanes, LaneValues& depths) const;
  Texel border() const;

  const ImageView& view_;
  const Sampler& sampler_;
  TexelMemory& memory_;
  const LaneMask lanes_;
  const SamplePoints& points_;
  const unsigned axis_count_;
  LaneMask magnified_;
  Lanes<float> level_;
  Lanes<float> clamped_lod_;  // By the sampler and the shader, but not by the view.
  Lanes<float> unclamped_lod_;
  Lanes<int32_t> probes_;  // How many samples an anisotropic filter spreads along the long gradient.
  int32_t most_probes_ = 1;
};

}  // namespace kiln::sim
