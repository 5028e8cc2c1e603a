// Reads two statistics files and sums what changed between them.
#include "cli/report/report.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <map>
#include <utility>

#include "cli/report/statistics.h"
#include "frontend/source.h"

namespace kiln::cli {
namespace {

struct Shader {
  std::string symbol;
  std::string stage;
  std::array<uint64_t, kMetrics.size()> values = {};
};

struct PipelineFigures {
  std::string name;
  uint32_t cycle_model = 1;
  std::string work;             // Empty unless it was run.
  std::vector<Shader> shaders;  // One that failed has none.
};

/// By "pipeline (target)".
using Pipelines = std::map<std::string, PipelineFigures>;

/// Files from before the key `stage` have only the hardware's stage, in which several shaders may run.
std::string stage_of(const JsonValue& executable) {
  constexpr std::pair<object::HardwareStage, const char*> kGuesses[] = {{object::HardwareStage::Hs, "tess-control"},
                                                                        {object::HardwareStage::Gs, "vertex/geometry"},
                                                                        {object::HardwareStage::Vs, "vertex"},
                                                                        {object::HardwareStage::Ps, "fragment"},
                                                                        {object::HardwareStage::Cs, "compute"}};
  if (const JsonValue* stage = executable.find("stage")) return stage->string();
  const std::string& symbol = executable.at("symbol").string();
  for (const auto& [stage, guess] : kGuesses) {
    if (symbol == object::symbol_name(stage)) return guess;
  }
  return symbol;
}

/// What a run sums up can exceed 32 bits.
uint64_t executed_figure(const JsonValue& value) {
  const std::string digits = value.scalar();
  uint64_t number = 0;
  const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), number);
  if (error != std::errc() || end != digits.data() + digits.size()) value.fail(digits + " is not a whole number");
  return number;
}

void read_line(const JsonFile& line, Pipelines& pipelines) {
  const JsonValue row = JsonValue::parse(line);
  row.check_version(kStatisticsVersion, false);
  const std::string name = fmt::format("{} ({})", row.at("pipeline").string(), row.at("target").string());
  const auto [entry, is_new] = pipelines.try_emplace(name);
  if (!is_new) row.fail(fmt::format("{} comes twice", name));
  PipelineFigures& pipeline = entry->second;
  pipeline.name = row.at("pipeline").string();
  if (row.find("error") != nullptr) return;
  if (row.find("cycle_model") != nullptr) pipeline.cycle_model = row.at("cycle_model").number();
  if (row.find("work") != nullptr) pipeline.work = row.at("work").string();
  for (const JsonValue& executable : row.at("executables").elements()) {
    Shader& shader = pipeline.shaders.emplace_back(Shader{executable.at("symbol").string(), stage_of(executable)});
    for (size_t i = 0; i < kMetrics.size(); ++i) {
      if (!kMetrics[i].is_executed())
        shader.values[i] = executable.at(kMetrics[i].key).number();
      else if (!pipeline.work.empty())
        shader.values[i] = executed_figure(executable.at(kMetrics[i].key));
    }
  }
}

/// Adds the names of all its pipelines to `names`, and returns those that compiled.
Pipelines read_compiled(const JsonFile& file, std::set<std::string>& names) {
  Pipelines pipelines;
  const std::string text = frontend::decode_text(file.text, file.name);
  size_t number = 0;
  for (std::string_view rest = text; !rest.empty();) {
    const JsonFile line{file.name, std::string(frontend::trim(frontend::take_line(rest))), ++number};
    if (!line.text.empty()) read_line(line, pipelines);
  }
  if (pipelines.empty()) frontend::fail({file.name}, "the file has no statistics; write them with --stats");
  for (const auto& [title, pipeline] : pipelines) names.insert(pipeline.name);
  std::erase_if(pipelines, [](const auto& pipeline) { return pipeline.second.shaders.empty(); });
  return pipelines;
}

void add_shader(Report& report, const std::string& title, const std::string& pipeline, const Shader& before,
                const Shader& after, bool both_ran) {
  ++report.shaders;
  for (size_t i = 0; i < kMetrics.size(); ++i) {
    if (kMetrics[i].is_executed() && !both_ran) continue;
    MetricReport& metric = report.metrics[i];
    const Change change{before.values[i], after.values[i]};
    const auto add_to = [&](Change& sum) { sum = {sum.before + change.before, sum.after + change.after}; };
    add_to(metric.total);
    if (change.before == change.after) continue;
    add_to(metric.affected);
    const bool is_helped = (change.after > change.before) == metric.metric.more_is_better;
    std::vector<ShaderChange>& list = is_helped ? metric.helped : metric.hurt;
    list.push_back({title + " " + after.stage, change, pipeline, title + " " + after.symbol});
  }
}

