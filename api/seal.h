// A digest that ties a compiled pipeline to its inputs, so that a stale or damaged file is found without compiling.
#pragma once

#include <cstdint>
#include <span>

#include "api/options.h"
#include "api/stage_input.h"
#include "ir/pipeline_state.h"
#include "isa/object/pipeline.h"

namespace kiln::api {

/// Never 0. Of the options only the wave size counts, since no other changes what the code computes.
uint64_t make_seal(const object::Pipeline& pipeline, std::span<const StageInput> stages, const PipelineState& state,
                   const Options& options);

/// Throws Error unless the pipeline bears the seal of these inputs.
void check_seal(const object::Pipeline& pipeline, std::span<const StageInput> stages, const PipelineState& state,
                const Options& options);

}  // namespace kiln::api
