// From a pipeline's linked shaders to the programs of AMD's hardware stages, and the registers that launch them.
#pragma once

#include <span>
#include <vector>

#include "isa/amd/encoding/chip.h"
#include "isa/target.h"

namespace kiln::amd {

class Backend;

/// The wave size that a shader requires, or that the other shader of its program does; 0 if neither has one.
/// Throws Error if they disagree, or if the chip lacks that size.
uint32_t required_wave_size(const enc::Chip& chip, std::span<const isa::ShaderRequest> requests, size_t shader);

void generate_pipeline(const enc::Chip& chip, isa::Job& job, Backend& backend);

/// Every pass that generate_pipeline() may run, in order.
std::vector<isa::Pass> list_passes();

}  // namespace kiln::amd
