// Immutable samplers that are known by their Vulkan state, and so serve any target.
#pragma once

#include <span>
#include <string_view>

#include "ir/pipeline_state.h"
#include "isa/sampler_state.h"

namespace kiln::api {

using isa::SamplerState;

struct ImmutableSampler {
  size_t binding = 0;  // An index into the layout's bindings.
  SamplerState state;
  bool is_embedded = false;  // Its set has no memory, so it can only be compiled in.
};

/// The state, with the target's descriptor for each of the samplers. Throws Error.
PipelineState with_samplers(PipelineState state, std::span<const ImmutableSampler> samplers, std::string_view target);

}  // namespace kiln::api
