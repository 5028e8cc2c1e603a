#pragma once

#include "ir/shader.h"
#include "isa/amd/encoding/chip.h"

namespace kiln::amd {

/// The wave size of a High shader for which nobody has asked for one.
uint32_t default_wave_size(const enc::Chip& chip, const ir::Shader& shader);

}  // namespace kiln::amd
