// Lowers arithmetic: what only the High level has, what the chip lacks, and what it does slowly.
#pragma once

#include "isa/amd/lower/walk.h"

namespace kiln::amd::lowering {

ir::Value lower_arithmetic(Walk& walk, ir::Value value);

}  // namespace kiln::amd::lowering
