#include "cli/report/gate.h"

#include <fmt/core.h>
#include <fnmatch.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <optional>

#include "api/spelling.h"
#include "frontend/source.h"
#include "ir/diagnostic.h"

namespace kiln::cli {
namespace {

Threshold parse_percentage(std::string_view option, std::string_view text) {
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
    bad_input(fmt::format("{} takes a percentage of 0 or more, not '{}'", option, text));
  }
  return threshold;
}

bool covers(const Threshold& threshold, const std::string& pipeline) {
  const std::string& pattern = threshold.pipelines;
  return pattern.empty() || pattern == pipeline || fnmatch(pattern.c_str(), pipeline.c_str(), 0) == 0;
}

/// For the shaders of a pipeline, or for the total if that is null. A threshold that names pipelines overrules one that
/// names a metric, and that overrules one that names neither. Among equals the last counts.
std::optional<double> limit_for(std::span<const Threshold> thresholds, const Metric& metric,
                                const std::string* pipeline) {
  const auto rank = [](const Threshold& each) { return std::pair(!each.pipelines.empty(), !each.key.empty()); };
  const Threshold* chosen = nullptr;
  for (const Threshold& each : thresholds) {
    const bool is_for_it = each.is_for_shaders ? pipeline != nullptr && covers(each, *pipeline) : pipeline == nullptr;
    if (!is_for_it || (!each.key.empty() && each.key != metric.key)) continue;
    if (chosen == nullptr || rank(each) >= rank(*chosen)) chosen = &each;
  }
  return chosen != nullptr ? std::optional(chosen->percent) : std::nullopt;
}

void judge_metric(const MetricReport& report, std::span<const Threshold> thresholds,
                  std::vector<std::string>& regressions) {
  const Metric& metric = report.metric;
  const auto judge = [&](const std::string& prefix, const Change& change, std::optional<double> limit) {
    const double worsening = metric.more_is_better ? -change.percent() : change.percent();
    if (!limit || worsening <= *limit) return;
    regressions.push_back(fmt::format("{}{} went from {} to {}, which is worse by more than {}%", prefix, metric.title,
                                      change.before, change.after, *limit));
  };
  const std::optional<double> total_limit = limit_for(thresholds, metric, nullptr);
  judge("", report.total, total_limit);
  for (const ShaderChange& shader : report.hurt)
    judge(shader.name + ": ", shader.change, limit_for(thresholds, metric, &shader.pipeline));
  // These are in no total, so nothing else would hold them to its limit.
  for (const ShaderChange& whole : report.restaged) {
    const std::optional<double> own_limit = limit_for(thresholds, metric, &whole.pipeline);
    judge(whole.name + ", whose stages changed: ", whole.change, own_limit ? own_limit : total_limit);
  }
}

bool names_executed_metric(const Threshold& threshold) { return Metric{threshold.key}.is_executed(); }

}  // namespace

Threshold parse_threshold(std::string_view text) { return parse_percentage("--threshold", text); }

Threshold parse_shader_threshold(std::string_view text) {
  const size_t colon = text.rfind(':');
  Threshold threshold = parse_percentage("--shader-threshold", text.substr(colon + 1));
  threshold.is_for_shaders = true;
  if (colon != std::string_view::npos) threshold.pipelines = text.substr(0, colon);
  return threshold;
}

std::vector<std::string> find_regressions(const Report& report, std::span<const Threshold> thresholds) {
  if (thresholds.empty()) return {};
  for (const Threshold& threshold : thresholds) {
    if (names_executed_metric(threshold) && !report.metrics.back().metric.is_executed()) {
      frontend::fail(
          {threshold.is_for_shaders ? "--shader-threshold" : "--threshold"},
          fmt::format("no pipeline has {} in both files; write them with `kiln run --stats`", threshold.key));
    }
    if (std::ranges::any_of(report.pipelines, [&](const std::string& name) { return covers(threshold, name); }))
      continue;
    frontend::fail({"--shader-threshold"}, fmt::format("no pipeline in either file matches '{}'", threshold.pipelines));
  }
  std::vector<std::string> regressions;
  for (const MetricReport& metric : report.metrics) judge_metric(metric, thresholds, regressions);
  for (const std::string& name : report.lost) regressions.push_back(name + " is lost");
  for (const std::string& name : report.not_run) regressions.push_back(name + " has lost its executed figures");
  return regressions;
}

}  // namespace kiln::cli
