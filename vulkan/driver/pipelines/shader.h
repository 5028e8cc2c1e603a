// Shader objects. Kiln compiles whole pipelines, so a graphics shader keeps its SPIR-V until a draw names the other
// stages and the state.
#pragma once

#include "vulkan/driver/pipelines/cache.h"
#include "vulkan/driver/pipelines/pipeline.h"

namespace kiln::vk {

/// By the number of their stage's bit; null where there is none.
using GraphicsShaders = std::array<Shader*, 5>;

struct Shader {
 public:
  /// Throws Failure.
  Shader(Device& device, const VkShaderCreateInfoEXT& info);
  ~Shader() { forget_private_data(this); }

  std::vector<uint8_t> binary() const;
  const Pipeline* compute_pipeline() const { return compute_.get(); }
  /// Of the vertex shader, which keeps the pipelines that it has been part of. Only running commands call it.
  const Pipeline& link(const GraphicsShaders& shaders, const GraphicsState& state);

 private:
  struct Code {
    std::vector<uint32_t> spirv;
    std::vector<char> entry_point;  // With its terminator.
    std::vector<VkSpecializationMapEntry> constants;
    std::vector<uint8_t> constant_data;
    std::vector<uint32_t> subgroup_size;  // Always one.

    static void for_each_part(auto& code, auto visit) {
      visit(code.spirv), visit(code.entry_point), visit(code.constants), visit(code.constant_data);
      visit(code.subgroup_size);
    }
  };

  void read_binary(std::span<const uint8_t> bytes);
  ShaderSource source() const;

  Device& device_;
  VkShaderStageFlagBits stage_;
  PipelineLayout layout_;
  Code code_;
  std::unique_ptr<VkPipeline_T> compute_;
  std::map<Hash, std::unique_ptr<VkPipeline_T>> linked_;
};

}  // namespace kiln::vk
