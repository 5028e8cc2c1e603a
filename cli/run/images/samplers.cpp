#include "cli/run/images/samplers.h"

#include "api/spelling.h"
#include "cli/run/option_values.h"
#include "cli/run/shader/image_formats.h"

namespace kiln::cli::run {
namespace {

void set_filter(VkSamplerCreateInfo& sampler, VkFilter filter) {
  sampler.magFilter = sampler.minFilter = filter;
  sampler.mipmapMode = filter == VK_FILTER_LINEAR ? VK_SAMPLER_MIPMAP_MODE_LINEAR : VK_SAMPLER_MIPMAP_MODE_NEAREST;
}

void set_sampler_mode(VkSamplerCreateInfo& sampler, std::string_view mode) {
  // The first are in the order of VkSamplerAddressMode.
  constexpr auto kModes =
      std::to_array<std::string_view>({"repeat", "mirror", "clamp", "border", "nearest", "linear", "no-mips"});
  const auto* found = std::ranges::find(kModes, mode);
  if (found == kModes.end()) bad_input(api::unknown_name("mode", mode, kModes));
  if (mode == "nearest" || mode == "linear")
    return set_filter(sampler, mode == "linear" ? VK_FILTER_LINEAR : VK_FILTER_NEAREST);
  if (mode == "no-mips") {
    sampler.maxLod = 0.25F;  // Vulkan's way to stay on the first level and still tell minification apart.
    return;
  }
  const auto address = static_cast<VkSamplerAddressMode>(found - kModes.begin());
  sampler.addressModeU = sampler.addressModeV = sampler.addressModeW = address;
}

}  // namespace

VkSamplerCreateInfo make_sampler(const Cell& cell, const cts::Layout* format) {
  const bool has_integers = format != nullptr && is_integer(format->channels[0].numeric);
  VkSamplerCreateInfo sampler{
      .sType = VK_STRUCTURE_TYPE_SAMPLER_CREATE_INFO,
      .compareEnable = cell.access.compares,
      .compareOp = VK_COMPARE_OP_LESS_OR_EQUAL,
      .maxLod = VK_LOD_CLAMP_NONE,
      .borderColor = has_integers ? VK_BORDER_COLOR_INT_TRANSPARENT_BLACK : VK_BORDER_COLOR_FLOAT_TRANSPARENT_BLACK};
  set_filter(sampler, VK_FILTER_LINEAR);
  if (const Request* request = cell.find(Action::Sampler)) {
    for (const std::string_view mode : split(request->value, ","))
      request->blame([&] { set_sampler_mode(sampler, mode); });
  }
  if (sampler.maxLod != VK_LOD_CLAMP_NONE) sampler.mipmapMode = VK_SAMPLER_MIPMAP_MODE_NEAREST;
  if (has_integers) set_filter(sampler, VK_FILTER_NEAREST);
  return sampler;
}

}  // namespace kiln::cli::run
