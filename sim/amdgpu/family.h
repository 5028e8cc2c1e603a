// The fields of the fixed function that each family of chips keeps in a place of its own. Each default is RDNA2's.
#pragma once

#include <string_view>

#include "isa/amd/registers/moved_registers.h"
#include "sim/amdgpu/register_field.h"

namespace kiln::sim::amdgpu {

/// Most registers of a colour target lie this far from those of the next.
inline constexpr uint32_t kColorStride = 0x3c;

struct ColorFields {
  BaseAddress base = {{0x28c60, {0, 32}, kColorStride}, {0x28e40}};  // CB_COLORn_BASE, _BASE_EXT
  RegisterField first_slice = {0x28c6c, {0, 13}, kColorStride};      // CB_COLORn_VIEW
  RegisterField last_slice = {0x28c6c, {13, 13}, kColorStride};
  RegisterField level = {0x28c6c, {26, 4}, kColorStride};
  RegisterField format = {0x28c70, {2, 5}, kColorStride};  // CB_COLORn_INFO
  RegisterField compression = {0x28c70, {13, 2}, kColorStride};
  RegisterField delta_compression = {0x28c70, {28, 1}, kColorStride};
  RegisterField log_samples = {0x28c74, {15, 2}, kColorStride};  // CB_COLORn_ATTRIB
  RegisterField last_row = {0x28ec0, {0, 14}};                   // CB_COLORn_ATTRIB2
  RegisterField last_column = {0x28ec0, {14, 14}};
  RegisterField last_level = {0x28ec0, {28, 4}};
  RegisterField last_depth = {0x28ee0, {0, 13}};  // CB_COLORn_ATTRIB3
  RegisterField tiling = {0x28ee0, {14, 5}};
  RegisterField resource_type = {0x28ee0, {24, 2}};
};

struct DepthFields {
  uint32_t depth_info = 0x28040, stencil_info = 0x28044;  // DB_Z_INFO, DB_STENCIL_INFO
  BaseAddress depth_base = {{0x28048}, {0x28068}};        // DB_Z_READ_BASE, _HI
  BaseAddress stencil_base = {{0x2804c}, {0x2806c}};      // DB_STENCIL_READ_BASE, _HI
};

struct Family {
  ColorFields color;
  DepthFields depth;
  BaseAddress factor_ring = {{0x30940}, {0x30984}};  // VGT_TF_MEMORY_BASE, _HI
  uint32_t first_constant_blend_factor = 13;
  uint8_t scissor_bits = 15;
  bool scissors_include_end = false;
  bool compression_is_unseen = false;  // It happens below all that reads memory, and has no metadata to keep.
  /// Where the chip has the registers that the members above and the decoders name. Empty if it has them there.
  std::span<const reg::MovedField> moves;
  uint32_t render_backends = 16;  // Of the chip that Mesa's stub describes.
};

/// For the name of a chip, such as "gfx1030". Throws a Fault.
const Family& family_of(std::string_view chip);

}  // namespace kiln::sim::amdgpu
