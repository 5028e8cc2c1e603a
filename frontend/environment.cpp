// Which SPIR-V version goes with which Vulkan version.
#include <algorithm>
#include <array>

#include "frontend/frontend.h"

namespace kiln::frontend {
namespace {

constexpr std::array<uint32_t, 5> kNewestSpirvOfVulkan = {0, 3, 5, 6, 6};

std::optional<uint32_t> minor_version(std::string_view name, std::string_view prefix, size_t highest) {
  if (name.size() != prefix.size() + 1 || !name.starts_with(prefix)) return std::nullopt;
  const auto minor = static_cast<uint32_t>(name.back() - '0');
  return minor <= highest ? std::optional(minor) : std::nullopt;
}

}  // namespace

Environment spirv_environment(uint32_t minor) {
  const auto older = std::ranges::count_if(kNewestSpirvOfVulkan, [&](uint32_t newest) { return newest < minor; });
  return {static_cast<uint32_t>(older), minor};
}

std::optional<Environment> parse_environment(std::string_view name) {
  if (name == "vulkan1.1spv1.4") return Environment{1, 4};
  if (auto minor = minor_version(name, "vulkan1.", kNewestSpirvOfVulkan.size() - 1)) {
    return Environment{*minor, kNewestSpirvOfVulkan[*minor]};
  }
  if (auto minor = minor_version(name, "spv1.", kNewestSpirvOfVulkan.back())) return spirv_environment(*minor);
  if (auto minor = minor_version(name, "spirv1.", kNewestSpirvOfVulkan.back())) return spirv_environment(*minor);
  return std::nullopt;
}

}  // namespace kiln::frontend
