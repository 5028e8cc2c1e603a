// The pipeline state that shaders imply, by the rules of docs/state-file.md. SPIRV-Cross reads the modules, so that
// the other side of a comparison owes nothing to Kiln.
#pragma once

#include <vulkan/vulkan.h>

#include <filesystem>
#include <map>
#include <string>
#include <vector>

namespace kiln::bench {

using StageFiles = std::map<VkShaderStageFlagBits, std::filesystem::path>;

/// What reflection says of a pipeline: all that is needed to create it.
struct Pipeline {
  struct Stage {
    VkShaderStageFlagBits stage;
    std::vector<uint32_t> words;
    std::string entry;
  };
  std::vector<Stage> stages;
  VkShaderStageFlags stage_mask = 0;
  std::map<uint32_t, std::map<uint32_t, VkDescriptorSetLayoutBinding>> sets;
  uint32_t push_bytes = 0;
  std::vector<VkVertexInputAttributeDescription> attributes;
  uint32_t vertex_stride = 0;
  std::vector<VkFormat> colors;
  uint32_t patch_points = 3;
  VkPrimitiveTopology topology = VK_PRIMITIVE_TOPOLOGY_TRIANGLE_LIST;
};

Pipeline reflect(const StageFiles& files);

}  // namespace kiln::bench
