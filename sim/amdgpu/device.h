// The simulated chip as the stand-in drives it: what outlives a submission.
#pragma once

#include "sim/amdgpu/family.h"
#include "sim/amdgpu/tiled_images.h"
#include "sim/gpu.h"

namespace kiln::sim::amdgpu {

struct Device {
  // Mesa's code does not avoid the unconfirmed errata.
  explicit Device(const enc::Chip& chip) : gpu({.unconfirmed_errata = false}, chip), family(family_of(chip.name)) {
    gpu.locate_image = [this](reg::ImageDescriptor& descriptor) {
      if (family.compression_is_unseen) reg::image::kCompressionEn.set(descriptor, 0);
      images.redirect(gpu.layout, descriptor);
    };
  }
  Device(const Device&) = delete;

  /// Time is counted in instructions, as shaders see it.
  uint64_t clock() const { return gpu.counters.instructions; }

  Gpu gpu;
  const Family& family;
  TiledImages images{gpu.memory};
  Allocation ring_table = gpu.memory.allocate(kRingTableBytes);
  uint64_t passed_samples = 0;  // What occlusion queries read.

  static constexpr uint64_t kRingTableBytes = 512;
};

}  // namespace kiln::sim::amdgpu
