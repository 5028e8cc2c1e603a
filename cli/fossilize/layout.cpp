#include "cli/fossilize/layout.h"

#include <fmt/core.h>
#include <vulkan/vulkan_core.h>

#include <algorithm>

#include "ir/diagnostic.h"

namespace kiln::cli::fossilize {
namespace {

constexpr size_t kMaxCapturedSets = 32;
constexpr float kMaxAnisotropy = 16;

/// Nothing if its descriptor depends on more than the capture says, as it does on the place of a custom border colour.
std::optional<api::SamplerState> read_sampler(const Node& info) {
  api::SamplerState sampler;
  for (const Node& link : info.list("pNext")) {
    if (link["sType"].number() != VK_STRUCTURE_TYPE_SAMPLER_REDUCTION_MODE_CREATE_INFO) return std::nullopt;
    sampler.reduction = link["reductionMode"].number();
  }
  const uint32_t flags = info["flags"].number();
  const uint32_t magnification = info["magFilter"].number();
  const uint32_t minification = info["minFilter"].number();
  sampler.linear_magnification = magnification == VK_FILTER_LINEAR;
  sampler.linear_minification = minification == VK_FILTER_LINEAR;
  sampler.linear_mipmaps = info["mipmapMode"].number() == VK_SAMPLER_MIPMAP_MODE_LINEAR;
  sampler.address_modes = {info["addressModeU"].number(), info["addressModeV"].number(), info["addressModeW"].number()};
  sampler.lod_bias = info["mipLodBias"].real();
  sampler.min_lod = info["minLod"].real();
  sampler.max_lod = info["maxLod"].real();
  if (info["anisotropyEnable"].flag())
    sampler.max_anisotropy = static_cast<uint32_t>(std::clamp(info["maxAnisotropy"].real(), 1.0F, kMaxAnisotropy));
  if (info["compareEnable"].flag()) sampler.compare_op = info["compareOp"].number();
  sampler.unnormalized = info["unnormalizedCoordinates"].flag();
  sampler.seamless_cubes = (flags & VK_SAMPLER_CREATE_NON_SEAMLESS_CUBE_MAP_BIT_EXT) == 0;
  // Without a border in use, the colour need not be valid.
  if (std::ranges::count(sampler.address_modes, uint32_t{VK_SAMPLER_ADDRESS_MODE_CLAMP_TO_BORDER}) != 0)
    sampler.border_color = info["borderColor"].number();

  const bool is_plain = (flags & ~uint32_t{VK_SAMPLER_CREATE_NON_SEAMLESS_CUBE_MAP_BIT_EXT}) == 0 &&
                        std::max(magnification, minification) <= VK_FILTER_LINEAR &&
                        std::ranges::max(sampler.address_modes) <= VK_SAMPLER_ADDRESS_MODE_MIRROR_CLAMP_TO_EDGE &&
                        sampler.compare_op <= VK_COMPARE_OP_ALWAYS &&
                        sampler.border_color <= VK_BORDER_COLOR_INT_OPAQUE_WHITE &&
                        sampler.reduction <= VK_SAMPLER_REDUCTION_MODE_MAX;
  return is_plain ? std::optional(sampler) : std::nullopt;
}

std::optional<DescriptorType> descriptor_type(uint32_t type) {
  if (type <= VK_DESCRIPTOR_TYPE_INPUT_ATTACHMENT) return static_cast<DescriptorType>(type);
  if (type == VK_DESCRIPTOR_TYPE_INLINE_UNIFORM_BLOCK) return DescriptorType::InlineUniformBlock;
  // It takes the same room. A shader that uses one is refused for its ray queries.
  if (type == VK_DESCRIPTOR_TYPE_ACCELERATION_STRUCTURE_KHR) return DescriptorType::StorageBuffer;
  return std::nullopt;
}

/// One descriptor that Kiln lacks moves the others of its set, so the set is refused whole.
struct SetReader {
  SharedObjects& objects;
  std::vector<DescriptorBinding> bindings;
  std::vector<api::ImmutableSampler> samplers;
  std::string obstacle;

