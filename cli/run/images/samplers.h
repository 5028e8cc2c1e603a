// Samplers, with the modes of --sampler.
#pragma once

#include "cli/run/inputs/cells.h"

namespace kiln::cli::run {

/// `format` is that of the image, if the sampler has one. Throws a frontend::SourceError.
VkSamplerCreateInfo make_sampler(const Cell& cell, const cts::Layout* format);

}  // namespace kiln::cli::run
