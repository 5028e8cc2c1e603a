// The layer's own small shaders, as SPIR-V. Each has the entry point "main".
#pragma once

#include <array>
#include <cstdint>
#include <vector>

namespace kiln::layer {

/// Stores a word to set 0, binding 0.
std::vector<uint32_t> compute_probe(const std::array<uint32_t, 3>& workgroup_size);

/// Takes its position from its lane's number, which keeps RADV from culling in the shader.
std::vector<uint32_t> vertex_probe();

/// Outputs its coordinates, which keeps RADV from forcing a coarse shading rate.
std::vector<uint32_t> fragment_probe();

std::vector<uint32_t> empty_fragment_shader();

}  // namespace kiln::layer
