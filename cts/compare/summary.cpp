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
                                          "not comparable, listed",
                                          "not comparable, no output",
                                          "not comparable, no usable input",
                                          "not comparable, unsupported",
                                          "FAILED, differs",
                                          "FAILED, broken rule",
                                          "FAILED, did not run"};

}  // namespace

Outcome to_outcome(const Judgement& judgement) {
  std::string text = fmt::format("{} {:d} {}", static_cast<int>(judgement.finding), judgement.is_compute,
                                 judgement.configurations.size());
  for (const auto& [finding, instructions] : judgement.configurations)
    text += fmt::format(" {} {}", static_cast<int>(finding), instructions);
  return {Verdict::Pass, text + " " + judgement.detail + "\n"};
}

Judgement to_judgement(const Outcome& outcome) {
  if (outcome.verdict != Verdict::Pass) return {Finding::NotCompiled, std::string(frontend::trim(outcome.message))};
  std::istringstream text(outcome.message);
  Judgement judgement;
  const auto number = [&] {
    uint64_t value = 0;
    text >> value;
    return value;
  };
  judgement.finding = static_cast<Finding>(number());
  judgement.is_compute = number() != 0;
  judgement.configurations.resize(number());
  for (auto& configuration : judgement.configurations) configuration = {static_cast<Finding>(number()), number()};
  std::getline(text >> std::ws, judgement.detail);
  return judgement;
}

std::string describe(const std::string& name, const Judgement& judgement) {
  std::string counts;
  for (const auto& [finding, count] : judgement.configurations)
    counts += fmt::format("{}{}", counts.empty() ? " [" : " ", count);
  return fmt::format("{}: {}{}{}{}{}\n", kFindings[static_cast<size_t>(judgement.finding)], name, counts,
                     counts.empty() ? "" : "]", judgement.detail.empty() ? "" : ": ", judgement.detail);
}

std::string describe_ratios(const Judgements& judgements, size_t runner, size_t base) {
  std::string text;
  for (const bool is_compute : {true, false}) {
    std::vector<std::pair<double, std::string>> ratios;
    double logarithms = 0;
    for (const auto& [name, judgement] : judgements) {
      const auto& counts = judgement.configurations;
      if (counts.empty() || judgement.is_compute != is_compute || judgement.finding >= Finding::Differs) continue;
      const uint64_t ours = counts[runner].instructions, theirs = counts[base].instructions;
      if (ours == 0 || theirs == 0) continue;  // A run was stopped.
      const double ratio = static_cast<double>(ours) / static_cast<double>(theirs);
      ratios.emplace_back(ratio, fmt::format("{} ({} over {})", name, ours, theirs));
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

std::string describe_totals(const Judgements& judgements, std::span<const std::string> configurations) {
  constexpr size_t kLabelWidth = 32, kColumnWidth = 15;
  std::map<Finding, std::vector<size_t>> rows;
  size_t agree = 0, failed = 0;
  for (const auto& [name, judgement] : judgements) {
    agree += judgement.finding <= Finding::SameWhereStable;
    failed += judgement.finding >= Finding::Differs;
    for (size_t i = 1; i < configurations.size(); ++i) {
      const Finding finding =
          judgement.configurations.empty() ? judgement.finding : judgement.configurations[i].finding;
      ++rows.try_emplace(finding, configurations.size()).first->second[i];
    }
  }
  std::string text;
  const auto add_row = [&](std::string_view label, auto cell) {
    text += fmt::format("{:{}}", label, kLabelWidth);
    for (size_t i = 1; i < configurations.size(); ++i) {
      text += fmt::format("{:>{}}", cell(i), std::max(kColumnWidth, configurations[i].size() + 2));
    }
    text += '\n';
  };
  add_row("Against " + title_of(configurations[0]), [&](size_t i) { return title_of(configurations[i]); });
  for (const auto& row : rows)
    add_row(kFindings[static_cast<size_t>(row.first)], [&](size_t i) { return row.second[i]; });
  return text +
         fmt::format("{} agree, {} not comparable, {} failed\n", agree, judgements.size() - agree - failed, failed);
}

}  // namespace kiln::cts
