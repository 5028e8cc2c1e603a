// What the passes of opt/ need to know about AMD's chips.
#pragma once

#include "isa/amd/encoding/chip.h"
#include "opt/lower/capabilities.h"
#include "opt/passes.h"

namespace kiln::amd {

opt::Options optimizer_options(const enc::Chip& chip);

opt::Capabilities capabilities(const enc::Chip& chip, uint32_t wave_size);

}  // namespace kiln::amd
