#include "cts/deqp/summary.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

namespace kiln::cts {
namespace {

constexpr size_t kReasonsShown = 10;

struct Totals {
  std::map<Verdict, size_t> cases;
  double seconds = 0;
};

/// `glsl` of `dEQP-VK.glsl.arrays.length`.
std::string_view group_of(std::string_view name) {
  name.remove_prefix(name.find('.') + 1);
  return name.substr(0, name.find('.'));
}

std::string frequent_skips(const Report& report) {
  std::map<std::string_view, size_t> counts;
  for (const Outcome& outcome : report.outcomes()) {
    const std::string_view message = outcome.message;
    if (outcome.verdict == Verdict::Skip) ++counts[message.substr(0, message.find('\n'))];
  }
  std::vector<std::pair<std::string_view, size_t>> reasons(counts.begin(), counts.end());
  std::ranges::stable_sort(reasons, std::greater(), &std::pair<std::string_view, size_t>::second);
  reasons.resize(std::min(reasons.size(), kReasonsShown));
  std::string text = reasons.empty() ? "" : "The most frequent reasons for a skip:\n";
  for (const auto& [reason, count] : reasons) text += fmt::format("{:>8}  {}\n", count, reason);
  return text;
}

}  // namespace

std::string summarise_groups(const Report& report) {
  std::map<std::string_view, Totals> groups;
  for (size_t i = 0; i < report.cases().size(); ++i) {
    Totals& totals = groups[group_of(report.cases()[i].name)];
    ++totals.cases[report.outcomes()[i].verdict];
    totals.seconds += report.outcomes()[i].seconds;
  }
  std::string text = frequent_skips(report);
  const auto add_row = [&](const auto&... cells) { text += fmt::format("{:<28} {:>8} {:>8} {:>8} {:>8}\n", cells...); };
  add_row("group", "passed", "failed", "skipped", "seconds");
  for (auto& [group, totals] : groups) {
    add_row(group, totals.cases[Verdict::Pass], totals.cases[Verdict::Fail], totals.cases[Verdict::Skip],
            fmt::format("{:.0f}", totals.seconds));
  }
  return text;
}

}  // namespace kiln::cts
