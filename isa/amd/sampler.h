// A sampler's descriptor, for one that is compiled into a shader.
#pragma once

#include <optional>

#include "ir/pipeline_state.h"
#include "isa/amd/encoding/chip.h"
#include "isa/sampler_state.h"

namespace kiln::amd {

/// Nothing for a family whose fields are not known here.
std::optional<SamplerDescriptor> sampler_descriptor(const enc::Chip& chip, const isa::SamplerState& sampler);

}  // namespace kiln::amd
