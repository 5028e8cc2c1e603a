// A surface of the framebuffer, mapped for the length of a draw.
#pragma once

#include "sim/fault.h"
#include "sim/graphics/fixed_function.h"
#include "sim/memory.h"

namespace kiln::sim {

struct SampleAddress {
  uint32_t x = 0, y = 0, layer = 0, sample = 0;
};

class Attachment {
 public:
  Attachment(const Surface& surface, const FixedFunctionState& state, const Memory& memory)
      : surface_(surface), samples_(state.multisample.samples) {
    const Framebuffer& framebuffer = state.framebuffer;
    if (surface.format == DataFormat::Invalid || !framebuffer.width || !framebuffer.height || !framebuffer.layers)
      return;
    format_ = find_format(surface.format);
    if (!format_) throw Fault("an attachment's format is not simulated");
    const SampleAddress last = {framebuffer.width - 1, framebuffer.height - 1, framebuffer.layers - 1, samples_ - 1};
    size_ = offset(last) + format_->bytes;
    bytes_ = memory.at(surface.address, size_);
  }

  explicit operator bool() const { return format_ != nullptr; }
  const FormatInfo& format() const { return *format_; }
  /// In bytes, from the surface's address to the end of its last texel.
  uint64_t size() const { return size_; }
  uint8_t* texel(SampleAddress at) const {
    at.sample = surface_.sample_map.place_of(at.sample);
    return bytes_ + offset(at);
  }

 private:
  uint64_t offset(const SampleAddress& at) const {
    return at.layer * surface_.layer_pitch + uint64_t{at.y} * surface_.row_pitch +
           (at.x * samples_ + at.sample) * format_->bytes;
  }

  Surface surface_;
  uint32_t samples_;
  const FormatInfo* format_ = nullptr;
  uint8_t* bytes_ = nullptr;
  uint64_t size_ = 0;
};

}  // namespace kiln::sim
