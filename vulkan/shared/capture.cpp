#include "vulkan/shared/capture.h"

#include <fcntl.h>
#include <vulkan/vulkan_core.h>

#include <algorithm>
#include <array>
#include <nlohmann/json.hpp>
#include <span>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "vulkan/shared/files.h"
#include "vulkan/shared/specialize.h"

namespace kiln::vk {
namespace {

using Json = nlohmann::ordered_json;

constexpr std::string_view kHead = R"({"version": 1, "pipelines": [)";
constexpr std::string_view kTail = "\n]}\n";
constexpr std::string_view kBeforeName = R"({"name":")";

constexpr std::pair<std::string_view, uint32_t> kFormatNames[] = {
#include "cli/format_names.inc"
};

// By the numbers of kiln.h.
constexpr std::array kExtensions = {"vert", "tesc", "tese", "geom", "frag", "comp"};
constexpr std::array kTopologyNames = {"triangles", "points", "lines"};
constexpr std::array kTypeNames = {"sampler",
                                   "combined_image_sampler",
                                   "sampled_image",
                                   "storage_image",
                                   "uniform_texel_buffer",
                                   "storage_texel_buffer",
                                   "uniform_buffer",
                                   "storage_buffer",
                                   "uniform_buffer_dynamic",
                                   "storage_buffer_dynamic",
                                   "input_attachment"};

std::string format_name(uint32_t format) {
  const auto* found = std::ranges::find(kFormatNames, format, &std::pair<std::string_view, uint32_t>::second);
  return found != std::end(kFormatNames) ? std::string(found->first) : std::to_string(format);
}

Json binding_json(const KilnDescriptorBinding& binding) {
  Json json = {{"set", binding.set},
               {"binding", binding.binding},
               {"type", binding.type == KILN_DESCRIPTOR_INLINE_UNIFORM_BLOCK ? "inline_uniform_block"
                                                                             : kTypeNames.at(binding.type)},
               {"count", binding.count},
               {"placement",
                {{"offset", binding.offset}, {"stride", binding.stride}, {"sampler_offset", binding.sampler_offset}}}};
  if (binding.has_immutable_sampler) json["immutable_sampler"] = binding.immutable_sampler;
  return json;
}

Json attribute_json(const KilnVertexAttribute& attribute) {
  return {{"location", attribute.location},
          {"binding", attribute.binding},
          {"format", format_name(attribute.format)},
          {"offset", attribute.offset},
          {"per_instance", attribute.per_instance}};
}

Json target_json(const KilnColorTarget& target) {
  if (target.format == VK_FORMAT_UNDEFINED) return nullptr;
  std::string channels;
  for (uint32_t n = 0; n < 4; ++n) {
    if ((target.write_mask >> n & 1) != 0) channels += "rgba"[n];
  }
  return {{"format", format_name(target.format)}, {"write_mask", channels}, {"blend", target.blend}};
}

/// A file that an earlier run left cut short is written again.
Json save_stage(const std::filesystem::path& folder, const KilnStageInfo& stage) {
  std::vector<uint32_t> words(stage.spirv, stage.spirv + stage.spirv_word_count);
  const VkSpecializationInfo values = {static_cast<uint32_t>(stage.specialization_count),
                                       reinterpret_cast<const VkSpecializationMapEntry*>(stage.specialization_entries),
                                       stage.specialization_data_size, stage.specialization_data};
  if (const char* obstacle = specialize(words, values)) throw std::runtime_error(obstacle);
  const std::string_view bytes(reinterpret_cast<const char*>(words.data()), 4 * words.size());
  const std::string path =
      "shaders/" + hex(XXH3_64bits(bytes.data(), bytes.size())) + "." + kExtensions.at(stage.stage) + ".spv";
  const File file(folder / path, O_WRONLY);
  if (file.size() != bytes.size()) file.write_from(0, bytes);
  return {{"file", path}, {"entry", stage.entry_point}};
}

const char* group_counts_name(uint64_t conventions) {
  if ((conventions & KILN_GROUP_COUNT_POINTER) != 0) return "pointer";
  return (conventions & KILN_ALL_GROUP_COUNTS) != 0 ? "all" : "used";
}

Json list_json(const auto* items, size_t count, auto convert) {
  Json list = Json::array();
  for (const auto& item : std::span(items, count)) list.push_back(convert(item));
  return list;
}

Json state_json(const KilnPipelineState& state) {
  Json json = {{"layout",
                {{"push_constant_bytes", state.push_constant_bytes},
                 {"bindings", list_json(state.bindings, state.binding_count, binding_json)}}},
               {"vertex_attributes", list_json(state.vertex_attributes, state.vertex_attribute_count, attribute_json)},
               {"color_targets", list_json(state.color_targets, state.color_target_count, target_json)},
               {"topology", kTopologyNames.at(state.topology)},
               {"patch_control_points", state.patch_control_points},
               {"lower_left_domain_origin", state.lower_left_domain_origin},
               {"samples", std::max(state.samples, 1U)},
               {"sample_shading", state.sample_shading},
               {"alpha_to_coverage", state.alpha_to_coverage},
               {"dual_source_blend", state.dual_source_blend},
               {"robust_buffer_access", state.robust_buffer_access},
               {"robust_buffer_access2", (state.robustness & KILN_ROBUST_BUFFER_ACCESS_2) != 0},
               {"robust_image_access", (state.robustness & KILN_ROBUST_IMAGE_ACCESS) != 0},
               {"null_descriptors", (state.robustness & KILN_NULL_DESCRIPTORS) != 0},
               {"group_counts", group_counts_name(state.conventions)},
               {"dynamic_buffer_table", (state.conventions & KILN_DYNAMIC_BUFFER_TABLE) != 0},
               {"sealed", state.sealed}};
  if (state.multiview) json["multiview"] = true;
  if (state.has_pointer_high) json["pointer_high"] = state.pointer_high;
  return json;
}

/// Saves the shaders, and gives the pipeline's line of the manifest.
std::string save(const std::filesystem::path& folder, const std::string& name, const KilnPipelineInfo& info) {
  std::filesystem::create_directories(folder / "shaders");
  Json stages = Json::array();
  uint32_t wave_size = info.options->wave_size;  // A manifest has one for all stages.
  for (const KilnStageInfo& stage : std::span(info.stages, info.stage_count)) {
    stages.push_back(save_stage(folder, stage));
    if (stage.required_subgroup_size != 0) wave_size = stage.required_subgroup_size;
  }
  Json pipeline = {{"name", name}, {"stages", stages}, {"state", state_json(*info.state)}};
  if (info.options->target) pipeline["targets"] = Json::array({info.options->target});
  if (wave_size != 0) pipeline["options"] = {{"wave", wave_size}};
  return pipeline.dump();
}

}  // namespace

