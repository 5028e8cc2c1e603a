#include "sim/amdgpu/family.h"

#include <string>

namespace kiln::sim::amdgpu {
namespace {

constexpr Family kVega = {
    .color = {.base = {{0x28c60, {0, 32}, kColorStride}, {0x28c64, {0, 32}, kColorStride}},
              .first_slice = {0x28c6c, {0, 11}, kColorStride},
              .last_slice = {0x28c6c, {13, 11}, kColorStride},
              .level = {0x28c6c, {24, 4}, kColorStride},
              .last_row = {0x28c68, {0, 14}, kColorStride},
              .last_column = {0x28c68, {14, 14}, kColorStride},
              .last_level = {0x28c68, {28, 4}, kColorStride},
              .last_depth = {0x28c74, {0, 11}, kColorStride},
              .tiling = {0x28c74, {18, 5}, kColorStride},
              .resource_type = {0x28c74, {28, 2}, kColorStride}},
    .depth = {.depth_info = 0x28038,
              .stencil_info = 0x2803c,
              .depth_base = {{0x28040}, {0x28044}},
              .stencil_base = {{0x28048}, {0x2804c}}},
    .factor_ring = {{0x30940}, {0x30944}},
};

constexpr Family kRdna2 = {};

constexpr Family kRdna3 = {
    .color = {.format = {0x28c70, {0, 5}, kColorStride},
              .compression = {},
              .delta_compression = {0x28c78, {22, 1}, kColorStride},
              .log_samples = {0x28c74, {0, 2}, kColorStride}},
    .first_constant_blend_factor = 11,
    .render_backends = 24,
};

const Family kRdna4 = {
    .color = kRdna3.color,
    .first_constant_blend_factor = kRdna3.first_constant_blend_factor,
    .scissor_bits = 16,
    .scissors_include_end = true,
    .compression_is_unseen = true,
    .moves = reg::kRdna4Moves,
};

constexpr Family with_backends(Family family, uint32_t count) {
  family.render_backends = count;
  return family;
}

const std::pair<std::string_view, Family> kChips[] = {{"gfx900", kVega},
                                                      {"gfx1030", kRdna2},
                                                      {"gfx1033", with_backends(kRdna2, 2)},
                                                      {"gfx1100", kRdna3},
                                                      {"gfx1102", with_backends(kRdna3, 8)},
                                                      {"gfx1103", with_backends(kRdna3, 4)},
                                                      {"gfx1150", with_backends(kRdna3, 4)},
                                                      {"gfx1201", kRdna4}};

}  // namespace

const Family& family_of(std::string_view chip) {
  for (const auto& [name, family] : kChips)
    if (name == chip) return family;
  throw Fault("the stand-in has no " + std::string(chip));
}

}  // namespace kiln::sim::amdgpu
