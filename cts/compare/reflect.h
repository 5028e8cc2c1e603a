// The pipeline state that shaders imply, by the rules of docs/state-file.md. SPIRV-Cross reads the modules, so that
// the other side of a comparison owes nothing to Kiln.
#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "cts/script/script.h"

namespace kiln::cts {

using StageFiles = std::map<VkShaderStageFlagBits, std::filesystem::path>;

/// Files `NAME.STAGE.spv` that share a path and a name are one pipeline, named by its path under `root`.
std::map<std::string, StageFiles> find_pipelines(const std::filesystem::path& root);

struct Scalar {
  enum class Role : uint8_t { Plain, Diagonal, OffDiagonal, Address };  // The middle two are parts of matrices.
  Field field;
  Role role = Role::Plain;
};

/// The scalars of a buffer: those at fixed places, then those of an element that repeats to the buffer's end.
struct Block {
  std::vector<Scalar> head;
  uint32_t head_bytes = 0;
  std::vector<Scalar> element;
  uint32_t stride = 0;
};

struct ImageKind {
  VkImageViewType view_type = VK_IMAGE_VIEW_TYPE_2D;
  Numeric numeric = Numeric::Sfloat;
  bool is_depth = false;
  bool is_multisampled = false;
  std::string_view format;  // If one is declared, its Vulkan name without `VK_FORMAT_`.
};

/// What reflection says of a pipeline: all that is needed to create it and to feed it.
struct Interface {
  struct Stage {
    VkShaderStageFlagBits stage;
    std::vector<uint32_t> words;
    std::string entry;
  };
  std::vector<Stage> stages;
  VkShaderStageFlags stage_mask = 0;
  std::map<uint32_t, std::map<uint32_t, VkDescriptorSetLayoutBinding>> sets;
  std::map<Slot, Block> blocks;
  std::map<Slot, ImageKind> images;  // And texel buffers.
  Block push_block;
  uint32_t push_bytes = 0;
  bool uses_addresses = false;
  std::vector<VkVertexInputAttributeDescription> attributes;
  uint32_t vertex_stride = 0;
  std::vector<VkFormat> colors;
  uint32_t patch_points = 3;
  VkPrimitiveTopology topology = VK_PRIMITIVE_TOPOLOGY_TRIANGLE_LIST;
};

Interface reflect(const StageFiles& files);

}  // namespace kiln::cts
