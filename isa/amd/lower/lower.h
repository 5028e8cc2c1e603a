#pragma once

#include "ir/rebuilder.h"
#include "ir/shader.h"
#include "isa/amd/abi/stage_abi.h"

namespace kiln::amd {

struct Lowered {
  StageAbi abi;
  uint32_t private_bytes = 0;  // The scratch that a lane's variables take.
  uint32_t pointer_high = 0;   // The upper half of the pointers that have 32 bits.
  bool robust_buffers = false;
  bool exact_bounds = false;  // An access within its buffer must succeed, even beside one that is not.
};

/// High to Low: bindings become descriptor loads, variables scratch, built-ins launch registers, outputs exports.
/// Takes the one or two stages that run as one program, and leaves it in the last.
Lowered lower(std::span<ir::Shader> shaders, const PipelineAbi& pipeline, uint32_t wave_size, ir::Workspace& workspace,
              ir::Simplifier simplifier);

/// Replaces the body of a geometry shader that has been compiled by the Low IR of its copy shader.
Lowered lower_copy_shader(ir::Shader& geometry, const PipelineAbi& pipeline, const StageAbi& geometry_abi,
                          ir::Workspace& workspace, ir::Simplifier simplifier);

}  // namespace kiln::amd
