#include "cli/analyze/costs.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

namespace kiln::cli::analyze {
namespace {

/// By object::ApiStage.
constexpr std::array kStageWords{"vertex", "tess-control", "tess-evaluation", "geometry", "fragment", "compute"};

void add_run(Executed& sum, const isa::Row& row, const InstructionRun& run, uint32_t wave_size) {
  sum.instructions += run.executions;
  sum.cycles += run.cycles;
  sum.runs = std::max(sum.runs, run.executions);
  if (row.step.role == object::StepRole::Spill) sum.spills += run.executions;
  if (row.step.role == object::StepRole::Fill) sum.fills += run.executions;
  (row.unit == "lds" ? sum.lds_bytes : sum.memory_bytes) += run.bytes_read + run.bytes_written;
  if (row.unit == "salu" || row.unit == "smem" || row.unit == "control") return;
  sum.lanes += run.executions * wave_size;
  sum.active_lanes += run.lanes;
}

void add_row(Cost& sum, const isa::Row& row, const ProgramRun* run, uint32_t wave_size) {
  const object::Step& step = row.step;
  ++sum.instructions;
  sum.cycles += step.issue_cycles + step.stall_cycles;
  sum.spills += step.role == object::StepRole::Spill;
  sum.fills += step.role == object::StepRole::Fill;
  sum.live_vgprs = std::max(sum.live_vgprs, step.live_vgprs);
  if (run != nullptr) add_run(sum.executed, row, run->by_word.at(step.word), wave_size);
}

}  // namespace

std::string RunProfile::describe_work() const {
  const auto [x, y, z] = extent;
  return is_dispatch ? fmt::format("{}x{}x{} workgroups", x, y, z) : fmt::format("{}x{} pixels", x, y);
}

ProgramCost cost_of(const object::Pipeline& pipeline, const object::Executable& executable, const ProgramRun* run) {
  const auto [listing, occupancy] = api::analyze(pipeline, executable);
  ProgramCost program;
  program.occupancy = occupancy;
  std::map<std::pair<uint32_t, uint32_t>, Cost> by_line;
  for (const isa::Row& row : listing.rows) {
    add_row(program, row, run, executable.wave_size);
    if (row.step.line != 0) add_row(by_line[{row.step.file, row.step.line}], row, run, executable.wave_size);
  }
  for (const auto& [place, cost] : by_line) program.lines.push_back({cost, place.first, place.second});
  std::ranges::stable_sort(program.lines, std::greater(),
                           [](const Cost& cost) { return std::pair(cost.executed.cycles, cost.cycles); });
  return program;
}

std::string_view text_of_line(const object::SourceFile& file, uint32_t line) {
  const auto found = std::ranges::lower_bound(file.lines, line, {}, &object::TextLine::number);
  return found != file.lines.end() && found->number == line ? std::string_view(found->text) : "";
}

std::string stages_of(const object::Pipeline& pipeline, const object::Executable& executable) {
  std::string words;
  for (const object::EntryPoint& entry : pipeline.reflection.entry_points) {
    if (entry.runs_as == executable.stage)
      words.append(words.empty() ? "" : "+").append(kStageWords.at(static_cast<size_t>(entry.stage)));
  }
  // No shader runs as the program that fetches what a legacy geometry shader has emitted.
  return words.empty() ? "geometry-copy" : words;
}

}  // namespace kiln::cli::analyze
