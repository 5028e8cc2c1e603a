// A sampler as Vulkan describes one, for any chip.
#pragma once

#include <array>
#include <cstdint>

namespace kiln::isa {

/// The numbers are those of core Vulkan's enumerations.
struct SamplerState {
  bool linear_magnification = false;
  bool linear_minification = false;
  bool linear_mipmaps = false;
  std::array<uint32_t, 3> address_modes{};
  float lod_bias = 0;
  float min_lod = 0;
  float max_lod = 0;
  uint32_t max_anisotropy = 1;  // From 1 to 16.
  uint32_t compare_op = 0;      // Never, if it does not compare.
  uint32_t border_color = 0;
  uint32_t reduction = 0;
  bool unnormalized = false;
  bool seamless_cubes = true;
};

}  // namespace kiln::isa
