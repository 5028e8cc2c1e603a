// Reads a format's layout off its name, and converts the values of single fields.
#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <limits>

#include "cts/script/layout.h"

namespace kiln::cts {
namespace {

constexpr std::string_view kNumericNames[] = {"UNORM", "SNORM", "USCALED", "SSCALED", "UINT",
                                              "SINT",  "SRGB",  "SFLOAT",  "UFLOAT"};

using enum Numeric;
constexpr Numeric kBytes[] = {Unorm, Snorm, Uscaled, Sscaled, Uint, Sint, Srgb};
constexpr Numeric kTenBits[] = {Unorm, Snorm, Uscaled, Sscaled, Uint, Sint};
constexpr Numeric kShorts[] = {Unorm, Snorm, Uscaled, Sscaled, Uint, Sint, Sfloat};
constexpr Numeric kWords[] = {Uint, Sint, Sfloat};
constexpr Numeric kUnorm[] = {Unorm};
constexpr Numeric kUfloat[] = {Ufloat};

/// Formats that differ only in their numeric type, which Vulkan numbers consecutively.
struct Family {
  std::string_view channels;
  VkFormat first;
  std::span<const Numeric> numerics;
  std::string_view suffix;
};

constexpr Family kFamilies[] = {
    {"R4G4", VK_FORMAT_R4G4_UNORM_PACK8, kUnorm, "_PACK8"},
    {"R4G4B4A4", VK_FORMAT_R4G4B4A4_UNORM_PACK16, kUnorm, "_PACK16"},
    {"B4G4R4A4", VK_FORMAT_B4G4R4A4_UNORM_PACK16, kUnorm, "_PACK16"},
    {"R5G6B5", VK_FORMAT_R5G6B5_UNORM_PACK16, kUnorm, "_PACK16"},
    {"B5G6R5", VK_FORMAT_B5G6R5_UNORM_PACK16, kUnorm, "_PACK16"},
    {"R5G5B5A1", VK_FORMAT_R5G5B5A1_UNORM_PACK16, kUnorm, "_PACK16"},
    {"B5G5R5A1", VK_FORMAT_B5G5R5A1_UNORM_PACK16, kUnorm, "_PACK16"},
    {"A1R5G5B5", VK_FORMAT_A1R5G5B5_UNORM_PACK16, kUnorm, "_PACK16"},
    {"R8", VK_FORMAT_R8_UNORM, kBytes},
    {"R8G8", VK_FORMAT_R8G8_UNORM, kBytes},
    {"R8G8B8", VK_FORMAT_R8G8B8_UNORM, kBytes},
    {"B8G8R8", VK_FORMAT_B8G8R8_UNORM, kBytes},
    {"R8G8B8A8", VK_FORMAT_R8G8B8A8_UNORM, kBytes},
    {"B8G8R8A8", VK_FORMAT_B8G8R8A8_UNORM, kBytes},
    {"A8B8G8R8", VK_FORMAT_A8B8G8R8_UNORM_PACK32, kBytes, "_PACK32"},
    {"A2R10G10B10", VK_FORMAT_A2R10G10B10_UNORM_PACK32, kTenBits, "_PACK32"},
    {"A2B10G10R10", VK_FORMAT_A2B10G10R10_UNORM_PACK32, kTenBits, "_PACK32"},
    {"R16", VK_FORMAT_R16_UNORM, kShorts},
    {"R16G16", VK_FORMAT_R16G16_UNORM, kShorts},
    {"R16G16B16", VK_FORMAT_R16G16B16_UNORM, kShorts},
    {"R16G16B16A16", VK_FORMAT_R16G16B16A16_UNORM, kShorts},
    {"R32", VK_FORMAT_R32_UINT, kWords},
    {"R32G32", VK_FORMAT_R32G32_UINT, kWords},
    {"R32G32B32", VK_FORMAT_R32G32B32_UINT, kWords},
    {"R32G32B32A32", VK_FORMAT_R32G32B32A32_UINT, kWords},
    {"R64", VK_FORMAT_R64_UINT, kWords},
    {"R64G64", VK_FORMAT_R64G64_UINT, kWords},
    {"R64G64B64", VK_FORMAT_R64G64B64_UINT, kWords},
    {"R64G64B64A64", VK_FORMAT_R64G64B64A64_UINT, kWords},
    {"B10G11R11", VK_FORMAT_B10G11R11_UFLOAT_PACK32, kUfloat, "_PACK32"},
};

constexpr VkImageAspectFlags kDepth = VK_IMAGE_ASPECT_DEPTH_BIT;
constexpr VkImageAspectFlags kStencil = VK_IMAGE_ASPECT_STENCIL_BIT;

struct DepthFormat {
  std::string_view name;
  VkFormat format;
  VkImageAspectFlags aspects;
  uint32_t bits;
  Numeric numeric;
};

constexpr DepthFormat kDepthFormats[] = {
    {"D16_UNORM", VK_FORMAT_D16_UNORM, kDepth, 16, Unorm},
    {"X8_D24_UNORM_PACK32", VK_FORMAT_X8_D24_UNORM_PACK32, kDepth, 24, Unorm},
    {"D32_SFLOAT", VK_FORMAT_D32_SFLOAT, kDepth, 32, Sfloat},
    {"S8_UINT", VK_FORMAT_S8_UINT, kStencil, 8, Uint},
    {"D16_UNORM_S8_UINT", VK_FORMAT_D16_UNORM_S8_UINT, kDepth | kStencil, 16, Unorm},
    {"D24_UNORM_S8_UINT", VK_FORMAT_D24_UNORM_S8_UINT, kDepth | kStencil, 24, Unorm},
    {"D32_SFLOAT_S8_UINT", VK_FORMAT_D32_SFLOAT_S8_UINT, kDepth | kStencil, 32, Sfloat},
};

Layout color_layout(const Family& family, size_t variant, std::string_view name) {
  Layout layout{.format = static_cast<VkFormat>(family.first + variant), .format_name = std::string(name)};
  uint32_t total_bits = 0;
  for (std::string_view rest = family.channels; !rest.empty();) {
    const size_t end = std::min(rest.find_first_of("RGBA", 1), rest.size());
    const auto bits = static_cast<uint32_t>(Number::parse(rest.substr(1, end - 1))->integer);
    const auto component = static_cast<uint32_t>(std::string_view("RGBA").find(rest[0]));
    layout.channels.push_back({total_bits, bits, family.numerics[variant], component});
    total_bits += bits;
    rest.remove_prefix(end);
  }
  layout.size = total_bits / 8;
  layout.fields = layout.channels;
  if (!family.suffix.empty()) {
    // A packed format names its channels from the highest bit down.
    for (Field& channel : layout.channels) channel.bit_offset = total_bits - channel.bit_offset - channel.bits;
    layout.fields = {{0, total_bits, Uint}};
  }
  return layout;
}

uint64_t low_bits(uint32_t count) { return count >= 64 ? UINT64_MAX : (uint64_t{1} << count) - 1; }

/// Floats of 10, 11 and 16 bits all have five bits of exponent.
double decode_small_float(uint64_t raw, int mantissa_bits) {
  const auto mantissa = static_cast<double>(raw & low_bits(mantissa_bits));
  const auto exponent = static_cast<int>(raw >> mantissa_bits & 31);
  const double sign = raw >> (mantissa_bits + 5) ? -1 : 1;
  if (exponent == 31) return mantissa == 0 ? sign * INFINITY : NAN;
  if (exponent == 0) return sign * std::ldexp(mantissa, -14 - mantissa_bits);
  return sign * std::ldexp(1 + std::ldexp(mantissa, -mantissa_bits), exponent - 15);
}

/// Rounds toward zero, as Amber does: scripts' expected values depend on it.
uint64_t encode_half(float value) {
  const uint64_t sign = std::signbit(value) ? 0x8000 : 0;
  const float magnitude = std::abs(value);
  if (std::isnan(value)) return 0x7e00;
  if (magnitude >= 0x1p16f) return sign | 0x7c00;
  if (magnitude < 0x1p-14f) return sign | static_cast<uint64_t>(magnitude * 0x1p24f);
  return sign | ((std::bit_cast<uint32_t>(magnitude) >> 13) - ((127 - 15) << 10));
}

}  // namespace

std::optional<Layout> format_layout(std::string_view name) {
  for (const Family& family : kFamilies) {
    if (name.substr(0, name.find('_')) != family.channels) continue;
    for (size_t variant = 0; variant < family.numerics.size(); ++variant) {
      const std::string_view numeric = kNumericNames[static_cast<size_t>(family.numerics[variant])];
      if (name == std::string(family.channels).append("_").append(numeric).append(family.suffix)) {
        return color_layout(family, variant, name);
      }
    }
  }
  for (const DepthFormat& depth : kDepthFormats) {
    if (name != depth.name) continue;
    const std::vector<Field> fields = {{0, depth.bits, depth.numeric}};
    return Layout{fields, fields, std::bit_ceil(depth.bits / 8), depth.format, std::string(name), depth.aspects};
  }
  return std::nullopt;
}

Layout read_format(Tokens& tokens) {
  const std::string_view name = tokens.word();
  std::optional<Layout> layout = format_layout(name);
  if (!layout) tokens.fail_unknown("format", name);
  return *layout;
}

bool Field::is_signed() const { return numeric == Snorm || numeric == Sscaled || numeric == Sint; }

Number Field::load(const uint8_t* element) const {
  uint64_t raw = 0;
  std::memcpy(&raw, element + bit_offset / 8, (bit_offset % 8 + bits + 7) / 8);
  raw = raw >> bit_offset % 8 & low_bits(bits);
  if (is_signed()) {
    const int64_t value = static_cast<int64_t>(raw << (64 - bits)) >> (64 - bits);
    return {static_cast<double>(value), static_cast<uint64_t>(value)};
  }
  if (!is_float()) return {static_cast<double>(raw), raw};
  if (bits == 64) return Number::of(std::bit_cast<double>(raw));
  if (bits == 32) return Number::of(std::bit_cast<float>(static_cast<uint32_t>(raw)));
  return Number::of(decode_small_float(raw, static_cast<int>(bits) - (numeric == Sfloat ? 6 : 5)));
}

double Field::load_scaled(const uint8_t* element) const {
  const double value = load(element).real;
  if (numeric == Snorm) return std::max(value / static_cast<double>(low_bits(bits - 1)), -1.0);
  if (numeric != Unorm && numeric != Srgb) return value;
  const double unit = value / static_cast<double>(low_bits(bits));
  if (numeric == Unorm || component == 3) return unit;
  return unit <= 0.04045 ? unit / 12.92 : std::pow((unit + 0.055) / 1.055, 2.4);
}

void Field::store(uint8_t* element, const Number& value) const {
  uint64_t raw = value.integer;
  if (is_float() && bits == 64) raw = std::bit_cast<uint64_t>(value.real);
  if (is_float() && bits == 32) raw = std::bit_cast<uint32_t>(static_cast<float>(value.real));
  if (is_float() && bits == 16) raw = encode_half(static_cast<float>(value.real));
  std::memcpy(element + bit_offset / 8, &raw, bits / 8);
}

Bytes Layout::pack(std::span<const Number> values) const {
  Bytes bytes((values.size() + fields.size() - 1) / fields.size() * size);
  for (size_t i = 0; i < values.size(); ++i) {
    fields[i % fields.size()].store(&bytes[i / fields.size() * size], values[i]);
  }
  return bytes;
}

}  // namespace kiln::cts
