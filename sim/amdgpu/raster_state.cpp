// Clipping, viewports, set-up and samples: the PA registers.
#include <algorithm>

#include "sim/amdgpu/draw_state.h"
#include "sim/graphics/scan.h"

namespace kiln::sim::amdgpu {
namespace {

// PA_CL_CLIP_CNTL
constexpr RegisterField kKillsRasterization{0x28810, {22, 1}}, kDepthClipDisable{0x28810, {26, 2}};
// DB_RENDER_OVERRIDE
constexpr RegisterField kDepthClampDisable{0x2800c, {16, 1}};
// PA_SU_SC_MODE_CNTL
constexpr RegisterField kCullFront{0x28814, {0, 1}}, kCullBack{0x28814, {1, 1}}, kFrontIsClockwise{0x28814, {2, 1}};
constexpr RegisterField kHasPolygonMode{0x28814, {3, 2}}, kFrontMode{0x28814, {5, 3}}, kBackMode{0x28814, {8, 3}};
constexpr RegisterField kBiasedFaces{0x28814, {11, 2}};
// PA_SU_POLY_OFFSET_*
constexpr RegisterField kBiasClamp{0x28b7c}, kFrontSlope{0x28b80}, kFrontBias{0x28b84};
constexpr RegisterField kBackSlope{0x28b88}, kBackBias{0x28b8c};
// PA_SU_LINE_CNTL, which counts eighths of a pixel.
constexpr RegisterField kLineWidth{0x28a08, {0, 16}};
// PA_CL_VPORT_*
constexpr RegisterField viewport_field(uint32_t index) { return {0x2843c + 4 * index, {0, 32}, 24}; }
constexpr RegisterField kXScale = viewport_field(0), kXOffset = viewport_field(1);
constexpr RegisterField kYScale = viewport_field(2), kYOffset = viewport_field(3);
constexpr RegisterField kZScale = viewport_field(4), kZOffset = viewport_field(5);
// PA_SC_VPORT_ZMIN_n and _ZMAX_n
constexpr RegisterField kLeastDepth{0x282d0, {0, 32}, 8}, kGreatestDepth{0x282d4, {0, 32}, 8};
// PA_SC_MODE_CNTL_0 and _1
constexpr RegisterField kHasViewportScissor{0x28a48, {1, 1}}, kShadesSamples{0x28a4c, {16, 1}};
// PA_SC_CLIPRECT_RULE
constexpr RegisterField kClipRectangleRule{0x2820c, {0, 16}};
// PA_SC_AA_CONFIG, DB_EQAA and DB_ALPHA_TO_MASK
constexpr RegisterField kLogSamples{0x28be0, {0, 3}}, kLogShadedSamples{0x28804, {4, 3}};
constexpr RegisterField kAlphaToCoverage{0x28b70, {0, 1}};
// PA_SC_AA_MASK_* and PA_SC_AA_SAMPLE_LOCS_*, for the four pixels of a quad.
constexpr RegisterField kSampleMasks{0x28c38}, kSampleLocations{0x28bf8};

// The top left corners of PA_SC_*_SCISSOR. Each bottom right corner is in the next register.
constexpr uint32_t kScreenScissor = 0x28030, kWindowScissor = 0x28204, kGenericScissor = 0x28240;
constexpr uint32_t kViewportScissor0 = 0x28250;

constexpr uint32_t kViewportCount = 16;

PolygonMode decode_polygon_mode(const RegisterFile& registers) {
  constexpr PolygonMode kModes[] = {PolygonMode::Point, PolygonMode::Line, PolygonMode::Fill};
  if (!kHasPolygonMode.get(registers)) return PolygonMode::Fill;
  const uint32_t mode = kFrontMode.get(registers);
  require_modelled(mode == kBackMode.get(registers) && mode < std::size(kModes),
                   "PA_SU_SC_MODE_CNTL with a polygon mode for each face");
  return kModes[mode];
}

std::optional<DepthBias> decode_depth_bias(const RegisterFile& registers) {
  constexpr float kSlopeUnit = 16;
  if (!kBiasedFaces.get(registers)) return std::nullopt;
  require_modelled(kBiasedFaces.get(registers) == 3 && kFrontSlope.get(registers) == kBackSlope.get(registers) &&
                       kFrontBias.get(registers) == kBackBias.get(registers),
                   "PA_SU_POLY_OFFSET with a bias for each face");
  return DepthBias{kFrontBias.get_float(registers), kBiasClamp.get_float(registers),
                   kFrontSlope.get_float(registers) / kSlopeUnit};
}

/// What all the scissors leave. One that was never set leaves everything.
Rectangle decode_scissor(const RegisterFile& registers, const Family& family, uint32_t viewport) {
  const reg::Field x{0, family.scissor_bits}, y{16, family.scissor_bits};
  uint32_t left = 0, top = 0, right = kMaxFramebufferSize, bottom = kMaxFramebufferSize;
  const auto cut = [&](uint32_t address) {
    left = std::max(left, x.get(registers.get(address)));
    top = std::max(top, y.get(registers.get(address)));
    if (!registers.is_set(address + 4)) return;
    right = std::min(right, x.get(registers.get(address + 4)) + family.scissors_include_end);
    bottom = std::min(bottom, y.get(registers.get(address + 4)) + family.scissors_include_end);
  };
  for (const uint32_t address : {kScreenScissor, kWindowScissor, kGenericScissor}) cut(address);
  if (kHasViewportScissor.get(registers)) cut(kViewportScissor0 + 8 * viewport);
  return {int32_t(left), int32_t(top), std::max(left, right) - left, std::max(top, bottom) - top};
}

// The simulator clamps depth to the viewport's range where it does not clip, and otherwise to 0..1.
void check_depth_range(const RegisterFile& registers, uint32_t index, const Viewport& viewport) {
  constexpr float kRounding = 1e-6f;  // The far end of the range is the sum of two registers.
  if (kDepthClampDisable.get(registers)) return;
  const bool clips = !kDepthClipDisable.get(registers);
  const float least = clips ? 0 : std::min(viewport.min_depth, viewport.max_depth);
  const float greatest = clips ? 1 : std::max(viewport.min_depth, viewport.max_depth);
  require_modelled(std::abs(kLeastDepth[index].get_float(registers) - least) <= kRounding &&
                       std::abs(kGreatestDepth[index].get_float(registers) - greatest) <= kRounding,
                   "a range of its own in PA_SC_VPORT_ZMIN and _ZMAX");
}

// A location is two signed offsets from the pixel's centre, of four bits each. Each pixel has room for 16.
void check_sample_locations(const RegisterFile& registers, uint32_t samples) {
  const std::span<const SampleLocation> standard = sample_locations(samples);
  require_modelled(!standard.empty(), "PA_SC_AA_CONFIG with more than 8 samples");
  for (uint32_t pixel = 0; pixel < 4 && samples > 1; ++pixel) {
    for (uint32_t sample = 0; sample < samples; ++sample) {
      const uint32_t given = kSampleLocations[4 * pixel + sample / 4].get(registers) >> sample % 4 * 8 & 0xff;
      const uint32_t expected = (standard[sample].x | standard[sample].y << 4) ^ 0x88;
      require_modelled(given == expected, "PA_SC_AA_SAMPLE_LOCS other than the standard locations");
    }
  }
}

uint32_t decode_sample_mask(const RegisterFile& registers) {
  if (!registers.is_set(kSampleMasks.address)) return ~0u;
  const uint32_t mask = kSampleMasks[0].get(registers) & 0xffff, for_two_pixels = mask | mask << 16;
  require_modelled(kSampleMasks[0].get(registers) == for_two_pixels && kSampleMasks[1].get(registers) == for_two_pixels,
                   "PA_SC_AA_MASK with a mask for each pixel");
  return mask;
}

}  // namespace

RasterState decode_raster(const RegisterFile& registers) {
  constexpr uint32_t kNeitherPlane = 3, kAllPixels = 0xffff;
  if (kKillsRasterization.get(registers)) return {.discard = true};
  const uint32_t unclipped = kDepthClipDisable.get(registers);
  require_modelled(unclipped == 0 || (unclipped == kNeitherPlane && !kDepthClampDisable.get(registers)),
                   "PA_CL_CLIP_CNTL.ZCLIP_*_DISABLE for one plane, or without a clamp,");
  require_modelled(!registers.is_set(kClipRectangleRule.address) || kClipRectangleRule.get(registers) == kAllPixels,
                   "PA_SC_CLIPRECT_RULE (discard rectangles)");
  return {.depth_clamp = unclipped != 0,
          .unrestricted_depth = kDepthClampDisable.get(registers) != 0,
          .polygon_mode = decode_polygon_mode(registers),
          .cull_front = kCullFront.get(registers) != 0,
          .cull_back = kCullBack.get(registers) != 0,
          .front_is_clockwise = kFrontIsClockwise.get(registers) != 0,
          .depth_bias = decode_depth_bias(registers),
          .line_width = float(kLineWidth.get(registers)) / 8,
          .rectangles = draws_rectangles(registers)};
}

// Only a shader that exports an index can reach the later viewports, whose registers may be stale otherwise.
std::vector<Viewport> decode_viewports(const RegisterFile& registers, const Family& family) {
  const bool has_index = reg::vs_out_cntl::kUseVtxViewportIndx.get(registers.get(reg::kPaClVsOutCntl));
  std::vector<Viewport> viewports;
  for (uint32_t i = 0; i < (has_index ? kViewportCount : 1) && registers.is_set(kXScale[i].address); ++i) {
    const auto value = [&](RegisterField field) { return field[i].get_float(registers); };
    viewports.push_back({.x = value(kXOffset) - value(kXScale),
                         .y = value(kYOffset) - value(kYScale),
                         .width = 2 * value(kXScale),
                         .height = 2 * value(kYScale),
                         .min_depth = value(kZOffset),
                         .max_depth = value(kZOffset) + value(kZScale),
                         .scissor = decode_scissor(registers, family, i)});
    check_depth_range(registers, i, viewports.back());
  }
  return viewports;
}

MultisampleState decode_multisample(const RegisterFile& registers) {
  const uint32_t log_samples = kLogSamples.get(registers);
  // RADV also sets the flag with a count of one, to turn variable shading rates off.
  const bool shades_samples = kShadesSamples.get(registers) && kLogShadedSamples.get(registers) != 0;
  check_sample_locations(registers, 1u << log_samples);
  require_modelled(!shades_samples || log_samples == 0 || kLogShadedSamples.get(registers) == log_samples,
                   "DB_EQAA.PS_ITER_SAMPLES between 1 and the count of samples");
  return {.samples = 1u << log_samples,
          .sample_mask = decode_sample_mask(registers),
          .sample_shading = shades_samples,
          .alpha_to_coverage = kAlphaToCoverage.get(registers) != 0};
}

}  // namespace kiln::sim::amdgpu
