// The rules of pipeline state that hold whatever the shaders are.
#pragma once

#include "ir/pipeline_state.h"

namespace kiln::api {

/// Throws Error for state that contradicts itself or exceeds a limit.
void check_state(const PipelineState& state);

}  // namespace kiln::api
