// AMD's chips as targets. This is the only header of this folder that api/ sees.
#pragma once

#include <string_view>

#include "isa/target.h"

namespace kiln::amd {

/// Takes LLVM's name for a chip, and gives null for any other.
const isa::Target* find_target(std::string_view name);

}  // namespace kiln::amd
