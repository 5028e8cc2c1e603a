#include "api/c_pipeline.h"

#include "isa/object/elf.h"

namespace {

namespace object = kiln::object;

static_assert(KILN_HARDWARE_CS == static_cast<int>(object::HardwareStage::Cs));
static_assert(KILN_USER_DYNAMIC_BUFFER_TABLE == static_cast<int>(object::UserData::DynamicBufferTable));

uint32_t stage_mask(const object::Pipeline& pipeline, object::HardwareStage stage) {
  uint32_t mask = 0;
  for (const object::EntryPoint& entry : pipeline.reflection.entry_points) {
    if (entry.runs_as == stage) mask |= 1U << static_cast<uint32_t>(entry.stage);
  }
  return mask;
}

uint32_t descriptor_type(object::DescriptorKind kind) {
  if (kind == object::DescriptorKind::InlineUniformBlock) return KILN_DESCRIPTOR_INLINE_UNIFORM_BLOCK;
  return static_cast<uint32_t>(kind);
}

KilnStatistics view_of(const object::Statistics& source) {
  return {.struct_size = sizeof(KilnStatistics),
          .instructions = source.instructions,
          .cycles = source.cycles,
          .spilled_sgprs = source.spilled_sgprs,
          .spilled_vgprs = source.spilled_vgprs,
          .spills = source.spills,
          .fills = source.fills,
          .max_waves = source.max_waves,
          .wait_states = source.wait_states};
}

}  // namespace

KilnPipeline::KilnPipeline(object::Pipeline pipeline, std::vector<uint8_t> elf)
    : pipeline_(std::move(pipeline)), elf_(std::move(elf)), code_(object::text_section(pipeline_)) {
  for (const object::RegisterValue& entry : pipeline_.registers) registers_.push_back({entry.address, entry.value});
  for (size_t i = 0; i < pipeline_.executables.size(); ++i) add_executable(i);
  for (const object::DescriptorSlot& slot : pipeline_.descriptor_layout) add_binding(slot);
  const auto [width, height, depth] = pipeline_.reflection.workgroup_size;
  properties_ = {.struct_size = sizeof properties_,
                 .target = pipeline_.target.c_str(),
                 .code = code_.data(),
                 .code_bytes = 4 * code_.size(),
                 .executables = executable_pointers_.data(),
                 .executable_count = executable_pointers_.size(),
                 .registers = registers_.data(),
                 .register_count = registers_.size(),
                 .bindings = binding_pointers_.data(),
                 .binding_count = binding_pointers_.size(),
                 .vertex_buffers = pipeline_.vertex_buffers.data(),
                 .vertex_buffer_count = pipeline_.vertex_buffers.size(),
                 .color_exports = pipeline_.color_exports.data(),
                 .color_export_count = pipeline_.color_exports.size(),
                 .push_constant_bytes = pipeline_.reflection.push_constant_bytes,
                 .pointer_high = pipeline_.pointer_high,
                 .workgroup_size = {width, height, depth},
                 .per_sample = pipeline_.per_sample};
}

void KilnPipeline::add_executable(size_t index) {
  const object::Executable& source = pipeline_.executables[index];
  ExecutableView& view = executables_.emplace_back();
  for (const object::UserSgpr& entry : source.user_sgprs) {
    view.user_sgprs.push_back({entry.sgpr, static_cast<uint32_t>(entry.content), entry.index});
  }
  view.statistics = view_of(source.statistics);
  view.executable = {.struct_size = sizeof view.executable,
                     .hardware_stage = static_cast<uint32_t>(source.stage),
                     .stage_mask = stage_mask(pipeline_, source.stage),
                     .symbol = object::symbol_name(source.stage).data(),  // A literal, so it ends in a zero.
                     .entry_offset = object::entry_offset(pipeline_, index),
                     .code_bytes = static_cast<uint32_t>(4 * source.code.size()),
                     .wave_size = source.wave_size,
                     .sgprs = source.sgprs,
                     .vgprs = source.vgprs,
                     .lds_bytes = source.lds_bytes,
                     .scratch_bytes = source.scratch_bytes,
                     .user_sgprs = view.user_sgprs.data(),
                     .user_sgpr_count = view.user_sgprs.size(),
                     .statistics = &view.statistics};
  executable_pointers_.push_back(&view.executable);
}

void KilnPipeline::add_binding(const object::DescriptorSlot& slot) {
  bindings_.push_back({.struct_size = sizeof(KilnDescriptorBinding),
                       .set = slot.set,
                       .binding = slot.binding,
                       .type = descriptor_type(slot.kind),
                       .count = slot.count,
                       .has_placement = true,
                       .offset = slot.offset,
                       .stride = slot.stride,
                       .sampler_offset = slot.sampler_offset});
  binding_pointers_.push_back(&bindings_.back());
}
