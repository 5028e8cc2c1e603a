// Reads two statistics files and sums what changed between them.
#include "cli/report/report.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <map>

#include "api/spelling.h"
#include "cli/report/statistics.h"
#include "frontend/source.h"
#include "ir/diagnostic.h"

namespace kiln::cli {
namespace {

struct Shader {
  std::string symbol;
  std::array<uint32_t, kMetrics.size()> values;
};

/// By "pipeline (target)". One that failed has no shaders.
using Pipelines = std::map<std::string, std::vector<Shader>>;

void read_line(const JsonFile& line, Pipelines& pipelines) {
  const JsonValue row = JsonValue::parse(line);
  row.check_version(kStatisticsVersion, false);
  const std::string name = fmt::format("{} ({})", row.at("pipeline").string(), row.at("target").string());
  const auto [entry, is_new] = pipelines.try_emplace(name);
  if (!is_new) row.fail(fmt::format("{} comes twice", name));
  if (row.find("error") != nullptr) return;
  for (const JsonValue& executable : row.at("executables").elements()) {
    Shader& shader = entry->second.emplace_back(Shader{executable.at("symbol").string()});
    for (size_t i = 0; i < kMetrics.size(); ++i) shader.values[i] = executable.at(kMetrics[i].key).number();
  }
}

Pipelines read_compiled(const JsonFile& file) {
  Pipelines pipelines;
  const std::string text = frontend::decode_text(file.text, file.name);
  size_t number = 0;
  for (std::string_view rest = text; !rest.empty();) {
    const JsonFile line{file.name, std::string(frontend::trim(frontend::take_line(rest))), ++number};
    if (!line.text.empty()) read_line(line, pipelines);
  }
  if (pipelines.empty()) frontend::fail({file.name}, "the file has no statistics; write them with --stats");
  std::erase_if(pipelines, [](const auto& pipeline) { return pipeline.second.empty(); });
  return pipelines;
}

void add_shader(Report& report, const std::string& pipeline, const Shader& before, const Shader& after) {
  ++report.shaders;
  for (size_t i = 0; i < kMetrics.size(); ++i) {
    MetricReport& metric = report.metrics[i];
    const Change change{before.values[i], after.values[i]};
    const auto add_to = [&](Change& sum) { sum = {sum.before + change.before, sum.after + change.after}; };
    add_to(metric.total);
    if (change.before == change.after) continue;
    add_to(metric.affected);
    const bool is_helped = (change.after > change.before) == metric.metric.more_is_better;
    (is_helped ? metric.helped : metric.hurt).push_back({pipeline + " " + after.symbol, change});
  }
}

/// By percentage, and then by amount.
void sort_largest_first(std::vector<ShaderChange>& shaders) {
  std::ranges::stable_sort(shaders, std::greater(), [](const ShaderChange& shader) {
    const auto [before, after] = shader.change;
    return std::pair(std::abs(shader.change.percent()), std::max(before, after) - std::min(before, after));
  });
}

std::optional<double> limit_for(std::string_view key, std::span<const Threshold> thresholds) {
  std::optional<double> own, general;
  for (const Threshold& threshold : thresholds) {
    if (threshold.key == key) own = threshold.percent;
    if (threshold.key.empty()) general = threshold.percent;
  }
  return own ? own : general;
}

void find_regressions(Report& report, std::span<const Threshold> thresholds) {
  for (const MetricReport& each : report.metrics) {
    const std::optional<double> limit = limit_for(each.metric.key, thresholds);
    const double worsening = each.metric.more_is_better ? -each.total.percent() : each.total.percent();
    if (!limit || worsening <= *limit) continue;
    report.regressions.push_back(fmt::format("{} went from {} to {}, which is worse by more than {}%",
                                             each.metric.title, each.total.before, each.total.after, *limit));
  }
  if (thresholds.empty()) return;
  for (const std::string& name : report.lost) report.regressions.push_back(name + " is lost");
}

}  // namespace

double Change::percent() const {
  if (before == after) return 0;
  if (before == 0) return INFINITY;
  return 100 * (static_cast<double>(after) - static_cast<double>(before)) / static_cast<double>(before);
}

Threshold parse_threshold(std::string_view text) {
  Threshold threshold;
  if (const size_t equals = text.find('='); equals != std::string_view::npos) {
    threshold.key = text.substr(0, equals);
    text.remove_prefix(equals + 1);
    std::array<std::string_view, kMetrics.size()> keys;
    std::ranges::transform(kMetrics, keys.begin(), &Metric::key);
    if (std::ranges::count(keys, threshold.key) == 0) bad_input(api::unknown_name("metric", threshold.key, keys));
  }
  if (text.ends_with('%')) text.remove_suffix(1);
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), threshold.percent);
  if (error != std::errc() || end != text.data() + text.size() || !std::isfinite(threshold.percent) ||
      threshold.percent < 0) {
    bad_input(fmt::format("--threshold takes a percentage of 0 or more, not '{}'", text));
  }
  return threshold;
}

void check_statistics(const JsonFile& file) { read_compiled(file); }

Report compare_statistics(const JsonFile& before, const JsonFile& after, std::span<const Threshold> thresholds) {
  const Pipelines earlier = read_compiled(before);
  const Pipelines later = read_compiled(after);
  Report report;
  for (const Metric& metric : kMetrics) report.metrics.push_back({metric});
  for (const auto& [name, shaders] : earlier) {
    const auto match = later.find(name);
    if (match == later.end()) {
      report.lost.push_back(name);
    } else if (match->second.size() != shaders.size()) {
      report.restaged.push_back(name);
    } else {
      for (size_t i = 0; i < shaders.size(); ++i) add_shader(report, name, shaders[i], match->second[i]);
    }
  }
  for (const auto& [name, shaders] : later) {
    if (!earlier.contains(name)) report.gained.push_back(name);
  }
  for (MetricReport& metric : report.metrics) {
    sort_largest_first(metric.helped);
    sort_largest_first(metric.hurt);
  }
  find_regressions(report, thresholds);
  return report;
}

}  // namespace kiln::cli
