// What a pixel wave finds at launch: the VGPRs of SPI_PS_INPUT_ENA, and in LDS the parameters that
// SPI_PS_INPUT_CNTL_n routes to it.
#pragma once

#include <vector>

#include "sim/graphics/pixel_batch.h"
#include "sim/workgroup.h"

namespace kiln::sim {

class PixelInputs {
 public:
  PixelInputs(const RegisterFile& registers, uint32_t lds_unit, const MultisampleState& multisample);

  bool per_sample() const { return per_sample_; }
  uint32_t lds_bytes(unsigned wave_size) const;

  /// Returns the wave's primitive mask.
  uint32_t load(Wave& wave, const PixelBatch& batch) const;

 private:
  /// The VGPRs of one input.
  using Rows = std::array<Row*, 3>;

  void load_vgprs(Wave& wave, const PixelBatch& batch, uint32_t inputs) const;
  void load_input(unsigned input, const PixelBatch& batch, const Rows& rows) const;
  std::array<SampleLocation, 4> locations_for(unsigned input, const BatchedQuad& quad) const;
  SampleLocation centroid(uint8_t coverage) const;
  bool is_fully_covered(const PixelBatch& batch) const;
  void load_parameters(TrackedBytes& lds, const PixelBatch& batch) const;

  uint32_t enabled_, allocated_, control_, baryc_control_;
  uint32_t parameter_offset_;
  std::vector<uint32_t> routes_;
  std::span<const SampleLocation> locations_;
  bool per_sample_;
};

}  // namespace kiln::sim
