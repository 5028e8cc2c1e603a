#include "vulkan/layer/output/capture.h"

#include <fcntl.h>

#include <algorithm>
#include <array>
#include <nlohmann/json.hpp>

#include "vulkan/layer/output/files.h"

namespace kiln::layer {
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
  const bool is_inline = binding.type == KILN_DESCRIPTOR_INLINE_UNIFORM_BLOCK;
  Json json = {{"set", binding.set},
               {"binding", binding.binding},
               {"type", is_inline ? "inline_uniform_block" : kTypeNames.at(binding.type)},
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

std::string shader_path(const Shader& shader) {
  return "shaders/" + hex(shader.module->hash) + "." + kExtensions.at(shader.stage) + ".spv";
}

Json stage_json(const Shader& shader) { return {{"file", shader_path(shader)}, {"entry", shader.entry_point}}; }

Json list_json(const auto& items, auto convert) {
  Json list = Json::array();
  for (const auto& item : items) list.push_back(convert(item));
  return list;
}

Json state_json(const Recipe& recipe) {
  const KilnPipelineState& state = recipe.state;
  return {
      {"layout",
       {{"push_constant_bytes", state.push_constant_bytes}, {"bindings", list_json(recipe.bindings, binding_json)}}},
      {"vertex_attributes", list_json(recipe.attributes, attribute_json)},
      {"color_targets", list_json(recipe.targets, target_json)},
      {"topology", kTopologyNames.at(state.topology)},
      {"patch_control_points", state.patch_control_points},
      {"lower_left_domain_origin", state.lower_left_domain_origin},
      {"samples", state.samples},
      {"sample_shading", state.sample_shading},
      {"alpha_to_coverage", state.alpha_to_coverage},
      {"dual_source_blend", state.dual_source_blend},
      {"robust_buffer_access", state.robust_buffer_access},
      {"robust_buffer_access2", (state.robustness & KILN_ROBUST_BUFFER_ACCESS_2) != 0},
      {"robust_image_access", (state.robustness & KILN_ROBUST_IMAGE_ACCESS) != 0},
      {"null_descriptors", (state.robustness & KILN_NULL_DESCRIPTORS) != 0},
      {"group_counts", (state.conventions & KILN_GROUP_COUNT_POINTER) != 0 ? "pointer" : "all"},
      {"dynamic_buffer_table", (state.conventions & KILN_DYNAMIC_BUFFER_TABLE) != 0},
      {"sealed", true}};
}

std::string manifest_line(const std::string& name, const Recipe& recipe) {
  Json pipeline = {{"name", name},
                   {"targets", Json::array({recipe.target})},
                   {"stages", list_json(recipe.shaders, stage_json)},
                   {"state", state_json(recipe)}};
  if (recipe.wave_size != 0) pipeline["options"] = {{"wave", recipe.wave_size}};
  return pipeline.dump();
}

/// A file that an earlier run left cut short is written again.
void save_shader(const std::filesystem::path& path, const Module& module) {
  const std::string_view bytes(reinterpret_cast<const char*>(module.words.data()), 4 * module.words.size());
  const File file(path, O_WRONLY);
  if (file.size() != bytes.size()) file.write_from(0, bytes);
}

}  // namespace

void Capture::add(const Recipe& recipe) {
  const std::string name = hex(recipe.hash());
  const std::scoped_lock lock(mutex_);
  if (names_.contains(name)) return;
  std::filesystem::create_directories(manifest_.parent_path() / "shaders");
  for (const Shader& shader : recipe.shaders)
    save_shader(manifest_.parent_path() / shader_path(shader), *shader.module);

  const File file(manifest_, O_RDWR);
  file.lock();
  if (file.size() == 0) file.write_from(0, std::string(kHead).append(kTail));
  if (file.size() < known_bytes_) known_bytes_ = 0;
  // Other processes, and earlier runs, may have added pipelines.
  const std::string added = file.read_from(known_bytes_);
  if (!added.ends_with(kTail) || (known_bytes_ == 0 && !added.starts_with(kHead)))
    throw std::runtime_error(manifest_.string() + " is not as the layer wrote it, so nothing is added to it");
  for (size_t at = added.find(kBeforeName); at != std::string::npos; at = added.find(kBeforeName, at + 1))
    names_.insert(added.substr(at + kBeforeName.size(), name.size()));
  known_bytes_ += added.size() - kTail.size();
  if (names_.contains(name)) return;

  const std::string separator = known_bytes_ == kHead.size() ? "\n" : ",\n";
  try {
    file.write_from(known_bytes_, separator + manifest_line(name, recipe).append(kTail));
  } catch (const std::system_error&) {
    file.write_from(known_bytes_, kTail);  // The disk is full, and the pipelines before must stay readable.
    throw;
  }
}

}  // namespace kiln::layer
