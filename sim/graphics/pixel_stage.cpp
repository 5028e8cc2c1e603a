#include "sim/graphics/pixel_stage.h"

#include <algorithm>
#include <cmath>

#include "sim/graphics/color_output.h"
#include "sim/graphics/pixel_inputs.h"
#include "sim/graphics/stage_program.h"

namespace kiln::sim {
namespace {

using namespace reg::db_shader_control;

constexpr uint32_t kExportsTestInputs = kZExportEnable.mask() | kStencilTestValExportEnable.mask();
constexpr uint32_t kChangesCoverage = kKillEnable.mask() | kMaskExportEnable.mask();
constexpr uint32_t kHasSideEffects = kExecOnHierFail.mask() | kExecOnNoop.mask();
enum DepthChannel : unsigned { kDepthChannel, kStencilChannel, kMaskChannel };

StageProgram read_program(const Gpu& gpu, const PixelInputs& inputs) {
  StageProgram program(gpu, gpu.layout.pixel, reg::rsrc1_ps::kMemOrdered,
                       reg::ps_in_control::kPsW32En.get(gpu.registers.get(reg::kSpiPsInControl)));
  if (reg::rsrc2_ps::kLoadCollisionWaveid.get(program.rsrc2)) throw Fault("pixel interlock is not simulated");
  program.config.lds_bytes = inputs.lds_bytes(program.config.wave_size);
  return program;
}

float clamp_depth(const Shape& shape, float depth) {
  return std::min(shape.max_depth, std::max(shape.min_depth, depth));
}

}  // namespace

struct PixelStage::Program {
  Program(Gpu& gpu, const FixedFunctionState& state, StageHooks& hooks)
      : inputs(gpu.registers, gpu.layout.pixel_lds_unit, state.multisample),
        registers(read_program(gpu, inputs)),
        exports(gpu.hardware, gpu.registers),
        colors(gpu, state, exports),
        shader(gpu, registers.config),
        group(shader, &hooks, /*slot=*/1) {}

