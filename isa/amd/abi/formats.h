// What the compiler must know about a VkFormat: how to fetch it as a vertex attribute, and how to export to it.
#pragma once

#include <cstdint>
#include <optional>

#include "ir/pipeline_state.h"
#include "isa/amd/registers/descriptors.h"

namespace kiln::amd {

enum class Numeric : uint8_t { Unorm, Snorm, Uscaled, Sscaled, Uint, Sint, Float, Srgb };

struct FormatInfo {
  uint8_t channels = 4;
  uint8_t bits = 32;  // Of the widest channel.
  Numeric numeric = Numeric::Float;
  bool packed = false;      // The channels share one word, and are fetched together.
  bool blue_first = false;  // Red and blue are exchanged in memory.
  /// Fetches one channel, or all of a packed format. Invalid where the format cannot be fetched.
  reg::DataFormat fetch = reg::DataFormat::Invalid;

  [[nodiscard]] bool is_integer() const { return numeric == Numeric::Uint || numeric == Numeric::Sint; }
};

std::optional<FormatInfo> describe(Format format);

reg::ExportFormat export_format(const FormatInfo& format, bool blends);

}  // namespace kiln::amd
