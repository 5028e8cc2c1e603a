// Turns judgements into text.
#include "cts/compare/summary.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <sstream>

#include "frontend/source.h"

namespace kiln::cts {
namespace {

constexpr size_t kWorstShown = 12;

/// By Finding.
constexpr std::string_view kFindings[] = {"same",
                                          "same where stable",
                                          "not comparable, unstable",
                                          "not comparable, undefined output",
                                          "not comparable, no output",
                                          "not comparable, no usable input",
                                          "not comparable, unsupported",
                                          "FAILED, differs",
                                          "FAILED, broken rule",
                                          "FAILED, did not run"};

}  // namespace

Outcome to_outcome(const Judgement& judgement) {
  std::string text = fmt::format("{} {:d} {}", static_cast<int>(judgement.finding), judgement.is_compute,
                                 judgement.instructions.size());
  for (uint64_t count : judgement.instructions) text += fmt::format(" {}", count);
  return {Verdict::Pass, text + " " + judgement.detail + "\n"};
}

Judgement to_judgement(const Outcome& outcome) {
  if (outcome.verdict != Verdict::Pass) return {Finding::NotCompiled, std::string(frontend::trim(outcome.message))};
  std::istringstream text(outcome.message);
  Judgement judgement;
  size_t finding = 0, runners = 0;
  text >> finding >> judgement.is_compute >> runners;
  judgement.finding = static_cast<Finding>(finding);
  judgement.instructions.resize(runners);
  for (uint64_t& count : judgement.instructions) text >> count;
  std::getline(text >> std::ws, judgement.detail);
  return judgement;
}

std::string describe(const std::string& name, const Judgement& judgement) {
  std::string counts;
  for (uint64_t count : judgement.instructions) counts += fmt::format("{}{}", counts.empty() ? " [" : " ", count);
  return fmt::format("{}: {}{}{}{}{}\n", kFindings[static_cast<size_t>(judgement.finding)], name, counts,
                     counts.empty() ? "" : "]", judgement.detail.empty() ? "" : ": ", judgement.detail);
}

std::string describe_ratios(const Judgements& judgements, size_t runner, size_t base) {
  std::string text;
  for (const bool is_compute : {true, false}) {
    std::vector<std::pair<double, std::string>> ratios;
    double logarithms = 0;
    for (const auto& [name, judgement] : judgements) {
      const std::vector<uint64_t>& counts = judgement.instructions;
      if (counts.empty() || judgement.is_compute != is_compute || judgement.finding >= Finding::Differs) continue;
      const double ratio = static_cast<double>(counts[runner]) / static_cast<double>(counts[base]);
      ratios.emplace_back(ratio, fmt::format("{} ({} over {})", name, counts[runner], counts[base]));
      logarithms += std::log(ratio);
    }
    if (ratios.empty()) continue;
    text += fmt::format("  {}: {:.3f}, the geometric mean of {} pipelines. The worst:\n",
                        is_compute ? "compute" : "graphics", std::exp(logarithms / static_cast<double>(ratios.size())),
                        ratios.size());
    std::ranges::sort(ratios, std::greater());
    ratios.resize(std::min(ratios.size(), kWorstShown));
    for (const auto& [ratio, line] : ratios) text += fmt::format("    {:.2f} {}\n", ratio, line);
  }
  return text;
}

std::string describe_totals(const Judgements& judgements) {
  std::map<Finding, size_t> counts;
  for (const auto& [name, judgement] : judgements) ++counts[judgement.finding];
  std::string text;
  size_t agree = 0, failed = 0;
  for (const auto& [finding, count] : counts) {
    text += fmt::format("{:5} {}\n", count, kFindings[static_cast<size_t>(finding)]);
    if (finding <= Finding::SameWhereStable) agree += count;
    if (finding >= Finding::Differs) failed += count;
  }
  return text +
         fmt::format("{} agree, {} not comparable, {} failed\n", agree, judgements.size() - agree - failed, failed);
}

}  // namespace kiln::cts
