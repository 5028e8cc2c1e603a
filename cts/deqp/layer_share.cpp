#include "cts/deqp/layer_share.h"

#include <fmt/core.h>

#include <fstream>
#include <map>
#include <nlohmann/json.hpp>

namespace kiln::cts {

LayerShare::LayerShare() {
  if (std::getenv("KILN_LAYER_LOG") != nullptr) return;
  setenv("KILN_LAYER_LOG", log_.path().c_str(), 1);
  setenv("KILN_LAYER_STATISTICS", "0", 1);
}

std::string LayerShare::describe() const {
  size_t pipelines = 0;
  size_t replaced = 0;
  std::map<std::string, size_t> fallbacks;
  std::ifstream log(log_.path());
  for (std::string text; std::getline(log, text);) {
    const nlohmann::json line = nlohmann::json::parse(text, nullptr, false);
    if (!line.is_object()) continue;
    ++pipelines;
    ++(line.value("code", "") == "kiln" ? replaced : fallbacks[line.value("reason", "")]);
  }
  if (pipelines == 0) return "";
  std::string text = fmt::format("The layer gave Kiln's code to {} of {} pipelines.\n", replaced, pipelines);
  for (const auto& [reason, count] : fallbacks) text += fmt::format("{:>8}  kept RADV's: {}\n", count, reason);
  return text;
}

}  // namespace kiln::cts
