// RDNA3 has gathers with a texel offset only at level 0.
#pragma once

#include <array>

#include "ir/builder.h"
#include "isa/amd/registers/chip_layout.h"

namespace kiln::amd {

using ImageArgs = std::array<ir::Value, static_cast<size_t>(ir::ImageArg::Count)>;

/// If a gather has an offset and a level or a bias, gives it a whole level and moved coordinates instead.
void fold_offset_of_gather(ir::Builder& b, const reg::ChipLayout& layout, ImageArgs& args);

}  // namespace kiln::amd
