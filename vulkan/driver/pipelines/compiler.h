// The driver's whole view of a compiler: shaders and state in, an ELF file out. The shipped driver links
// kiln_compiler.cpp behind it; a test build links another compiler, to check the simulator.
#pragma once

#include <memory>

#include "vulkan/driver/descriptors/layout.h"
#include "vulkan/driver/pipelines/graphics_state.h"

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
  bool robust_buffers;
};

/// Any number of threads may call it at once.
class Compiler {
 public:
  virtual ~Compiler() = default;
  /// Throws Failure with the reason.
  virtual std::vector<uint8_t> compile(const PipelineSource& source) = 0;
  /// Empty if this compiler has no disassembler.
  virtual std::string disassemble(std::span<const uint8_t> elf) = 0;
  /// See sim::Options::unconfirmed_errata.
  virtual bool avoids_unconfirmed_errata() const { return true; }
};

/// `options` are spelt as on kiln's command line. Throws Failure with the reason.
std::unique_ptr<Compiler> make_compiler(const std::string& options);

/// With its version.
std::string compiler_name();

}  // namespace kiln::vk
