#include "isa/amd/abi/formats.h"

#include <array>
#include <span>

namespace kiln::amd {
namespace {

using enum Numeric;
using reg::DataFormat;

constexpr std::array kByteKinds{Unorm, Snorm, Uscaled, Sscaled, Uint, Sint, Srgb};
constexpr std::array kShortKinds{Unorm, Snorm, Uscaled, Sscaled, Uint, Sint, Float};
constexpr std::array kTenBitKinds{Unorm, Snorm, Uscaled, Sscaled, Uint, Sint};
constexpr std::array kWordKinds{Uint, Sint, Float};
constexpr std::array kUnormOnly{Unorm};
constexpr std::array kFloatOnly{Float};

/// Formats that differ only in their numeric kind. Vulkan and the hardware number those in the same order.
struct Family {
  uint32_t first;
  std::span<const Numeric> kinds;
  uint8_t channels;
  uint8_t bits;
  DataFormat first_fetch = DataFormat::Invalid;
  bool packed = false;
  bool blue_first = false;
};

constexpr auto kFamilies = std::to_array<Family>({
    {1, kUnormOnly, 2, 4},                                                // R4G4
    {2, kUnormOnly, 4, 4},                                                // R4G4B4A4
    {3, kUnormOnly, 4, 4},                                                // B4G4R4A4
    {4, kUnormOnly, 3, 6},                                                // R5G6B5
    {5, kUnormOnly, 3, 6},                                                // B5G6R5
    {6, kUnormOnly, 4, 5},                                                // R5G5B5A1
    {7, kUnormOnly, 4, 5},                                                // B5G5R5A1
    {8, kUnormOnly, 4, 5},                                                // A1R5G5B5
    {9, kByteKinds, 1, 8, DataFormat::F8Unorm},                           // R8
    {16, kByteKinds, 2, 8, DataFormat::F8Unorm},                          // R8G8
    {23, kByteKinds, 3, 8, DataFormat::F8Unorm},                          // R8G8B8
    {30, kByteKinds, 3, 8, DataFormat::F8Unorm, false, true},             // B8G8R8
    {37, kByteKinds, 4, 8, DataFormat::F8Unorm},                          // R8G8B8A8
    {44, kByteKinds, 4, 8, DataFormat::F8Unorm, false, true},             // B8G8R8A8
    {51, kByteKinds, 4, 8, DataFormat::F8_8_8_8Unorm, true},              // A8B8G8R8
    {58, kTenBitKinds, 4, 10, DataFormat::F2_10_10_10Unorm, true, true},  // A2R10G10B10
    {64, kTenBitKinds, 4, 10, DataFormat::F2_10_10_10Unorm, true},        // A2B10G10R10
    {70, kShortKinds, 1, 16, DataFormat::F16Unorm},                       // R16
    {77, kShortKinds, 2, 16, DataFormat::F16Unorm},                       // R16G16
    {84, kShortKinds, 3, 16, DataFormat::F16Unorm},                       // R16G16B16
    {91, kShortKinds, 4, 16, DataFormat::F16Unorm},                       // R16G16B16A16
    {98, kWordKinds, 1, 32, DataFormat::F32Uint},                         // R32
    {101, kWordKinds, 2, 32, DataFormat::F32Uint},                        // R32G32
    {104, kWordKinds, 3, 32, DataFormat::F32Uint},                        // R32G32B32
    {107, kWordKinds, 4, 32, DataFormat::F32Uint},                        // R32G32B32A32
    {110, kWordKinds, 1, 64, DataFormat::F32Uint},                        // R64
    {113, kWordKinds, 2, 64, DataFormat::F32Uint},                        // R64G64
    {116, kWordKinds, 3, 64, DataFormat::F32Uint},                        // R64G64B64
    {119, kWordKinds, 4, 64, DataFormat::F32Uint},                        // R64G64B64A64
    {122, kFloatOnly, 3, 11, DataFormat::F10_11_11Float, true},           // B10G11R11
    {123, kFloatOnly, 3, 9},                                              // E5B9G9R9
    {1000340000, kUnormOnly, 4, 4},                                       // A4R4G4B4
    {1000340001, kUnormOnly, 4, 4},                                       // A4B4G4R4
    {1000470000, kUnormOnly, 4, 5},                                       // A1B5G5R5
    {1000470001, kUnormOnly, 4, 8},                                       // A8, whose one channel is the fourth.
});

}  // namespace

std::optional<FormatInfo> describe(Format format) {
  for (const Family& family : kFamilies) {
    const uint32_t member = static_cast<uint32_t>(format) - family.first;
    if (member >= family.kinds.size()) continue;
    FormatInfo info{family.channels, family.bits, family.kinds[member], family.packed, family.blue_first};
    if (family.first_fetch != DataFormat::Invalid && info.numeric != Srgb) {
      info.fetch = static_cast<DataFormat>(static_cast<uint32_t>(family.first_fetch) + member);
    }
    return info;
  }
  return std::nullopt;
}

reg::ExportFormat export_format(const FormatInfo& format, bool blends) {
  using enum reg::ExportFormat;
  const bool wide_norm = format.bits == 16 && (format.numeric == Unorm || format.numeric == Snorm);
  // Blending may read alpha whatever the attachment holds, and cannot take the two normalised formats.
  if (format.bits == 32 || (wide_norm && blends)) {
    return blends || format.channels > 2 ? ABGR32 : format.channels == 2 ? GR32 : R32;
  }
  if (wide_norm) return format.numeric == Unorm ? Unorm16 : Snorm16;
  if (format.is_integer()) return format.numeric == Uint ? Uint16 : Sint16;
  return Fp16;
}

}  // namespace kiln::amd
