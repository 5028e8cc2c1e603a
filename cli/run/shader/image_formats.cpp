#include "cli/run/shader/image_formats.h"

#include <fmt/core.h>

#include "api/spelling.h"

namespace kiln::cli::run {
namespace {

struct FormatName {
  std::string_view name;
  std::string_view vulkan;
};

// clang-format off
/// By spv::ImageFormat, from 1. The last has no number there.
constexpr auto kFormatNames = std::to_array<FormatName>({
    {"rgba32f", "R32G32B32A32_SFLOAT"}, {"rgba16f", "R16G16B16A16_SFLOAT"}, {"r32f", "R32_SFLOAT"},
    {"rgba8", "R8G8B8A8_UNORM"}, {"rgba8_snorm", "R8G8B8A8_SNORM"}, {"rg32f", "R32G32_SFLOAT"},
    {"rg16f", "R16G16_SFLOAT"}, {"r11f_g11f_b10f", "B10G11R11_UFLOAT_PACK32"}, {"r16f", "R16_SFLOAT"},
    {"rgba16", "R16G16B16A16_UNORM"}, {"rgb10_a2", "A2B10G10R10_UNORM_PACK32"}, {"rg16", "R16G16_UNORM"},
    {"rg8", "R8G8_UNORM"}, {"r16", "R16_UNORM"}, {"r8", "R8_UNORM"}, {"rgba16_snorm", "R16G16B16A16_SNORM"},
    {"rg16_snorm", "R16G16_SNORM"}, {"rg8_snorm", "R8G8_SNORM"}, {"r16_snorm", "R16_SNORM"}, {"r8_snorm", "R8_SNORM"},
    {"rgba32i", "R32G32B32A32_SINT"}, {"rgba16i", "R16G16B16A16_SINT"}, {"rgba8i", "R8G8B8A8_SINT"},
    {"r32i", "R32_SINT"}, {"rg32i", "R32G32_SINT"}, {"rg16i", "R16G16_SINT"}, {"rg8i", "R8G8_SINT"},
    {"r16i", "R16_SINT"}, {"r8i", "R8_SINT"}, {"rgba32ui", "R32G32B32A32_UINT"}, {"rgba16ui", "R16G16B16A16_UINT"},
    {"rgba8ui", "R8G8B8A8_UINT"}, {"r32ui", "R32_UINT"}, {"rgb10_a2ui", "A2B10G10R10_UINT_PACK32"},
    {"rg32ui", "R32G32_UINT"}, {"rg16ui", "R16G16_UINT"}, {"rg8ui", "R8G8_UINT"}, {"r16ui", "R16_UINT"},
    {"r8ui", "R8_UINT"}, {"r64ui", "R64_UINT"}, {"r64i", "R64_SINT"}, {"srgb8_alpha8", "R8G8B8A8_SRGB"},
});
// clang-format on

}  // namespace

cts::Layout find_format(std::string_view name) {
  constexpr std::string_view kPrefix = "VK_FORMAT_";
  if (name.starts_with(kPrefix)) name.remove_prefix(kPrefix.size());
  const auto* row = std::ranges::find(kFormatNames, name, &FormatName::name);
  const std::optional<cts::Layout> layout = cts::format_layout(row == kFormatNames.end() ? name : row->vulkan);
  if (!layout) bad_input(api::unknown_name("format", name, api::names_of(kFormatNames)));
  return *layout;
}

std::string_view declared_format(const ImageKind& kind) {
  return kind.format == 0 || kind.format >= kFormatNames.size() ? "" : kFormatNames[kind.format - 1].name;
}

cts::Layout plain_format(const Field& scalar, uint32_t channels) {
  std::string name;
  for (const char channel : std::string_view("RGBA").substr(0, channels))
    name += fmt::format("{}{}", channel, scalar.bits);
  if (scalar.is_float()) return find_format(name + "_SFLOAT");
  if (scalar.numeric == Numeric::Unorm) return find_format(name + "_UNORM");
  return find_format(name + (scalar.is_signed() ? "_SINT" : "_UINT"));
}

}  // namespace kiln::cli::run