void Capture::add(const std::string& name, const KilnPipelineInfo& pipeline) {
  const std::scoped_lock lock(mutex_);
  if (names_.contains(name)) return;
  const std::string line = save(manifest_.parent_path(), name, pipeline);

  const File file(manifest_, O_RDWR);
  file.lock();
  if (file.size() == 0) file.write_from(0, std::string(kHead).append(kTail));
  if (file.size() < known_bytes_) known_bytes_ = 0;
  // Other processes, and earlier runs, may have added pipelines.
  const std::string added = file.read_from(known_bytes_);
  if (!added.ends_with(kTail) || (known_bytes_ == 0 && !added.starts_with(kHead)))
    throw std::runtime_error(manifest_.string() + " is not as it was captured, so nothing is added to it");
  for (size_t at = added.find(kBeforeName); at != std::string::npos; at = added.find(kBeforeName, at + 1))
    names_.insert(added.substr(at + kBeforeName.size(), name.size()));
  known_bytes_ += added.size() - kTail.size();
  if (names_.contains(name)) return;

  const std::string separator = known_bytes_ == kHead.size() ? "\n" : ",\n";
  try {
    file.write_from(known_bytes_, separator + line + std::string(kTail));
  } catch (const std::system_error&) {
    file.write_from(known_bytes_, kTail);  // The disk is full, and the pipelines before must stay readable.
    throw;
  }
}

}  // namespace kiln::vk
