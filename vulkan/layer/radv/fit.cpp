// RADV programs a stage from the description in its record. So the description is rewritten until RADV derives Kiln's
// register values from it, and fills the user SGPRs as Kiln's table says.
#include "vulkan/layer/radv/fit.h"

#include <algorithm>
#include <bit>
#include <span>

#include "isa/amd/registers/moved_registers.h"
#include "vulkan/layer/fallback.h"
#include "vulkan/shared/structures.h"

namespace kiln::layer {
namespace {

using namespace reg;

constexpr uint32_t kScratchStep = 1024;
constexpr uint32_t kPaddingWords = 64;  // At the end of the code, for the chip's prefetch.
constexpr uint32_t kGraphicsUserSgprs = 32;
constexpr uint32_t kNoParameter = 0xff;

/// One program of a compiled pipeline.
struct Program {
  const KilnPipelineProperties& pipeline;
  const KilnExecutable& executable;
  const Chip& chip;
  const RegisterValues& registers;  // At the places by which registers.h names them.

  /// 0 for a register that the code does not determine.
  uint32_t operator[](uint32_t address) const {
    const auto found = std::ranges::find(registers, address, &object::RegisterValue::address);
    return found != registers.end() ? found->value : 0;
  }

  [[nodiscard]] bool is_ngg() const { return executable.hardware_stage == KILN_HARDWARE_GS; }
};

RegisterValues named_registers(const KilnPipelineProperties& pipeline, const Chip& chip) {
  RegisterValues values;
  for (const auto& [address, value] : std::span(pipeline.registers, pipeline.register_count))
    values.push_back({address, value});
  return to_named_places(chip.moves != nullptr ? *chip.moves : std::span<const MovedField>(), values);
}

/// Each record is loaded by itself, so each gets the padding.
std::vector<uint32_t> code_of(const Program& program) {
  const std::span all(program.pipeline.code, program.pipeline.code_bytes / 4);
  const size_t start = program.executable.entry_offset / 4;
  size_t end = all.size() - kPaddingWords;
  for (const KilnExecutable* other : std::span(program.pipeline.executables, program.pipeline.executable_count)) {
    if (other->entry_offset / 4 > start) end = std::min<size_t>(end, other->entry_offset / 4);
  }
  std::vector<uint32_t> code(&all[start], &all[end]);
  code.insert(code.end(), all.end() - kPaddingWords, all.end());
  return code;
}

/// RADV fills a place with a run of SGPRs, in the order in which Kiln lists them.
void extend_place(Record& record, Member member, uint32_t sgpr) {
  const uint64_t old = record.get(member);
  const uint32_t first = old == place::kNone ? sgpr : place::first(old);
  fall_back_if(first + place::count(old) != sgpr, "RADV cannot fill the user SGPRs in this order");
  record.set(member, place::make(first, place::count(old) + 1));
}

/// Notes the value in the members beside the places, and returns its place.
Member note_user_data(Record& record, const KilnUserSgpr& data) {
  const RecordLayout& at = record.layout();
  const auto add_bit = [&](Member mask) { record.set(mask, record.get(mask) | uint64_t{1} << data.index); };
  switch (data.content) {
    case KILN_USER_DESCRIPTOR_SET: add_bit(at.sets_enabled); return at.set_places.element(data.index);
    case KILN_USER_DESCRIPTOR_SET_TABLE: return at.places.element(place::kSetTable);
    case KILN_USER_PUSH_CONSTANT_POINTER: return at.places.element(place::kPushConstantPointer);
    case KILN_USER_PUSH_CONSTANT: add_bit(at.inlined_push_words); return at.places.element(place::kInlinedPushWords);
    case KILN_USER_DYNAMIC_BUFFER_TABLE: return at.places.element(at.dynamic_buffer_place);
    case KILN_USER_GROUP_COUNT:
    case KILN_USER_GROUP_COUNT_POINTER:
    case KILN_USER_VERTEX_BUFFER_TABLE: return at.places.element(at.first_stage_place);
    case KILN_USER_BASE_VERTEX: break;
    case KILN_USER_DRAW_ID: record.set(at.needs_draw_id, 1); break;
    case KILN_USER_BASE_INSTANCE: record.set(at.needs_base_instance, 1); break;
    default: throw Fallback("the shader reads the view index, or another value that RADV would not set");
  }
  return at.places.element(at.first_stage_place + 1);
}

void fit_user_sgprs(Record& record, const Program& program) {
  const RecordLayout& at = record.layout();
  const Member lds_layout = at.places.element(place::kNggLdsLayout);
  const bool sets_lds_layout = record.get(lds_layout) != place::kNone;
  record.set(at.sets_enabled, 0);
  for (uint32_t n = 0; n < place::kSets; ++n) record.set(at.set_places.element(n), place::kNone);
  for (uint32_t n = place::kRingTable + 1; n < at.place_count; ++n) record.set(at.places.element(n), place::kNone);

  uint32_t end = 0;
  for (const KilnUserSgpr& data : std::span(program.executable.user_sgprs, program.executable.user_sgpr_count)) {
    // RADV always sets these, and sets them there.
    if (data.content == KILN_USER_SCRATCH_BASE || data.content == KILN_USER_RING_TABLE) continue;
    const uint32_t sgpr = data.sgpr - (program.is_ngg() ? kMergedFirstUserSgpr : 0);
    extend_place(record, note_user_data(record, data), sgpr);
    end = std::max(end, sgpr + 1);
  }
  if (!sets_lds_layout) return;
  // RADV writes this value whether the shader wants it or not, so it gets a register that is not loaded.
  fall_back_if(end == kGraphicsUserSgprs, "the vertex shader leaves no user SGPR for RADV");
  extend_place(record, lds_layout, end);
}

void fit_common(Record& record, const Recipe& recipe, const Program& program, uint32_t rsrc1, uint32_t rsrc2) {
  const RecordLayout& at = record.layout();
  const KilnExecutable& executable = program.executable;
  record.replace_code(code_of(program), executable.code_bytes);
  record.set(at.rsrc1, program[rsrc1]);
  record.set(at.rsrc2, program[rsrc2]);
  // RADV divides by these two.
  record.set(at.sgprs, std::max(executable.sgprs, 1U));
  record.set(at.vgprs, std::max(executable.vgprs, 1U));
  record.set(at.scratch_bytes_of_wave,
             vk::align_up(uint64_t{executable.scratch_bytes} * executable.wave_size, kScratchStep));
  record.set(at.push_constant_bytes, recipe.state.push_constant_bytes);
  fit_user_sgprs(record, program);
}

void fit_position_exports(Record& record, const Program& program) {
  using namespace vs_out_cntl;
  const RecordLayout& at = record.layout();
  const uint32_t control = program[kPaClVsOutCntl];
  record.set(at.writes_point_size, kUseVtxPointSize.get(control));
  record.set(at.writes_layer, kUseVtxRenderTargetIndx.get(control));
  record.set(at.writes_viewport, kUseVtxViewportIndx.get(control));
  record.set(at.clip_mask, kClipDistEna.get(control));
  record.set(at.cull_mask, kCullDistEna.get(control) & ~kClipDistEna.get(control));
  record.set(at.positions, std::popcount(program[kSpiShaderPosFormat]));
  record.set(at.vs_out_cntl, control);
  record.set(at.pos_format, program[kSpiShaderPosFormat]);
}

/// Attribute n of the pixel shader stands for location n, whatever it holds.
void fit_parameters(Record& record, const Program& program) {
  const RecordLayout& at = record.layout();
  uint32_t parameters = 0;
  for (uint32_t n = 0; n < ps_in_control::kNumInterp.get(program[kSpiPsInControl]); ++n) {
    const uint32_t parameter = ps_input_cntl::kOffset.get(program[kSpiPsInputCntl0 + 4 * n]);
    const bool is_exported = parameter != ps_input_cntl::kOffsetUseDefault;
    record.set(at.parameter_of_location.element(n), is_exported ? parameter : kNoParameter);
    if (is_exported) parameters = std::max(parameters, parameter + 1);
  }
  record.set(at.parameters, parameters);
  record.set(at.vs_out_config, program[kSpiVsOutConfig]);
}

void fit_primitive_id(Record& record, const Recipe& recipe, const Program& program) {
  const RecordLayout& at = record.layout();
  record.set(at.exports_primitive_id, 1);
  if (!program.is_ngg()) return;
  // The code then assembles the primitives itself, in LDS.
  fall_back_if(recipe.has_dynamic_topology, "the fragment shader reads the primitive id, and the topology is dynamic");
  fall_back_if(record.get(at.group_vertices) > ge_cntl::kVertGrpSize.get(program[kGeCntl]) ||
                   record.get(at.group_primitives) > ge_cntl::kPrimGrpSize.get(program[kGeCntl]),
               "RADV's NGG groups are too large for Kiln's primitive ids");
  record.set(at.passes_primitives_through, 0);
  record.set(at.primitiveid_en, primitiveid_en::kNggDisableProvokReuse(1));
}

void fit_vertex(Record& record, const Recipe& recipe, const Program& program) {
  const RecordLayout& at = record.layout();
  // Late allocation must be off with scratch, and a release that stores register values has decided it for the probe.
  fall_back_if(program.executable.scratch_bytes != 0 && at.pos_format, "the vertex shader needs scratch memory");
  fit_common(record, recipe, program, program.is_ngg() ? kSpiShaderPgmRsrc1Gs : kSpiShaderPgmRsrc1Vs,
             program.is_ngg() ? kSpiShaderPgmRsrc2Gs : kSpiShaderPgmRsrc2Vs);
  uint32_t buffers = 0;
  for (uint32_t binding : std::span(program.pipeline.vertex_buffers, program.pipeline.vertex_buffer_count))
    buffers |= 1U << binding;
  record.set(at.vertex_buffer_mask, buffers);
  record.set(at.has_buffer_for_each_attribute, recipe.state.robust_buffer_access);
  fit_position_exports(record, program);
  fit_parameters(record, program);
  // Chips differ in which of this register's bits they have.
  if (program[kVgtPrimitiveidEn] != 0) fit_primitive_id(record, recipe, program);
}

void fit_pixel_inputs(Record& record, const Program& program) {
  using namespace ps_input;
  const RecordLayout& at = record.layout();
  const uint32_t enabled = program[kSpiPsInputEna];
  // RADV lets the chip skip the centroid's weights in a covered pixel if the centre's are there. Kiln's code does not.
  const auto has_both = [&](Field center, Field centroid) {
    return (center.get(enabled) & centroid.get(enabled)) != 0;
  };
  fall_back_if(has_both(kPerspCenterEna, kPerspCentroidEna) || has_both(kLinearCenterEna, kLinearCentroidEna),
               "the fragment shader interpolates both at the centre and at the centroid");
  record.set(at.input_ena, enabled);
  record.set(at.input_addr, program[kSpiPsInputAddr]);
  record.set(at.reads_coverage, kSampleCoverageEna.get(enabled));
  record.set(at.per_sample, program.pipeline.per_sample);

  const uint32_t count = ps_in_control::kNumInterp.get(program[kSpiPsInControl]);
  uint32_t locations = 0;
  uint32_t interpolated = 0;
  for (uint32_t n = 0; n < count; ++n) {
    const uint32_t control = program[kSpiPsInputCntl0 + 4 * n];
    if (ps_input_cntl::kPtSpriteTex.get(control) != 0) {
      fall_back_if(n != 0, "the point coordinates are not the first attribute");
      record.set(at.reads_point_coord, 1);
    } else {
      locations |= 1U << n;
      if (ps_input_cntl::kFlatShade.get(control) == 0) interpolated |= 1U << n;
    }
  }
  record.set(at.inputs, count);
  record.set(at.input_locations, locations);
  record.set(at.interpolated_inputs, interpolated);
  record.set(at.ps_in_control,
             ps_in_control::kNumInterp(count) | (program[kSpiPsInControl] & ps_in_control::kPsW32En.mask()));
}

void fit_depth_export(Record& record, const Program& program, bool has_alpha) {
  using namespace db_shader_control;
  const RecordLayout& at = record.layout();
  const uint32_t control = program[kDbShaderControl];
  const bool depth = kZExportEnable.get(control) != 0;
  const bool stencil = kStencilTestValExportEnable.get(control) != 0;
  const bool mask = kMaskExportEnable.get(control) != 0;
  // RADV chooses a narrower format than Kiln for these two.
  fall_back_if(mask && !depth && !has_alpha, "the fragment shader writes the sample mask but no depth");
  fall_back_if(has_alpha && !stencil && !mask, "the fragment shader writes depth with alpha to coverage");
  record.set(at.writes_depth, depth);
  record.set(at.writes_stencil, stencil);
  record.set(at.writes_sample_mask, mask);
  record.set(at.writes_alpha_with_depth, has_alpha);
  record.set(at.discards, kKillEnable.get(control));
  record.set(at.has_early_tests, kDepthBeforeShader.get(control));
  record.set(at.writes_memory, kExecOnNoop.get(control));
  record.set(at.z_format, program[kSpiShaderZFormat]);
  const uint32_t workarounds =
      kDualQuadDisable.mask() | kOverrideIntrinsicRateEnable.mask() | kOverrideIntrinsicRate.mask();
  record.set(at.db_shader_control, (control & ~workarounds) | (record.get(at.db_shader_control) & workarounds));
}

/// The register lists the formats by export, and the record by location.
void fit_color_exports(Record& record, const Program& program) {
  const RecordLayout& at = record.layout();
  uint32_t formats = 0;
  for (uint32_t n = 0; n < program.pipeline.color_export_count; ++n) {
    const uint32_t location = std::max(program.pipeline.color_exports[n], n);  // A second blend source is at 1.
    formats |= export_field(location)(export_field(n).get(program[kSpiShaderColFormat]));
  }
  record.set(at.color_formats, formats);
  record.set(at.color_mask, program[kCbShaderMask]);
}

void fit_fragment(Record& record, const Recipe& recipe, const Program& program) {
  fit_common(record, recipe, program, kSpiShaderPgmRsrc1Ps, kSpiShaderPgmRsrc2Ps);
  fit_pixel_inputs(record, program);
  const bool covers_by_depth_export = program.chip.has_alpha_in_depth_export && recipe.state.alpha_to_coverage;
  fit_depth_export(record, program, covers_by_depth_export && program[kSpiShaderZFormat] != 0);
  fit_color_exports(record, program);
  const bool has_attachments =
      std::ranges::count(recipe.bindings, KILN_DESCRIPTOR_INPUT_ATTACHMENT, &KilnDescriptorBinding::type) != 0;
  fall_back_if(has_attachments && vs_out_cntl::kUseVtxRenderTargetIndx.get(program[kPaClVsOutCntl]) != 0,
               "the pipeline has input attachments and chooses a layer");
  record.set(record.layout().reads_attachments, has_attachments);
}

}  // namespace

std::vector<Record> fit_records(Probes& probes, const Recipe& recipe, const KilnPipelineProperties& pipeline) {
  const Chip& chip = probes.chip();
  const RegisterValues registers = named_registers(pipeline, chip);
  const Program first = {pipeline, *pipeline.executables[0], chip, registers};
  if (first.executable.hardware_stage == KILN_HARDWARE_CS) {
    Record record = probes.compute(std::to_array(pipeline.workgroup_size), first.executable.wave_size);
    fit_common(record, recipe, first, kComputePgmRsrc1, kComputePgmRsrc2);
    record.set(record.layout().rsrc3, first[kComputePgmRsrc3]);
    return {record};
  }
  const Program second = {pipeline, *pipeline.executables[1], chip, registers};
  std::vector<Record> records = probes.graphics({first.executable.wave_size, second.executable.wave_size});
  fit_vertex(records[0], recipe, first);
  if (recipe.has_fragment_stage) {
    fit_fragment(records[1], recipe, second);
  } else {
    records.pop_back();
  }
  return records;
}

}  // namespace kiln::layer
