#include "cli/gpu/layer_log.h"

#include <fmt/core.h>

#include <algorithm>
#include <fstream>

#include "cli/input/json.h"
#include "frontend/frontend.h"
#include "frontend/source.h"

namespace kiln::cli {
namespace {

constexpr size_t kReasonsShown = 5;

void count_line(const JsonFile& line, LayerCounts& counts) {
  const JsonValue pipeline = JsonValue::parse(line);
  std::string_view reason = pipeline.at("reason").string();
  if (pipeline.at("code").string() == "kiln") {
    ++counts.kiln;
    counts.baked += reason == "baked";
  } else {
    ++counts.radv;
    ++counts.reasons[std::string(frontend::take_line(reason))];
  }
}

}  // namespace

void LayerCounts::add(const LayerCounts& other) {
  kiln += other.kiln;
  baked += other.baked;
  radv += other.radv;
  damaged_lines += other.damaged_lines;
  for (const auto& [reason, count] : other.reasons) reasons[reason] += count;
}

std::string LayerCounts::describe_reasons() const {
  std::vector<std::pair<std::string, size_t>> sorted(reasons.begin(), reasons.end());
  std::ranges::stable_sort(sorted, [](const auto& left, const auto& right) { return left.second > right.second; });
  sorted.resize(std::min(sorted.size(), kReasonsShown));
  std::string text;
  size_t others = radv;
  for (const auto& [reason, count] : sorted) {
    text += fmt::format("{:7}  {}\n", count, reason);
    others -= count;
  }
  return others == 0 ? text : text + fmt::format("{:7}  for other reasons\n", others);
}

LayerCounts read_layer_log(const std::string& path) {
  LayerCounts counts;
  std::ifstream file(path);
  for (JsonFile line{path}; std::getline(file, line.text);) {
    try {
      count_line(line, counts);
    } catch (const frontend::SourceError&) {
      ++counts.damaged_lines;  // A full disk can cut a line short.
    }
  }
  return counts;
}

}  // namespace kiln::cli
