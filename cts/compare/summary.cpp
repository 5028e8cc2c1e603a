// Turns judgements into text.
#include "cts/compare/summary.h"

#include <fmt/core.h>

#include <algorithm>
#include <sstream>

#include "frontend/source.h"

namespace kiln::cts {
namespace {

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

std::string_view name_of(Finding finding) { return kFindings[static_cast<size_t>(finding)]; }

Outcome to_outcome(const Judgement& judgement) {
  std::string text = fmt::format("{} {:d} {}", static_cast<int>(judgement.finding), judgement.is_compute,
                                 judgement.configurations.size());
  for (const auto& [finding, executed] : judgement.configurations) {
    text += fmt::format(" {}", static_cast<int>(finding));
    for (const Measure& measure : kMeasures) text += fmt::format(" {}", executed.*measure.count);
  }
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
  for (auto& [finding, executed] : judgement.configurations) {
    finding = static_cast<Finding>(number());
    for (const Measure& measure : kMeasures) executed.*measure.count = number();
  }
  std::getline(text >> std::ws, judgement.detail);
  return judgement;
}

std::string describe(const std::string& name, const Judgement& judgement) {
  std::string line = fmt::format("{}: {}", name_of(judgement.finding), name);
  for (const Measure& measure : kMeasures) {
    std::string counts;
    for (const auto& [finding, executed] : judgement.configurations)
      counts += fmt::format("{}{}", counts.empty() ? "" : " ", executed.*measure.count);
    if (!counts.empty()) line += fmt::format(" [{}] {}", counts, measure.name);
  }
  return line + (judgement.detail.empty() ? "" : ": ") + judgement.detail + '\n';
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
  for (const auto& row : rows) add_row(name_of(row.first), [&](size_t i) { return row.second[i]; });
  return text +
         fmt::format("{} agree, {} not comparable, {} failed\n", agree, judgements.size() - agree - failed, failed);
}

}  // namespace kiln::cts
