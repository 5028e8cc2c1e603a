// A sampler's descriptor, for one that is compiled into a shader.
#pragma once

#include "ir/pipeline_state.h"
#include "isa/amd/encoding/chip.h"
#include "isa/sampler_state.h"

namespace kiln::amd {

SamplerDescriptor sampler_descriptor(const enc::Chip& chip, const isa::SamplerState& sampler);

}  // namespace kiln::amd
