// The inputs of kiln.h as the compiler's own types. Each function checks its result, and throws Error.
#pragma once

#include <vector>

#include "api/kiln.h"
#include "api/options.h"
#include "api/stage_input.h"
#include "ir/pipeline_state.h"

namespace kiln::api {

std::vector<StageInput> read_stages(const KilnStageInfo* stages, size_t count);
PipelineState read_state(const KilnPipelineState* source);
Options read_options(const KilnOptions* source);

}  // namespace kiln::api
