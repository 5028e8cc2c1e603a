// The driver's whole view of Kiln: shaders and state in, an ELF file out.
#pragma once

#include "vulkan/driver/descriptors/layout.h"
#include "vulkan/driver/pipelines/graphics_state.h"
#include "vulkan/shared/capture.h"
#include "vulkan/shared/compiler_pool.h"

namespace kiln::vk {

struct ShaderSource {
  VkShaderStageFlagBits stage;
  std::span<const uint32_t> spirv;
  const char* entry_point;
  VkSpecializationInfo specialization;
  uint32_t required_subgroup_size;  // 0 if there is none.
};

struct PipelineSource {
  std::vector<ShaderSource> shaders;
  const PipelineLayout& layout;
  const GraphicsState* graphics;  // Null for compute.
  Robustness robustness;
};

/// Which descriptor an attribute is fetched through. One that is shared must end at the last vertex that is whole, so
/// for exact bounds each attribute gets its own.
inline uint32_t vertex_descriptor_of(const VkVertexInputAttributeDescription& attribute, const Robustness& robustness) {
  return robustness.buffers2 ? attribute.location : attribute.binding;
}

/// Any number of threads may call it at once. Each function throws Failure with the reason.
class Compiler {
 public:
  /// `text` has options, spelt as on kiln's command line.
  explicit Compiler(const std::string& text);
  std::vector<uint8_t> compile(const PipelineSource& source);
  std::string disassemble(std::span<const uint8_t> elf);

 private:
  Owned<KilnOptions, kiln_options_destroy> options_;
  CompilerPool pool_;
  std::unique_ptr<Capture> capture_;
};

/// The state with which the source is compiled. Its shaders play no part.
std::shared_ptr<const KilnPipelineState> compiler_state(const PipelineSource& source);

/// With its version.
std::string compiler_name();

}  // namespace kiln::vk
