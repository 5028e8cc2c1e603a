#include "vulkan/layer/settings.h"

#include <algorithm>
#include <charconv>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <optional>
#include <sstream>

#include "vulkan/shared/files.h"

namespace kiln::layer {
namespace {

/// The program may change its folder later.
std::string path_in(const char* variable) {
  const std::string path = environment(variable);
  std::error_code error;
  const std::filesystem::path absolute = std::filesystem::absolute(path, error);
  return error ? path : absolute.string();
}

/// All hashes that start with these digits.
std::optional<HashRange> range_of_prefix(std::string_view digits) {
  uint64_t prefix = 0;
  const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), prefix, 16);
  if (error != std::errc() || end != digits.data() + digits.size() || digits.size() > 16) return std::nullopt;
  const size_t free_bits = 64 - 4 * digits.size();
  return HashRange{prefix << free_bits, prefix << free_bits | ((uint64_t{1} << free_bits) - 1)};
}

std::vector<HashRange> parse_selection(std::string text) {
  if (text.empty()) return {HashRange{}};
  std::ranges::replace(text, ',', ' ');
  std::vector<HashRange> ranges;
  std::istringstream items(text);
  for (std::string item; items >> item;) {
    const size_t dash = item.find('-');
    const std::optional<HashRange> from = range_of_prefix(item.substr(0, dash));
    const std::optional<HashRange> to = dash == std::string::npos ? from : range_of_prefix(item.substr(dash + 1));
    if (!from || !to || from->first > to->last) {
      warn("KILN_LAYER_PIPELINES: '" + item + "' is neither a hash nor a range such as 00-7f, so nothing is selected");
      return {};
    }
    ranges.push_back({from->first, to->last});
  }
  return ranges;
}

/// A system may always name a file, and keep 1x1 in it until the user asks for another rate.
bool forces_shading_rate() {
  const auto is_coarse = [](const std::string& rate) { return rate.substr(0, 3).find('2') != std::string::npos; };
  return is_coarse(environment("RADV_FORCE_VRS")) ||
         is_coarse(vk::read_file(environment("RADV_FORCE_VRS_CONFIG_FILE")).value_or(""));
}

Wave32Wishes wave32_wishes() {
  const std::string flags = environment("RADV_PERFTEST");
  const auto has = [&](const char* flag) { return flags.find(flag) != std::string::npos; };
  return {.compute = has("cswave32"), .graphics = has("gewave32") && has("pswave32")};
}

}  // namespace

bool Settings::selects(uint64_t hash) const {
  return std::ranges::any_of(selected, [&](HashRange range) { return range.first <= hash && hash <= range.last; });
}

Settings read_settings() {
  return {path_in("KILN_LAYER_LOG"),
          path_in("KILN_LAYER_CAPTURE"),
          path_in("KILN_LAYER_BAKED"),
          parse_selection(environment("KILN_LAYER_PIPELINES")),
          environment("KILN_LAYER_STATISTICS") != "0",
          environment("KILN_LAYER_BENEATH") == "1",
          forces_shading_rate(),
          wave32_wishes()};
}

std::string environment(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

void warn(std::string_view message) {
  std::fprintf(stderr, "kiln: warning: %.*s\n", static_cast<int>(message.size()), message.data());
}

}  // namespace kiln::layer
