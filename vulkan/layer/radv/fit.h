// Turns the records of a probe into those of a pipeline that Kiln compiled.
#pragma once

#include <vector>

#include "api/kiln.h"
#include "vulkan/layer/program/recipe.h"
#include "vulkan/layer/radv/probes.h"

namespace kiln::layer {

/// Throws Fallback if a record cannot say what the code needs.
std::vector<Record> fit_records(Probes& probes, const Recipe& recipe, const KilnPipelineProperties& pipeline);

}  // namespace kiln::layer
