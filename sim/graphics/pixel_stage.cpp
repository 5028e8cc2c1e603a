#include "sim/graphics/pixel_stage.h"

#include <algorithm>
#include <cmath>

namespace kiln::sim {
namespace {

using namespace reg::db_shader_control;

constexpr uint32_t kExportsTestInputs = kZExportEnable.mask() | kStencilTestValExportEnable.mask();
constexpr uint32_t kChangesCoverage = kKillEnable.mask() | kMaskExportEnable.mask();
constexpr uint32_t kHasSideEffects = kExecOnHierFail.mask() | kExecOnNoop.mask();
enum DepthChannel : unsigned { kDepthChannel, kStencilChannel, kMaskChannel, kAlphaChannel };

float clamp_depth(const Shape& shape, float depth) {
  return std::min(shape.max_depth, std::max(shape.min_depth, depth));
}

}  // namespace

PixelStage::PixelStage(Gpu& gpu, const FixedFunctionState& state)
    : gpu_(gpu),
      multisample_(state.multisample),
      locations_(sample_locations(multisample_.samples)),
      control_(gpu.registers.get(reg::kDbShaderControl)),
      alpha_to_coverage_(multisample_.alpha_to_coverage && !kAlphaToMaskDisable.get(control_)),
      depth_stencil_(state, gpu.memory) {
  if (locations_.empty()) throw Fault("only 1, 2, 4 and 8 samples are simulated");
  if (!gpu.registers.is_set(reg::kSpiShaderPgmLoPs)) return;
  // The chip skips a shader that can change nothing, as far as its registers tell. Its other registers may then hold
  // anything: on RDNA4, RADV clears its inputs for a draw without a fragment shader.
  const bool matters = control_ & (kExportsTestInputs | kChangesCoverage | kHasSideEffects) || alpha_to_coverage_;
  if (!matters && !PixelOutput(gpu, state).colors.writes_anything()) return;
  PixelWriter& writer = *this;
  queue_.emplace(gpu, state, writer);
  depth_order_ = choose_depth_order();
}

PixelStage::DepthOrder PixelStage::choose_depth_order() const {
  if (kDepthBeforeShader.get(control_)) return DepthOrder::Early;
  if (control_ & kExportsTestInputs) return DepthOrder::Late;
  const bool early_allowed = kZOrder.get(control_) & kEarlyZThenLateZ;
  if (early_allowed && !(control_ & kChangesCoverage) && !alpha_to_coverage_) return DepthOrder::Early;
  return early_allowed || !kExecOnHierFail.get(control_) ? DepthOrder::Coarse : DepthOrder::Late;
}

DepthFragment PixelStage::fragment_at(const Shape& shape, const Quad& quad, unsigned pixel, unsigned sample) const {
  const SampleLocation location = locations_[sample];
  const double depth = shape.interpolate(kDepth, quad.x_at(pixel, location), quad.y_at(pixel, location));
  return {{quad.pixel_x(pixel), quad.pixel_y(pixel), shape.layer, sample},
          clamp_depth(shape, float(depth)),
          shape.front_facing};
}

[[gnu::noinline]] Coverage PixelStage::test_early(const Shape& shape, Quad quad) const {
  for (unsigned pixel = 0; pixel < 4; ++pixel) {
    for_each_lane(quad.coverage[pixel], [&](unsigned sample) {
      const DepthFragment fragment = fragment_at(shape, quad, pixel, sample);
      const bool fails = depth_order_ == DepthOrder::Early ? !depth_stencil_.test_and_write(fragment)
                                                           : depth_stencil_.surely_fails(fragment);
      if (fails) quad.coverage[pixel] &= ~(1u << sample);
    });
  }
  return quad.coverage;
}

[[gnu::flatten]] void PixelStage::add(const Primitive& primitive, const Shape& shape, std::span<const Quad> quads,
                                      DrawPart part) {
  shape_is_batched_ = false;
  const bool tests_early = depth_stencil_.is_active() && depth_order_ != DepthOrder::Late;
  const bool per_sample = queue_ && queue_->shader().per_sample();
  const double step = (part.end - part.begin) / double(std::max<size_t>(quads.size(), 1));
  for (const Quad& quad : quads) {
    const Coverage rasterized = keep_samples(quad.coverage, uint8_t(multisample_.sample_mask));
    const Coverage passed = tests_early ? test_early(shape, {quad.x, quad.y, rasterized}) : rasterized;
    if (depth_order_ == DepthOrder::Early) passed_samples_ += std::popcount(std::bit_cast<uint32_t>(passed));
    if (!queue_) continue;
    part.begin += step;
    for (uint8_t sample = 0; sample < (per_sample ? locations_.size() : 1); ++sample) {
      const Coverage shaded = per_sample ? keep_samples(passed, 1u << sample) : passed;
      if (std::bit_cast<uint32_t>(shaded))
        enqueue(primitive, shape, {{quad.x, quad.y, shaded}, rasterized, sample}, part.begin);
    }
  }
}

void PixelStage::enqueue(const Primitive& primitive, const Shape& shape, const BatchedQuad& quad, double progress) {
  PixelBatch& batch = queue_->open_batch();
  if (batch.quads.empty()) batch.progress = progress;
  if (!shape_is_batched_ || batch.quads.empty()) batch.sources.push_back({primitive, shape});
  shape_is_batched_ = true;
  BatchedQuad& added = batch.quads.emplace_back();
  added = quad;
  added.source = uint8_t(batch.sources.size() - 1);
  if (4 * batch.quads.size() == queue_->shader().wave_size()) queue_->close_batch();
}

void PixelStage::flush() {
  if (!queue_) return;
  queue_->close_batch();
  queue_->drain();
}

/// The export whose alpha decides the coverage.
unsigned PixelStage::alpha_target(const PixelExports& exports) const {
  const bool with_depth =
      gpu_.hardware.has(Trait::AlphaInDepthExport) && exports.format(enc::target::kDepth) != reg::ExportFormat::Zero;
  return with_depth ? enc::target::kDepth : enc::target::kMrt0;
}

uint32_t PixelStage::exported(const ExportedValues& values, unsigned channel, unsigned lane,
                              const char* meaning) const {
  if (values.undefined[channel] >> lane & 1) gpu_.report_undefined_output(meaning);
  return values.channels[channel][lane];
}

bool PixelStage::may_meet_undefined(const PixelOutput& output) const {
  const PixelExports& exports = output.exports;
  const std::array<LaneMask, 4>& depth = exports.values(enc::target::kDepth).undefined;
  LaneMask lanes = output.colors.undefined_lanes();
  if (kZExportEnable.get(control_)) lanes |= depth[kDepthChannel];
  if (kStencilTestValExportEnable.get(control_)) lanes |= depth[kStencilChannel];
  if (kMaskExportEnable.get(control_)) lanes |= depth[kMaskChannel];
  if (alpha_to_coverage_) lanes |= exports.values(alpha_target(exports)).undefined[kAlphaChannel];
  return (lanes & exports.survivors()) != 0;
}

uint8_t PixelStage::shader_coverage(const PixelExports& exports, unsigned lane, uint8_t coverage) const {
  if (kMaskExportEnable.get(control_))
    coverage &= exported(exports.values(enc::target::kDepth), kMaskChannel, lane, "a sample mask");
  if (alpha_to_coverage_) {
    const ExportedValues& values = exports.values(alpha_target(exports));
    const auto alpha = std::bit_cast<float>(exported(values, kAlphaChannel, lane, "alpha to coverage"));
    coverage &= first_lanes(unsigned(std::lround(std::min(1.0f, std::max(0.0f, alpha)) * float(locations_.size()))));
  }
  return coverage;
}

uint8_t PixelStage::test_late(const PixelBatch& batch, const PixelExports& exports, unsigned lane,
                              uint8_t coverage) const {
  if (!depth_stencil_.is_active() || depth_order_ == DepthOrder::Early) return coverage;
  const BatchedQuad& quad = batch.quads[lane / 4];
  const Shape& shape = batch.shape_of(quad);
  const ExportedValues& values = exports.values(enc::target::kDepth);
  for_each_lane(coverage, [&](unsigned sample) {
    DepthFragment fragment = fragment_at(shape, quad.quad, lane % 4, sample);
    if (kZExportEnable.get(control_))
      fragment.depth = clamp_depth(shape, std::bit_cast<float>(exported(values, kDepthChannel, lane, "a depth")));
    if (kStencilTestValExportEnable.get(control_))
      fragment.stencil_reference = uint8_t(exported(values, kStencilChannel, lane, "a stencil reference"));
    if (!depth_stencil_.test_and_write(fragment)) coverage &= ~(1u << sample);
  });
  return coverage;
}

void PixelStage::write(const PixelBatch& batch, const PixelOutput& output) {
  Fragments fragments;
  fragments.lanes = output.exports.survivors();
  for (size_t index = 0; index < batch.quads.size(); ++index) {
    const Quad& quad = batch.quads[index].quad;
    const uint32_t layer = batch.shape_of(batch.quads[index]).layer;
    for (unsigned pixel = 0; pixel < 4; ++pixel) fragments.x[4 * index + pixel] = quad.pixel_x(pixel);
    for (unsigned pixel = 0; pixel < 4; ++pixel) fragments.y[4 * index + pixel] = quad.pixel_y(pixel);
    std::fill_n(&fragments.layer[4 * index], 4, layer);
    std::ranges::copy(quad.coverage, &fragments.samples[4 * index]);
  }
  const bool tests_late = depth_stencil_.is_active() && depth_order_ != DepthOrder::Early;
  if (tests_late || alpha_to_coverage_ || kMaskExportEnable.get(control_)) {
    for_each_lane(fragments.lanes, [&](unsigned lane) {
      const uint8_t coverage = shader_coverage(output.exports, lane, fragments.samples[lane]);
      fragments.samples[lane] = test_late(batch, output.exports, lane, coverage);
      if (fragments.samples[lane] == 0) fragments.lanes &= ~lane_bit(lane);
    });
  }
  if (depth_order_ != DepthOrder::Early)
    for_each_lane(fragments.lanes, [&](unsigned lane) { passed_samples_ += std::popcount(fragments.samples[lane]); });
  output.colors.write(fragments);
}

}  // namespace kiln::sim
