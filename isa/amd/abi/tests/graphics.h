// Compiles graphics shaders under --check, and draws with their ELF files on the simulator.
#pragma once

#include <gmock/gmock.h>

#include <array>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "ir/pipeline_state.h"
#include "ir/stage.h"
#include "isa/object/pipeline.h"

namespace kiln::amd::test {

/// GLSL without its #version line, in pipeline order.
using Sources = std::vector<std::pair<Stage, std::string>>;

/// The pipeline has been written as an ELF file and read back.
object::Pipeline compile_graphics(const Sources& sources, const std::string& options, const PipelineState& state = {});

using Texel = std::array<uint32_t, 4>;

/// Draws two triangles without vertex buffers or descriptors, with the code and registers of all the parts together.
/// The attachment has two layers of one texel each, and there are two equal viewports. Returns the layers' texels.
std::array<Texel, 2> draw_two_triangles(std::span<const object::Pipeline> parts);

}  // namespace kiln::amd::test
