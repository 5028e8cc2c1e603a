// AMD's passes, run by name on one shader and printed: the target's half of `kiln opt`.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include "isa/amd/encoding/chip.h"
#include "isa/target.h"

namespace kiln::amd {

/// A lowering that is named, or `select`, first runs the lowerings before it that have not run, since it relies on
/// them.
std::string run_named_passes(const enc::Chip& chip, ir::Shader& shader, std::span<const std::string> names,
                             const isa::CodeOptions& options);

/// The text's first line has the last word on the chip and the wave size, and the options on the registers.
std::string run_named_passes(const enc::Chip& chip, std::string_view machine_text, std::span<const std::string> names,
                             const isa::CodeOptions& options);

}  // namespace kiln::amd