  void read(const Node& info, uint32_t set) {
    const bool has_no_memory =
        (info["flags"].number() & VK_DESCRIPTOR_SET_LAYOUT_CREATE_EMBEDDED_IMMUTABLE_SAMPLERS_BIT_EXT) != 0;
    for (const Node& binding : info.list("bindings")) {
      const uint32_t number = binding["descriptorType"].number();
      const std::optional<DescriptorType> type = descriptor_type(number);
      if (!type) {
        const bool is_mutable = number == VK_DESCRIPTOR_TYPE_MUTABLE_EXT;
        obstacle = is_mutable ? "a mutable descriptor" : fmt::format("a descriptor of type {}", number);
        continue;
      }
      const bool has_sampler = type == DescriptorType::Sampler || type == DescriptorType::CombinedImageSampler;
      const bool is_compiled_in =
          has_sampler && add_immutable_sampler(binding.list("immutableSamplers"), has_no_memory);
      if (has_no_memory && !is_compiled_in) obstacle = "an embedded sampler with a custom border or another extension";
      bindings.push_back({set, binding["binding"].number(), *type, binding["descriptorCount"].number()});
    }
  }

  /// Those that cannot be compiled in are loaded from the set, where drivers write them too.
  bool add_immutable_sampler(const std::vector<Node>& handles, bool is_embedded) {
    std::optional<api::SamplerState> sampler;
    for (const Node& handle : handles) {
      if (handle.hash() == 0) return false;
      const Node& info = objects.at(Tag::Sampler, handle.hash());
      if (info.extension(VK_STRUCTURE_TYPE_SAMPLER_YCBCR_CONVERSION_CREATE_INFO)) obstacle = "a YCbCr sampler";
      if (&handle == &handles.front()) sampler = read_sampler(info);
      if (handle.hash() != handles.front().hash()) sampler.reset();
    }
    if (sampler) samplers.push_back({bindings.size(), *sampler, is_embedded});
    return sampler.has_value();
  }
};

bool is_dynamic_buffer(const DescriptorBinding& binding) {
  return binding.type == DescriptorType::UniformBufferDynamic || binding.type == DescriptorType::StorageBufferDynamic;
}

void add_set(const Node& info, uint32_t set, SharedObjects& objects, CapturedState& captured) {
  SetReader reader{objects};
  reader.read(info, set);
  std::vector<DescriptorBinding>& bindings = captured.state.layout->bindings;
  if (!reader.obstacle.empty()) {
    captured.refused_sets[set] = reader.obstacle;
    // The dynamic buffers of all sets lie in one row, so these still decide where those of later sets are.
    std::ranges::copy_if(reader.bindings, std::back_inserter(bindings), is_dynamic_buffer);
    return;
  }
  for (const auto& [binding, sampler, is_embedded] : reader.samplers)
    captured.samplers.push_back({bindings.size() + binding, sampler, is_embedded});
  bindings.insert(bindings.end(), reader.bindings.begin(), reader.bindings.end());
}

}  // namespace

void read_layout(std::span<const Node> pipelines, SharedObjects& objects, CapturedState& captured) {
  PipelineLayout& layout = captured.state.layout.emplace();
  std::map<uint32_t, const Node*> sets;
  for (const Node& pipeline : pipelines) {
    const Hash hash = pipeline["layout"].hash();
    if (hash == 0) continue;
    const Node& info = objects.at(Tag::PipelineLayout, hash);
    for (const Node& range : info.list("pushConstantRanges")) {
      const uint64_t end = uint64_t{range["offset"].number()} + range["size"].number();
      layout.push_constant_bytes = static_cast<uint32_t>(std::clamp<uint64_t>(end, layout.push_constant_bytes, ~0U));
    }
    const std::vector<Node> handles = info.list("setLayouts");
    if (handles.size() > kMaxCapturedSets) unsupported("a layout of more than 32 descriptor sets");
    for (uint32_t set = 0; set < handles.size(); ++set) {
      if (handles[set].hash() == 0) continue;
      const Node& set_info = objects.at(Tag::SetLayout, handles[set].hash());
      if (!set_info.list("bindings").empty()) sets.emplace(set, &set_info);
    }
  }
  for (const auto& [set, info] : sets) add_set(*info, set, objects, captured);
}

}  // namespace kiln::cli::fossilize
