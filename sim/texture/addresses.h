// An image instruction's address operands, turned into each lane's texel position or sample point.
#pragma once

#include "sim/texture/filter.h"
#include "sim/texture/image_operation.h"

namespace kiln::sim {

/// The operands of an opcode without a sampler.
struct TexelAddresses {
  LaneValues x, y, z, layer, level, sample;

  TexelPositions positions() const { return {&x, &y, &z, &layer, &sample}; }
};

class ImageAddresses {
 public:
  ImageAddresses(const ImageOperation& operation, const ImageOperands& operands, const ImageView& view)
      : operation_(operation), operands_(operands), view_(view) {}

  /// The lanes that have an undefined operand, or that take a derivative in a quad with an undefined coordinate.
  uint64_t undefined_lanes() const;
  /// Whether these lanes all have the same operands.
  bool agree(LaneMask lanes) const;

  TexelAddresses texel_addresses() const;
  /// `with_lod` becomes SamplePoints::has_lod.
  SamplePoints sample_points(LaneMask lanes, bool with_lod) const;

 private:
  uint64_t undefined(AddressSlot slot) const;
  LaneValues integers(AddressSlot slot) const;
  Lanes<float> reals(AddressSlot slot) const;
  std::array<Lanes<float>, 3> vectors(const std::array<AddressSlot, 3>& slots) const;
  void find_layers(SamplePoints& points) const;
  void take_quad_gradients(LaneMask lanes, SamplePoints& points) const;
  void take_given_gradients(LaneMask lanes, SamplePoints& points) const;

  const ImageOperation& operation_;
  const ImageOperands& operands_;
  const ImageView& view_;
};

}  // namespace kiln::sim
