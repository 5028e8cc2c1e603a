#include "api/c_input.h"

#include <fmt/core.h>

#include <array>

#include "api/c_structs.h"
#include "api/check_state.h"

namespace kiln::api {
namespace {

static_assert(KILN_STAGE_COMPUTE == static_cast<int>(Stage::Compute));
static_assert(KILN_DESCRIPTOR_INPUT_ATTACHMENT == static_cast<int>(DescriptorType::InputAttachment));

template <class Word>
uint64_t load(const unsigned char* bytes) {
  Word word = 0;
  std::memcpy(&word, bytes, sizeof word);
  return word;
}

Specialization read_specialization(const KilnSpecializationEntry& entry, std::span<const unsigned char> data) {
  if (entry.offset > data.size() || entry.size > data.size() - entry.offset) {
    bad_input(fmt::format("specialization constant {} lies outside specialization_data", entry.id));
  }
  const unsigned char* bytes = data.data() + entry.offset;
  switch (entry.size) {
    case 1: return {entry.id, Specialization::Kind::Bits, load<uint8_t>(bytes)};
    case 2: return {entry.id, Specialization::Kind::Bits, load<uint16_t>(bytes)};
    case 4: return {entry.id, Specialization::Kind::Bits, load<uint32_t>(bytes)};
    case 8: return {entry.id, Specialization::Kind::Bits, load<uint64_t>(bytes)};
    default: return {entry.id, Specialization::Kind::Misfit, entry.size};
  }
}

std::vector<Specialization> read_specializations(const KilnStageInfo& info) {
  const auto data = checked_span(static_cast<const unsigned char*>(info.specialization_data),
                                 info.specialization_data_size, "specialization_data");
  std::vector<Specialization> values;
  for (const auto& entry :
       checked_span(info.specialization_entries, info.specialization_count, "specialization_entries")) {
    values.push_back(read_specialization(entry, data));
  }
  std::ranges::sort(values, {}, &Specialization::id);
  if (const auto twin = std::ranges::adjacent_find(values, {}, &Specialization::id); twin != values.end()) {
    bad_input(fmt::format("specialization constant {} has two values", twin->id));
  }
  return values;
}

StageInput convert_stage(const KilnStageInfo& info) {
  StageInput input;
  input.stage = read_enum(info.stage, Stage::Compute, "KilnStage");
  input.name = info.name != nullptr ? info.name : fmt::format("<{}>", stage_name(input.stage));
  if (info.entry_point != nullptr) input.entry_point = info.entry_point;
  input.required_subgroup_size = info.required_subgroup_size;
  in_stage(input, [&] {
    const uint32_t size = info.required_subgroup_size;
    if (size != 0 && size != 32 && size != 64) bad_input(fmt::format("a subgroup has 32 or 64 lanes, not {}", size));
    input.spirv = checked_span(info.spirv, info.spirv_word_count, "spirv");
    input.specializations = read_specializations(info);
  });
  return input;
}

DescriptorType convert_descriptor_type(uint32_t type) {
  if (type == KILN_DESCRIPTOR_INLINE_UNIFORM_BLOCK) return DescriptorType::InlineUniformBlock;
  return read_enum(type, DescriptorType::InputAttachment, "KilnDescriptorType");
}

DescriptorBinding convert_binding(const KilnDescriptorBinding& source) {
  DescriptorBinding binding{source.set, source.binding, convert_descriptor_type(source.type), source.count};
  if (source.has_placement) binding.placement = {source.offset, source.stride, source.sampler_offset};
  if (source.has_immutable_sampler) binding.immutable_sampler = std::to_array(source.immutable_sampler);
  return binding;
}

VertexAttribute convert_attribute(const KilnVertexAttribute& source) {
  return {source.location, source.binding, Format{source.format}, source.offset, source.per_instance};
}

ColorTarget convert_target(const KilnColorTarget& source) {
  return {Format{source.format}, read_enum<uint8_t>(source.write_mask, 0xf, "write mask"), source.blend};
}

void attach_callbacks(Options& options, const KilnOptions& given) {
  if (given.on_dump != nullptr) {
    options.on_dump = [given](std::string_view pass, Stage stage, const std::string& text) {
      given.on_dump(given.user_data, std::string(pass).c_str(), static_cast<uint32_t>(stage), text.c_str());
    };
  }
  if (given.on_timing != nullptr) {
    options.on_timing = [given](std::string_view pass, uint64_t nanoseconds) {
      given.on_timing(given.user_data, std::string(pass).c_str(), nanoseconds);
    };
  }
}

}  // namespace

std::vector<StageInput> read_stages(const KilnStageInfo* stages, size_t count) {
  std::vector<StageInput> inputs = read_array(stages, count, "stages", convert_stage);
  arrange_stages(inputs);
  return inputs;
}

PipelineState read_state(const KilnPipelineState* source) {
  constexpr std::array kTopologies = {Topology::Triangles, Topology::Points, Topology::Lines};
  PipelineState state;
  if (source == nullptr) return state;
  const KilnPipelineState given = read_struct(source, "state");
  if (given.has_layout) {
    state.layout = {read_array(given.bindings, given.binding_count, "bindings", convert_binding),
                    given.push_constant_bytes};
  }
  if (given.has_vertex_attributes) {
    state.vertex_attributes =
        read_array(given.vertex_attributes, given.vertex_attribute_count, "vertex_attributes", convert_attribute);
  }
  if (given.has_color_targets) {
    state.color_targets = read_array(given.color_targets, given.color_target_count, "color_targets", convert_target);
  }
  state.topology = kTopologies[read_enum(given.topology, KILN_TOPOLOGY_LINES, "KilnTopology")];
  state.patch_control_points = given.patch_control_points;
  state.lower_left_domain_origin = given.lower_left_domain_origin;
  state.samples = std::max(given.samples, 1U);
  state.sample_shading = given.sample_shading;
  state.alpha_to_coverage = given.alpha_to_coverage;
  state.dual_source_blend = given.dual_source_blend;
  state.multiview = given.multiview;
  state.robust_buffer_access = given.robust_buffer_access;
  if (given.robustness / 2 >= KILN_NULL_DESCRIPTORS) bad_input("robustness has an unknown bit");
  state.robust_buffer_access2 = (given.robustness & KILN_ROBUST_BUFFER_ACCESS_2) != 0;
  state.robust_image_access = (given.robustness & KILN_ROBUST_IMAGE_ACCESS) != 0;
  state.null_descriptors = (given.robustness & KILN_NULL_DESCRIPTORS) != 0;
  const uint32_t absent = given.absent_descriptor_features;
  if (absent >= 2 * KILN_COMPRESSED_STORAGE_IMAGES) bad_input("absent_descriptor_features has an unknown bit");
  state.fmask_descriptors = (absent & KILN_FMASK_DESCRIPTORS) == 0;
  state.truncating_samplers = (absent & KILN_TRUNCATING_SAMPLERS) == 0;
  state.compressed_storage_images = (absent & KILN_COMPRESSED_STORAGE_IMAGES) == 0;
  if (given.conventions / 2 >= KILN_DYNAMIC_BUFFER_TABLE) bad_input("conventions has an unknown bit");
  if ((given.conventions & KILN_ALL_GROUP_COUNTS) != 0) state.group_counts = GroupCounts::All;
  if ((given.conventions & KILN_GROUP_COUNT_POINTER) != 0) state.group_counts = GroupCounts::Pointer;
  state.dynamic_buffer_table = (given.conventions & KILN_DYNAMIC_BUFFER_TABLE) != 0;
  state.sealed = given.sealed;
  if (given.has_pointer_high) state.pointer_high = given.pointer_high;
  check_state(state);
  return state;
}

Options read_options(const KilnOptions* source) {
  Options options;
  if (source == nullptr) return options;
  const KilnOptions given = read_struct(source, "options");
  if (given.target != nullptr) options.target = given.target;
  options.wave_size = given.wave_size;
  options.max_vgprs = given.max_vgprs;
  options.max_sgprs = given.max_sgprs;
  options.force_spill = given.force_spill;
  options.optimize = !given.no_optimize;
  if (given.search > 1) bad_input("options: search is neither 0 nor 1");
  options.search = given.search != 0;
  options.check = given.check;
  options.time_passes = given.time_passes;
  options.disabled_passes = read_names(given.disabled_passes, given.disabled_pass_count, "disabled_passes");
  options.dumped_passes = read_names(given.dumped_passes, given.dumped_pass_count, "dumped_passes");
  attach_callbacks(options, given);
  check_options(options);
  return options;
}

}  // namespace kiln::api
