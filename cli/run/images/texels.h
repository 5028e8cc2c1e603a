// Between arrays of layers, rows, columns and channels, and the texels of a format.
#pragma once

#include "cli/run/formats/array.h"
#include "cts/script/script.h"

namespace kiln::cli::run {

/// Bytes that go to an sRGB format are taken to be encoded already.
Bytes pack_texels(const Array& layers, const cts::Layout& format);

/// The first level of the image. The channels keep their type, unless the format packs them, or they are sRGB and
/// `is_linear` asks for them to be decoded.
Array unpack_texels(const cts::Buffer& image, std::span<const uint8_t> bytes, bool is_linear);

/// Adds every smaller level to an image that has its first, each the mean of the one before.
void add_mip_levels(cts::Buffer& image);

}  // namespace kiln::cli::run
