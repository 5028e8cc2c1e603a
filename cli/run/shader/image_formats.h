// Image formats, by GLSL's names and by Vulkan's.
#pragma once

#include <string_view>

#include "cli/run/shader/interface.h"

namespace kiln::cli::run {

/// Takes `rgba16f`, `R16G16B16A16_SFLOAT` and `VK_FORMAT_R16G16B16A16_SFLOAT`. Throws Error.
cts::Layout find_format(std::string_view name);

/// GLSL's name of the format that an image is declared with, or an empty one.
std::string_view declared_format(const ImageKind& kind);

/// The format that has this many channels of one kind of number.
cts::Layout plain_format(const Field& scalar, uint32_t channels);

inline bool is_integer(Numeric numeric) { return numeric == Numeric::Uint || numeric == Numeric::Sint; }

}  // namespace kiln::cli::run
