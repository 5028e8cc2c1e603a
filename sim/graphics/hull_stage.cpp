#include "sim/graphics/hull_stage.h"

#include <algorithm>

#include "isa/amd/encoding/immediates.h"

namespace kiln::sim {
namespace {

using namespace reg::ls_hs_config;

constexpr uint32_t kMaxControlPoints = 32;

StageProgram read_program(const Gpu& gpu) {
  StageProgram program(gpu, gpu.layout.hull, reg::rsrc1_hs::kMemOrdered,
                       reg::shader_stages_en::kHsW32En.get(gpu.registers.get(reg::kVgtShaderStagesEn)));
  program.config.wgp_mode = reg::rsrc1_hs::kWgpMode.get(program.config.rsrc1);
  program.config.lds_bytes = gpu.layout.hull_lds_size.get(program.rsrc2) * kLdsUnit;
  return program;
}

}  // namespace

HullStage::HullStage(Gpu& gpu, const TessellatorMode& mode, VertexStage& domain_stage)
    : gpu_(gpu),
      mode_(mode),
      domain_stage_(domain_stage),
      patch_limit_(kNumPatches.get(gpu.registers.get(reg::kVgtLsHsConfig))),
      input_points_(kHsNumInputCp.get(gpu.registers.get(reg::kVgtLsHsConfig))),
      output_points_(kHsNumOutputCp.get(gpu.registers.get(reg::kVgtLsHsConfig))),
      program_(read_program(gpu)),
      shader_(gpu, program_.config),
      group_(shader_, this) {
  const auto [fewer, more] = std::minmax(input_points_, output_points_);
  if (fewer == 0 || more > kMaxControlPoints || patch_limit_ == 0 || patch_limit_ * more > kMaxGroupLanes)
    throw Fault("VGT_LS_HS_CONFIG must give patches 1 to 32 control points, and a group 1 to 256 lanes");
}

void HullStage::add(std::span<const uint32_t> vertex_ids, uint32_t patch_id, uint32_t instance) {
  for (const uint32_t id : vertex_ids) inputs_.push_back({id, instance});
  patch_ids_.push_back(patch_id);
  if (patch_ids_.size() == patch_limit_) flush();
}

void HullStage::flush() {
  const auto patches = uint32_t(patch_ids_.size());
  if (patches == 0) return;
  allocate_rings();
  group_.reset(program_.waves_for(patches * std::max(input_points_, output_points_)));
  for (unsigned i = 0; i < group_.wave_count(); ++i) launch(group_.wave(i));
  common_level_.reset();
  gpu_.rings.factors.writer_is_running = gpu_.rings.offchip.writer_is_running = true;
  group_.run();
  gpu_.rings.factors.writer_is_running = gpu_.rings.offchip.writer_is_running = false;

  for (uint32_t patch = 0; patch < patches; ++patch) tessellate_patch(patch);
  domain_stage_.flush();  // A group of the domain shader has one off-chip buffer.
  inputs_.clear();
  patch_ids_.clear();
}

// The two offsets differ, and neither is 0 at first, so that code that takes the wrong one faults.
void HullStage::allocate_rings() {
  constexpr uint32_t kBuffers = kRingBytes / kOffchipBufferBytes;
  Rings& rings = gpu_.rings;
  rings.offchip.offset = ++groups_launched_ % kBuffers * kOffchipBufferBytes;
  rings.offchip.bytes.reset(kOffchipBufferBytes);
  rings.factors.offset = (groups_launched_ + 1) % kBuffers * kOffchipBufferBytes;
  rings.factors.bytes.reset(uint32_t(patch_ids_.size()) * factor_bytes());
}

// EXEC stays undefined: the shader builds it from the counts in s3.
void HullStage::launch(Wave& wave) const {
  const Threads inputs(wave, inputs_.size()), outputs(wave, patch_ids_.size() * output_points_);
  program_.load_user_sgprs(wave);
  wave.set_sgpr(2, gpu_.rings.offchip.offset);
  wave.scalars[3] = {inputs.count | outputs.count << 8, 0xffff0000};
  wave.set_sgpr(4, gpu_.rings.factors.offset);
  program_.load_scratch_offset(wave, 5);
  const bool has_wave_index = gpu_.hardware.has(Trait::HullWaveIndex);
  if (has_wave_index) wave.scalars[5] = {wave.index, ~7u};

  outputs.load(0, [&](uint32_t thread) { return patch_ids_[thread / output_points_]; });
  outputs.load(1, [&](uint32_t thread) { return thread / output_points_ | thread % output_points_ << 8; });
  const uint32_t last_vgpr = reg::rsrc1_hs::kLsVgprCompCnt.get(program_.config.rsrc1);
  const unsigned first = outputs.count == 0 && gpu_.hardware.has(Trait::ShiftedVertexInputsErratum) ? 0 : 2;
  const unsigned instance = gpu_.layout.hull_instance_component;
  inputs.load(first, [&](uint32_t thread) { return inputs_[thread].vertex_id; });
  if (last_vgpr >= 1 && !has_wave_index) inputs.load(first + 1, [](uint32_t thread) { return thread; });
  if (last_vgpr >= instance) inputs.load(first + instance, [&](uint32_t thread) { return inputs_[thread].instance; });
}

void HullStage::on_export(Wave&, const Export&) { throw Fault("a hull shader exports nothing"); }

void HullStage::on_message(Wave&, uint16_t message, Word m0) {
  if (message != enc::message::kTessFactors || !gpu_.hardware.has(Trait::TessFactorMessage) || common_level_)
    throw Fault("the only message of a hull group is HS_TESSFACTOR, once, on a chip that has it");
  if (m0.undefined & 1) throw Fault("HS_TESSFACTOR reads an undefined M0");
  common_level_ = float(m0.value & 1);
}

TessellationLevels HullStage::read_levels(uint32_t patch) const {
  TessellationLevels levels;
  bool defined = true, discarded = false;
  for (unsigned i = 0; i < factor_bytes() / 4; ++i) {
    const Word word = common_level_ ? Word{std::bit_cast<uint32_t>(*common_level_)}
                                    : gpu_.rings.factors.bytes.read(patch * factor_bytes() + 4 * i);
    const bool is_outer = i < mode_.outer_levels();
    float& level = is_outer ? levels.outer[i] : levels.inner[i - mode_.outer_levels()];
    level = std::bit_cast<float>(word.value);
    defined &= !word.undefined;
    discarded |= is_outer && !word.undefined && discards_patch(level);
  }
  if (!defined && !discarded) gpu_.report_undefined_output("a tessellation level");
  if (mode_.domain == reg::tf_param::Type::Isoline) std::swap(levels.outer[0], levels.outer[1]);
  return levels;
}

void HullStage::tessellate_patch(uint32_t patch) {
  const auto [points, primitives] = tessellate(mode_, read_levels(patch));
  std::array<InputVertex, 3> vertices;
  for (const PrimitiveVertices& primitive : primitives) {
    for (unsigned i = 0; i < mode_.primitive_vertices(); ++i)
      vertices[i] = {primitive[i], patch, patch_ids_[patch], points[primitive[i]]};
    domain_stage_.add(std::span(vertices).first(mode_.primitive_vertices()));
  }
}

}  // namespace kiln::sim
