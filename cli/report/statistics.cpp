#include "cli/report/statistics.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "cli/input/json.h"

namespace kiln::cli {
namespace {

using Source = const object::Executable&;

struct Figure {
  std::string_view key;
  std::string_view heading;  // Empty if the table leaves it out.
  uint32_t (*read)(Source);
};

constexpr std::array<Figure, 14> kFigures = {{
    {"wave", "wave", [](Source from) { return from.wave_size; }},
    {"instructions", "instructions", [](Source from) { return from.statistics.instructions; }},
    {"code_bytes", "bytes", [](Source from) { return static_cast<uint32_t>(4 * from.code.size()); }},
    {"cycles", "cycles", [](Source from) { return from.statistics.cycles; }},
    {"sgprs", "SGPRs", [](Source from) { return from.sgprs; }},
    {"vgprs", "VGPRs", [](Source from) { return from.vgprs; }},
    {"spilled_sgprs", "", [](Source from) { return from.statistics.spilled_sgprs; }},
    {"spilled_vgprs", "", [](Source from) { return from.statistics.spilled_vgprs; }},
    {"spills", "spills", [](Source from) { return from.statistics.spills; }},
    {"fills", "fills", [](Source from) { return from.statistics.fills; }},
    {"scratch_bytes", "scratch", [](Source from) { return from.scratch_bytes; }},
    {"lds_bytes", "LDS", [](Source from) { return from.lds_bytes; }},
    {"max_waves", "waves", [](Source from) { return from.statistics.max_waves; }},
    {"wait_states", "", [](Source from) { return from.statistics.wait_states; }},
}};

template <class... Values>
void append(std::string& text, fmt::format_string<Values...> format, Values&&... values) {
  text += fmt::format(format, std::forward<Values>(values)...);
}

void append_json(std::string& text, const ExecutableFigures& executable) {
  append(text, R"({{"symbol": "{}", "stage": "{}")", object::symbol_name(executable.stage), executable.shaders);
  for (size_t i = 0; i < kFigures.size(); ++i) append(text, R"(, "{}": {})", kFigures[i].key, executable.values[i]);
  for (const auto& [name, member] : analyze::kExecutedKeys) {
    if (executable.executed) append(text, R"(, "{}": {})", name, (*executable.executed).*member);
  }
  text += '}';
}

void append_json(std::string& text, const Outcome& outcome) {
  append(text, R"({{"pipeline": {}, "target": "{}", "version": {}, )", json_string(outcome.pipeline), outcome.target,
         kStatisticsVersion);
  if (outcome.failed()) {
    append(text, "\"error\": {}}}\n", json_string(outcome.failure.message));
    return;
  }
  if (!outcome.work.empty()) append(text, R"("work": {}, )", json_string(outcome.work));
  append(text, R"("compile_us": {}, "cycle_model": {}, "executables": [)", (outcome.compile_nanoseconds + 999) / 1000,
         kCycleModel);
  for (const ExecutableFigures& executable : outcome.executables) {
    if (&executable != outcome.executables.data()) text += ", ";
    append_json(text, executable);
  }
  text += "]}\n";
}

void append_cells(std::string& text, auto cell) {
  constexpr size_t kMinWidth = 6;
  for (size_t i = 0; i < kFigures.size(); ++i) {
    const std::string_view heading = kFigures[i].heading;
    if (!heading.empty()) append(text, " {:>{}}", cell(i), std::max(heading.size(), kMinWidth));
  }
  text += '\n';
}

}  // namespace

ExecutableFigures figures_of(const object::Pipeline& pipeline, const object::Executable& executable) {
  ExecutableFigures figures{executable.stage, std::vector<uint32_t>(kFigures.size()),
                            analyze::stages_of(pipeline, executable)};
  for (size_t i = 0; i < kFigures.size(); ++i) figures.values[i] = kFigures[i].read(executable);
  return figures;
}

uint64_t figure(const ExecutableFigures& executable, std::string_view key) {
  for (const auto& [name, member] : analyze::kExecutedKeys) {
    if (name == key) return executable.executed.value().*member;
  }
  return executable.values.at(static_cast<size_t>(std::ranges::find(kFigures, key, &Figure::key) - kFigures.begin()));
}

std::string json_lines(std::span<const Outcome> outcomes) {
  std::string text;
  for (const Outcome& outcome : outcomes) append_json(text, outcome);
  return text;
}

std::string statistics_table(std::span<const Outcome> outcomes) {
  size_t name_width = std::string_view("pipeline").size(), stage_width = std::string_view("stage").size();
  for (const Outcome& outcome : outcomes) {
    name_width = std::max(name_width, outcome.pipeline.size());
    for (const ExecutableFigures& each : outcome.executables) stage_width = std::max(stage_width, each.shaders.size());
  }
  std::string text;
  const auto start_row = [&](std::string_view pipeline, std::string_view target, std::string_view stage) {
    append(text, "{:{}}  {:7}  {:{}}", pipeline, name_width, target, stage, stage_width);
  };

  start_row("pipeline", "target", "stage");
  append_cells(text, [](size_t i) { return kFigures[i].heading; });
  for (const Outcome& outcome : outcomes) {
    if (outcome.failed()) append(text, "{:{}}  {:7}  failed\n", outcome.pipeline, name_width, outcome.target);
    for (const ExecutableFigures& executable : outcome.executables) {
      start_row(outcome.pipeline, outcome.target, executable.shaders);
      append_cells(text, [&](size_t i) { return executable.values[i]; });
    }
  }
  return text;
}

std::string summary(std::span<const Outcome> outcomes, double seconds) {
  const auto count = [&](Origin origin) {
    return std::ranges::count_if(outcomes,
                                 [&](const Outcome& each) { return each.origin == origin && !each.failed(); });
  };
  return fmt::format("{} compiled, {} failed, {} up to date, {} cached, {} identical; {:.2f} s\n",
                     count(Origin::Compiled), std::ranges::count_if(outcomes, &Outcome::failed),
                     count(Origin::UpToDate), count(Origin::Cached), count(Origin::Identical), seconds);
}

}  // namespace kiln::cli
