// A report as text, as Markdown and as JSON.
#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "cli/report/report.h"

namespace kiln::cli {
namespace {

constexpr uint32_t kReportVersion = 1;

using Shaders = std::span<const ShaderChange>;

Shaders first(Shaders shaders, size_t count) { return shaders.first(std::min(count, shaders.size())); }

struct List {
  std::string_view key;
  std::string_view title;
  std::vector<std::string> Report::*items;
};

constexpr List kLists[] = {{"lost", "Lost", &Report::lost},
                           {"gained", "Gained", &Report::gained},
                           {"restaged", "Left out, as their stages changed", &Report::restaged},
                           {"regressions", "Regressions", &Report::regressions},
                           {"warnings", "Warnings", &Report::warnings}};

std::string describe(const Change& change) {
  const double percent = change.percent();
  const std::string share = percent == 0          ? "unchanged"
                            : std::isinf(percent) ? "from zero"
                                                  : fmt::format("{:+.2f}%", percent);
  return fmt::format("{} -> {} ({})", change.before, change.after, share);
}

std::string as_text(const Report& report, size_t top) {
  std::string text = fmt::format("{} shaders are in both files.\n", report.shaders);
  for (const auto& [metric, total, affected, helped, hurt, restaged] : report.metrics) {
    text += fmt::format("\ntotal {} in shared shaders: {}\n", metric.title, describe(total));
    if (helped.empty() && hurt.empty()) continue;
    text += fmt::format("{} in affected shaders: {}\nhelped: {}\nHURT: {}\n", metric.title, describe(affected),
                        helped.size(), hurt.size());
    for (const auto& [name, change, pipeline, id] : first(helped, top))
      text += fmt::format("  best:  {}: {}\n", name, describe(change));
    for (const auto& [name, change, pipeline, id] : first(hurt, top))
      text += fmt::format("  worst: {}: {}\n", name, describe(change));
  }
  text += '\n';
  for (const auto& [key, title, items] : kLists) {
    const bool is_always_shown = items == &Report::lost || items == &Report::gained;
    if (is_always_shown || !(report.*items).empty()) text += fmt::format("{}: {}\n", title, (report.*items).size());
    for (const std::string& item : report.*items) text += fmt::format("  {}\n", item);
  }
  return text;
}

std::string escape_markdown(std::string_view text) {
  std::string escaped;
  for (const char letter : text) {
    if (std::string_view("\\`*_[]<>|&~").find(letter) != std::string_view::npos) escaped += '\\';
    escaped += letter == '\n' ? ' ' : letter;
  }
  return escaped;
}

std::string as_markdown(const Report& report, size_t top) {
  std::string text = fmt::format("{} shaders are in both files. Pipelines lost: {}. Pipelines gained: {}.\n\n",
                                 report.shaders, report.lost.size(), report.gained.size());
  text += "| Metric | All shaders | Affected shaders | Helped | Hurt |\n|---|--:|--:|--:|--:|\n";
  std::string extremes;
  for (const MetricReport& each : report.metrics) {
    const bool is_affected = !each.helped.empty() || !each.hurt.empty();
    text += fmt::format("| {} | {} | {} | {} | {} |\n", each.metric.title, describe(each.total),
                        is_affected ? describe(each.affected) : "", each.helped.size(), each.hurt.size());
    for (const auto& [rank, shaders] :
         {std::pair("best", first(each.helped, top)), std::pair("worst", first(each.hurt, top))}) {
      for (const auto& [name, change, pipeline, id] : shaders) {
        extremes +=
            fmt::format("| {} | {} | {} | {} |\n", each.metric.title, rank, escape_markdown(name), describe(change));
      }
    }
  }
  if (!extremes.empty()) text += "\n| Metric | Rank | Shader | Change |\n|---|---|---|--:|\n" + extremes;
  for (const auto& [key, title, items] : kLists) {
    if (!(report.*items).empty()) text += fmt::format("\n{}:\n\n", title);
    for (const std::string& item : report.*items) text += fmt::format("- {}\n", escape_markdown(item));
  }
  return text;
}

std::string join(const auto& items, std::string_view separator, auto spell) {
  std::string text;
  for (const auto& item : items) text.append(text.empty() ? "" : separator).append(spell(item));
  return text;
}

std::string json_members(const Change& change) {
  return fmt::format(R"("before": {}, "after": {}, "percent": {})", change.before, change.after,
                     std::isinf(change.percent()) ? "null" : fmt::format("{:.4f}", change.percent()));
}

std::string json_elements(Shaders shaders) {
  return join(shaders, ", ", [](const ShaderChange& shader) {
    return fmt::format(R"({{"shader": {}, {}}})", json_string(shader.id), json_members(shader.change));
  });
}

std::string as_json(const Report& report, size_t top) {
  const std::string metrics = join(report.metrics, ",\n  ", [&](const MetricReport& each) {
    return fmt::format(
        R"("{}": {{"total": {{{}}}, "affected": {{{}}}, "helped": {}, "hurt": {}, "best": [{}], "worst": [{}]}})",
        each.metric.key, json_members(each.total), json_members(each.affected), each.helped.size(), each.hurt.size(),
        json_elements(first(each.helped, top)), json_elements(first(each.hurt, top)));
  });
  const std::string lists = join(kLists, ",\n ", [&](const List& list) {
    return fmt::format(R"("{}": [{}])", list.key, join(report.*list.items, ", ", json_string));
  });
  return fmt::format("{{\"version\": {}, \"shaders\": {}, \"metrics\": {{\n  {}}},\n {}}}\n", kReportVersion,
                     report.shaders, metrics, lists);
}

}  // namespace

std::string format_report(const Report& report, ReportFormat format, size_t top) {
  constexpr std::array kWriters = {as_text, as_markdown, as_json};
  return kWriters[static_cast<size_t>(format)](report, top);
}

}  // namespace kiln::cli
