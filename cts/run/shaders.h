// From a script's shaders to SPIR-V, and what that SPIR-V asks of a device.
#pragma once

#include "cts/script/script.h"

namespace kiln::cts {

using Words = std::vector<uint32_t>;

/// Valid SPIR-V of the lowest version at which the shader builds.
Words compile_shader(const Shader& shader);
/// Runs the passes of SPIRV-Tools that `flags` name.
Words optimize(const Words& words, const std::vector<std::string>& flags);
/// Adds the features that the module's capabilities and extensions need, which many scripts leave unsaid.
void add_module_requirements(const Words& words, Requirements& requirements);
/// Builds glslang's tables, so that processes forked afterwards need not.
void warm_up_compiler();

}  // namespace kiln::cts
