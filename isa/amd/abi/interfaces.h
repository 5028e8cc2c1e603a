// Plans where a pipeline meets fixed function at its two ends: the vertex buffers, and a pixel's inputs and exports.
// Each function fills in its members of one part of a StageAbi, and throws if the state does not fit the shader.
#pragma once

#include "isa/amd/abi/stage_abi.h"

namespace kiln::amd {

/// Without attributes in the state there is one buffer, with the declared inputs packed in order.
void plan_fetches(const PipelineState& state, UsedShader first, VertexAbi& vertex);

void plan_pixel_inputs(const PipelineState& state, const ir::Shader& shader, const Usage& usage, PixelAbi& pixel);
void plan_pixel_exports(const PipelineAbi& pipeline, const ir::Shader& shader, const Usage& usage, PixelAbi& pixel);

}  // namespace kiln::amd