uint64_t combined_figure(const PipelineFigures& pipeline, size_t index) {
  const Metric& metric = kMetrics[index];
  uint64_t sum = 0, least = UINT64_MAX, most = 0;
  for (const Shader& shader : pipeline.shaders) {
    const uint64_t value = shader.values[index];
    sum += value;
    least = std::min(least, value);
    most = std::max(most, value);
  }
  if (metric.combination == Combination::Sum) return sum;
  return metric.more_is_better ? least : most;
}

/// Whether both have executed figures.
bool compare_work(Report& report, const std::string& title, const PipelineFigures& before,
                  const PipelineFigures& after) {
  if (!before.work.empty() && after.work.empty()) report.not_run.push_back(title);
  if (before.work != after.work) {
    const auto describe = [](const std::string& work) { return work.empty() ? "was not run" : "ran on " + work; };
    report.warnings.push_back(fmt::format("{} {} for the earlier file, and {} for the later", title,
                                          describe(before.work), describe(after.work)));
  }
  return !before.work.empty() && !after.work.empty();
}

void add_pipeline(Report& report, const std::string& title, const PipelineFigures& before, const PipelineFigures& after,
                  bool both_ran) {
  if (before.shaders.size() == after.shaders.size()) {
    for (size_t i = 0; i < before.shaders.size(); ++i)
      add_shader(report, title, after.name, before.shaders[i], after.shaders[i], both_ran);
    return;
  }
  report.restaged.push_back(title);
  for (size_t i = 0; i < kMetrics.size(); ++i) {
    if (kMetrics[i].is_executed() && !both_ran) continue;
    const Change change{combined_figure(before, i), combined_figure(after, i)};
    report.metrics[i].restaged.push_back({title, change, after.name});
  }
}

std::string cycle_warning(const JsonFile& older, const JsonFile& newer) {
  return fmt::format(
      "{} counts each loop's cycles once, and {} weighs them by the loop's trips, so cycles can differ where the code "
      "does not; write {} again with this version of Kiln",
      older.name, newer.name, older.name);
}

/// By percentage, and then by amount.
void sort_largest_first(std::vector<ShaderChange>& shaders) {
  std::ranges::stable_sort(shaders, std::greater(), [](const ShaderChange& shader) {
    const auto [before, after] = shader.change;
    return std::pair(std::abs(shader.change.percent()), std::max(before, after) - std::min(before, after));
  });
}

}  // namespace

double Change::percent() const {
  if (before == after) return 0;
  if (before == 0) return INFINITY;
  return 100 * (static_cast<double>(after) - static_cast<double>(before)) / static_cast<double>(before);
}

void check_statistics(const JsonFile& file) {
  std::set<std::string> names;
  read_compiled(file, names);
}

Report compare_statistics(const JsonFile& before, const JsonFile& after) {
  Report report;
  const Pipelines earlier = read_compiled(before, report.pipelines);
  const Pipelines later = read_compiled(after, report.pipelines);
  for (const Metric& metric : kMetrics) report.metrics.push_back({metric});
  bool any_ran = false, has_warned_of_cycles = false;
  for (const auto& [title, pipeline] : earlier) {
    const auto match = later.find(title);
    if (match == later.end()) {
      report.lost.push_back(title);
      continue;
    }
    const bool both_ran = compare_work(report, title, pipeline, match->second);
    any_ran |= both_ran;
    add_pipeline(report, title, pipeline, match->second, both_ran);
    if (pipeline.cycle_model != match->second.cycle_model && !std::exchange(has_warned_of_cycles, true)) {
      const bool before_is_older = pipeline.cycle_model < match->second.cycle_model;
      report.warnings.push_back(before_is_older ? cycle_warning(before, after) : cycle_warning(after, before));
    }
  }
  for (const auto& [title, pipeline] : later) {
    if (!earlier.contains(title)) report.gained.push_back(title);
  }
  std::erase_if(report.metrics, [&](const MetricReport& each) { return each.metric.is_executed() && !any_ran; });
  for (MetricReport& metric : report.metrics) {
    sort_largest_first(metric.helped);
    sort_largest_first(metric.hurt);
  }
  return report;
}

}  // namespace kiln::cli
