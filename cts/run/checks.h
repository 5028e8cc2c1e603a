// Compares what a script expects with what its buffers hold. Each check describes a mismatch, or gives nothing.
#pragma once

#include "cts/script/png.h"
#include "cts/script/script.h"

namespace kiln::cts {

struct Contents {
  const Buffer& buffer;
  std::span<const uint8_t> bytes;
};

using Mismatch = std::optional<std::string>;

Mismatch check_values(const ExpectValues& expect, Contents actual);
Mismatch check_pixels(const ExpectPixels& expect, Contents actual);
Mismatch check_buffers(const ExpectBuffers& expect, Contents actual, Contents expected);

/// Nothing unless the buffer is an image of more than one texel.
std::optional<Picture> to_picture(Contents contents);

}  // namespace kiln::cts
