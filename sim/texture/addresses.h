// An image instruction's address operands, turned lane by lane into texel positions and sample points.
#pragma once

#include "sim/texture/filter.h"
#include "sim/texture/image_operation.h"

namespace kiln::sim {

class ImageAddresses {
 public:
  ImageAddresses(const ImageOperation& operation, const ImageOperands& operands, const ImageView& view)
      : operation_(operation), operands_(operands), view_(view) {}

  /// The lanes that have an undefined operand, or that take a derivative in a quad with an undefined coordinate.
  uint64_t undefined_lanes() const;

  /// For the opcodes without a sampler.
  TexelPosition position(unsigned lane) const;
  SamplePoint sample_point(unsigned lane) const;

 private:
  using Vector = std::array<float, 3>;

  uint64_t undefined(AddressSlot slot) const;
  uint32_t integer(AddressSlot slot, unsigned lane) const;
  float real(AddressSlot slot, unsigned lane) const;
  Vector vector(const std::array<AddressSlot, 3>& slots, unsigned lane) const;
  SamplePoint place(unsigned lane) const;
  Vector coordinates_on_face(unsigned lane, uint32_t face) const;
  std::array<Vector, 2> quad_gradients(unsigned lane, uint32_t face) const;
  void set_gradients(SamplePoint& point, const std::array<Vector, 2>& gradients) const;

  const ImageOperation& operation_;
  const ImageOperands& operands_;
  const ImageView& view_;
};

}  // namespace kiln::sim
