#include "cts/compare/ratios.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <iterator>
#include <vector>

namespace kiln::cts {
namespace {

constexpr size_t kWorstShown = 12;
constexpr double kRatioToNone = 2;  // Where only one side has none of a measure, since a mean needs a finite ratio.

struct Compared {
  std::string_view name;
  bool is_compute;
  Finding finding;
  Executed ours, theirs;

  [[nodiscard]] std::string_view application() const { return name.substr(0, name.find('/')); }
  [[nodiscard]] double ratio(const Measure& measure) const {
    const uint64_t above = ours.*measure.count, below = theirs.*measure.count;
    if (above == below) return 1;
    if (above == 0 || below == 0) return below == 0 ? kRatioToNone : 1 / kRatioToNone;
    return static_cast<double>(above) / static_cast<double>(below);
  }
};

std::vector<Compared> comparable(const Judgements& judgements, size_t runner, size_t base) {
  std::vector<Compared> pipelines;
  for (const auto& [name, judgement] : judgements) {
    if (judgement.configurations.empty() || judgement.finding >= Finding::Differs) continue;
    const Executed ours = judgement.configurations[runner].executed, theirs = judgement.configurations[base].executed;
    const bool was_stopped = ours.instructions == 0 || theirs.instructions == 0;
    if (!was_stopped) pipelines.push_back({name, judgement.is_compute, judgement.finding, ours, theirs});
  }
  return pipelines;
}

std::string row_of_means(std::string_view label, const std::vector<Compared>& pipelines, auto belongs) {
  std::vector<Compared> members;
  std::ranges::copy_if(pipelines, std::back_inserter(members), belongs);
  if (members.empty()) return "";
  std::string row = fmt::format("  {:10}{:>10}", label, members.size());
  for (const Measure& measure : kMeasures) {
    double logarithms = 0;
    for (const Compared& pipeline : members) logarithms += std::log(pipeline.ratio(measure));
    row += fmt::format("  {:>{}.3f}", std::exp(logarithms / static_cast<double>(members.size())), measure.name.size());
  }
  return row + '\n';
}

std::string table_of_means(const std::vector<Compared>& pipelines, const Applications& apart) {
  std::string text = fmt::format("  {:>20}", "pipelines");
  for (const Measure& measure : kMeasures) text += fmt::format("  {}", measure.name);
  text += '\n' + row_of_means("all", pipelines, [](const Compared&) { return true; });
  text += row_of_means("compute", pipelines, [](const Compared& each) { return each.is_compute; });
  text += row_of_means("graphics", pipelines, [](const Compared& each) { return !each.is_compute; });
  if (apart.empty()) return text;
  text += row_of_means("apart", pipelines, [&](const Compared& each) { return apart.contains(each.application()); });
  return text +
         row_of_means("the rest", pipelines, [&](const Compared& each) { return !apart.contains(each.application()); });
}

std::string list_of_worst(std::vector<Compared> pipelines, const Measure& measure) {
  std::erase_if(pipelines, [&](const Compared& each) { return each.ratio(measure) <= 1; });
  if (pipelines.empty()) return "";
  std::ranges::stable_sort(pipelines, std::greater(), [&](const Compared& each) { return each.ratio(measure); });
  std::string text = fmt::format("  The worst in {}:\n", measure.name);
  for (const Compared& each : std::span(pipelines).first(std::min(pipelines.size(), kWorstShown))) {
    // Where the results differ, the two sides may have taken different paths.
    const std::string doubt = each.finding > Finding::SameWhereStable ? fmt::format("; {}", name_of(each.finding)) : "";
    text += fmt::format("    {:.2f} {} ({} over {}{})\n", each.ratio(measure), each.name, each.ours.*measure.count,
                        each.theirs.*measure.count, doubt);
  }
  return text;
}

}  // namespace

std::string describe_ratios(const Judgements& judgements, size_t runner, size_t base, const Applications& apart) {
  const std::vector<Compared> pipelines = comparable(judgements, runner, base);
  std::string text = table_of_means(pipelines, apart);
  for (const Measure& measure : kMeasures) text += list_of_worst(pipelines, measure);
  return text;
}

}  // namespace kiln::cts