  const PixelInputs inputs;
  const StageProgram registers;
  PixelExports exports;
  const ColorOutput colors;
  Shader shader;
  Workgroup group;
};

PixelStage::PixelStage(Gpu& gpu, const FixedFunctionState& state)
    : gpu_(gpu),
      multisample_(state.multisample),
      locations_(sample_locations(multisample_.samples)),
      control_(gpu.registers.get(reg::kDbShaderControl)),
      alpha_to_coverage_(multisample_.alpha_to_coverage && !kAlphaToMaskDisable.get(control_)),
      depth_stencil_(state, gpu.memory) {
  if (locations_.empty()) throw Fault("only 1, 2, 4 and 8 samples are simulated");
  if (!gpu.registers.is_set(reg::kSpiShaderPgmLoPs)) return;
  StageHooks& hooks = *this;
  program_ = std::make_unique<Program>(gpu, state, hooks);
  // The chip skips a shader that can change nothing, as far as its registers tell.
  const bool matters = control_ & (kExportsTestInputs | kChangesCoverage | kHasSideEffects) || alpha_to_coverage_;
  if (matters || program_->colors.writes_anything())
    depth_order_ = choose_depth_order();
  else
    program_.reset();
}

PixelStage::~PixelStage() = default;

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

[[gnu::flatten]] void PixelStage::add(const Primitive& primitive, const Shape& shape, std::span<const Quad> quads) {
  shape_is_batched_ = false;
  const bool tests_early = depth_stencil_.is_active() && depth_order_ != DepthOrder::Late;
  const bool per_sample = program_ && program_->inputs.per_sample();
  for (const Quad& quad : quads) {
    const Coverage rasterized = keep_samples(quad.coverage, uint8_t(multisample_.sample_mask));
    const Coverage passed = tests_early ? test_early(shape, {quad.x, quad.y, rasterized}) : rasterized;
    if (depth_order_ == DepthOrder::Early) passed_samples_ += std::popcount(std::bit_cast<uint32_t>(passed));
    if (!program_) continue;
    for (uint8_t sample = 0; sample < (per_sample ? locations_.size() : 1); ++sample) {
      const Coverage shaded = per_sample ? keep_samples(passed, 1u << sample) : passed;
      if (std::bit_cast<uint32_t>(shaded)) enqueue(primitive, shape, {{quad.x, quad.y, shaded}, rasterized, sample});
    }
  }
}

void PixelStage::enqueue(const Primitive& primitive, const Shape& shape, const BatchedQuad& quad) {
  if (!shape_is_batched_) batch_.sources.push_back({primitive, shape});
  shape_is_batched_ = true;
  BatchedQuad& added = batch_.quads.emplace_back();
  added = quad;
  added.source = uint8_t(batch_.sources.size() - 1);
  if (4 * batch_.quads.size() == program_->registers.config.wave_size) flush();
}

[[gnu::noinline]] void PixelStage::flush() {
  if (batch_.quads.empty()) return;
  const StageProgram& registers = program_->registers;
  program_->group.reset(1);
  Wave& wave = program_->group.wave(0);
  const LaneMask covered = batch_.covered_lanes();
  wave.set_exec(covered);
  wave.helper_lanes = ~covered;
  unsigned sgpr = registers.load_user_sgprs(wave);
  wave.set_sgpr(sgpr++, program_->inputs.load(wave, batch_));
  if (reg::rsrc1_ps::kLoadProvokingVtx.get(registers.config.rsrc1)) wave.set_sgpr(sgpr++, 0);
  registers.load_scratch_offset(wave, sgpr);

  program_->exports.begin_wave(covered);
  program_->group.run();
  batch_.quads.clear();
  batch_.sources.clear();
  shape_is_batched_ = false;
}

// The attachments are written at the last export, so that a fault there names that instruction.
void PixelStage::on_export(Wave& wave, const Export& data) {
  program_->exports.accept(data, wave.executed);
  if (program_->exports.is_done()) write_wave();
}

void PixelStage::on_message(Wave&, uint16_t, Word) { throw Fault("a pixel shader sends no messages"); }

void PixelStage::on_end(Wave&) {
  program_->exports.end_wave();
  if (!program_->exports.is_done()) write_wave();
}

uint32_t PixelStage::exported(unsigned target, unsigned channel, unsigned lane, const char* meaning) const {
  const ExportedValues& values = program_->exports.values(target);
  if (values.undefined[channel] >> lane & 1) gpu_.report_undefined_output(meaning);
  return values.channels[channel][lane];
}

uint8_t PixelStage::shader_coverage(unsigned lane) const {
  uint8_t coverage = batch_.quads[lane / 4].quad.coverage[lane % 4];
  if (kMaskExportEnable.get(control_)) coverage &= exported(enc::target::kDepth, kMaskChannel, lane, "a sample mask");
  if (alpha_to_coverage_) {
    const bool with_depth = gpu_.hardware.has(Trait::AlphaInDepthExport) &&
                            program_->exports.format(enc::target::kDepth) != reg::ExportFormat::Zero;
    const auto alpha = std::bit_cast<float>(
        exported(with_depth ? enc::target::kDepth : enc::target::kMrt0, 3, lane, "alpha to coverage"));
    coverage &= first_lanes(unsigned(std::lround(std::min(1.0f, std::max(0.0f, alpha)) * float(locations_.size()))));
  }
  return coverage;
}

uint8_t PixelStage::test_late(unsigned lane, uint8_t coverage) const {
  if (!depth_stencil_.is_active() || depth_order_ == DepthOrder::Early) return coverage;
  const BatchedQuad& quad = batch_.quads[lane / 4];
  const Shape& shape = batch_.shape_of(quad);
  for_each_lane(coverage, [&](unsigned sample) {
    DepthFragment fragment = fragment_at(shape, quad.quad, lane % 4, sample);
    if (kZExportEnable.get(control_))
      fragment.depth =
          clamp_depth(shape, std::bit_cast<float>(exported(enc::target::kDepth, kDepthChannel, lane, "a depth")));
    if (kStencilTestValExportEnable.get(control_))
      fragment.stencil_reference = uint8_t(exported(enc::target::kDepth, kStencilChannel, lane, "a stencil reference"));
    if (!depth_stencil_.test_and_write(fragment)) coverage &= ~(1u << sample);
  });
  return coverage;
}

void PixelStage::write_wave() {
  Fragments fragments;
  fragments.lanes = program_->exports.survivors();
  for (size_t index = 0; index < batch_.quads.size(); ++index) {
    const Quad& quad = batch_.quads[index].quad;
    const uint32_t layer = batch_.shape_of(batch_.quads[index]).layer;
    for (unsigned pixel = 0; pixel < 4; ++pixel) fragments.x[4 * index + pixel] = quad.pixel_x(pixel);
    for (unsigned pixel = 0; pixel < 4; ++pixel) fragments.y[4 * index + pixel] = quad.pixel_y(pixel);
    std::fill_n(&fragments.layer[4 * index], 4, layer);
    std::ranges::copy(quad.coverage, &fragments.samples[4 * index]);
  }
  const bool tests_late = depth_stencil_.is_active() && depth_order_ != DepthOrder::Early;
  if (tests_late || alpha_to_coverage_ || kMaskExportEnable.get(control_)) {
    for_each_lane(fragments.lanes, [&](unsigned lane) {
      fragments.samples[lane] = test_late(lane, shader_coverage(lane));
      if (fragments.samples[lane] == 0) fragments.lanes &= ~lane_bit(lane);
    });
  }
  if (depth_order_ != DepthOrder::Early)
    for_each_lane(fragments.lanes, [&](unsigned lane) { passed_samples_ += std::popcount(fragments.samples[lane]); });
  program_->colors.write(fragments);
}

}  // namespace kiln::sim
