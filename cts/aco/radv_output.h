// Converts what RADV made into a pipeline of ours.
#pragma once

#include "cts/aco/radv.h"

namespace kiln::aco {

/// Throws vk::Failure for what it cannot read.
object::Pipeline convert(const RadvOutput& output, const vk::PipelineSource& source, const enc::Chip& chip);

}  // namespace kiln::aco
