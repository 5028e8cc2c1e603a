#pragma once

#include "ir/rebuilder.h"
#include "ir/shader.h"
#include "isa/abi/stage_abi.h"

namespace kiln::isa {

struct Lowered {
  StageAbi abi;
  uint32_t private_bytes = 0;  // The scratch that a lane's variables take.
};

/// High to Low: bindings become descriptor loads, variables scratch, built-ins launch registers, outputs exports.
Lowered lower(ir::Shader& shader, const PipelineAbi& pipeline, uint32_t wave_size, ir::Workspace& workspace,
              ir::Simplifier simplifier);

}  // namespace kiln::isa
