// Writing a pixel shader's colours to the attachments: routing by CB_SHADER_MASK, blending, logic operations and write
// masks.
#pragma once

#include <vector>

#include "sim/graphics/attachment.h"
#include "sim/graphics/logic_op.h"
#include "sim/graphics/pixel_exports.h"

namespace kiln::sim {

/// Where the lanes of a pixel wave write.
struct Fragments {
  LaneMask lanes = 0;
  LaneValues x = {}, y = {}, layer = {};
  Lanes<uint8_t> samples = {};

  SampleAddress address(size_t lane, uint32_t sample) const { return {x[lane], y[lane], layer[lane], sample}; }
};

class ColorOutput {
 public:
  ColorOutput(Gpu& gpu, const FixedFunctionState& state, const PixelExports& exports);

  bool writes_anything() const { return !targets_.empty(); }

  /// The lanes of the last wave for which `write` would report an undefined value.
  LaneMask undefined_lanes() const;
  void write(const Fragments& fragments) const;

 private:
  struct Target {
    Attachment attachment;
    Swizzle swizzle;
    const Blend* blend;
    unsigned location, export_index;
    uint8_t written;  // A bit for each channel, in the shader's order.
    uint8_t sources;  // The exported channels that these depend on, as blend_sources() gives them.
    bool keeps_destination;
    std::optional<LogicUnit> logic;
  };

  void add_target(unsigned location, unsigned export_index, uint8_t shader_mask);
  LaneMask undefined_lanes(const Target& target) const;
  void check_defined(const Target& target, const Fragments& fragments) const;
  void combine(const Target& target, const TexelRows& sources, const Fragments& fragments) const;
  Texel merge(const Target& target, unsigned lane, const Texel& source, const uint8_t* texel) const;

  Gpu& gpu_;
  const FixedFunctionState& state_;
  const PixelExports& exports_;
  std::vector<Target> targets_;
};

}  // namespace kiln::sim
