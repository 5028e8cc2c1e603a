#include "cts/generate/blame.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstdio>

#include "api/pipeline.h"
#include "cts/generate/reference.h"
#include "ir/parser.h"

namespace kiln::cts::generate {
namespace {

constexpr std::string_view kFirstLowStep = "lower";

/// Prints the name of each step that ends well, so that the last line tells how far a compile came even if it crashes.
Outcome follow_passes(const Settings& settings, const Trial& trial) {
  const Program program = make_program(trial.plan);
  const Results expected = expected_results(trial.plan, program);
  api::Options options = api::parse_options(options_text(settings, trial) + " --check --dump-ir all");
  bool is_high = true;
  std::string culprit;
  options.on_dump = [&](std::string_view pass, Stage stage, const std::string& text) {
    if (stage == Stage::Vertex) return;
    fmt::print("It came as far as `{}`.\n", pass);
    std::fflush(stdout);
    is_high &= pass != kFirstLowStep;
    if (!is_high) return;
    culprit = pass;
    if (interpret(trial.plan, program, ir::parse(text)) != expected) bad_input("the results differ");
    culprit.clear();
  };
  const api::StageInput input{trial.plan.lanes == 0 ? Stage::Fragment : Stage::Compute, program.spirv};
  try {
    api::Compiler().compile({&input, 1}, {.robust_buffer_access = program.is_robust}, options);
  } catch (const Error& error) {
    if (culprit.empty()) throw;
    return {Verdict::Skip, fmt::format("The first pass that changes the result is `{}`.\n", culprit)};
  }
  return {};
}

std::string first_line(const std::string& text) { return text.substr(0, text.find('\n')); }

std::string last_line(std::string text) {
  text.pop_back();
  return text.substr(text.rfind('\n') + 1);
}

}  // namespace

std::string blame(Runner& runner, const Settings& settings, const Trial& trial) {
  const Outcome passes = run_in_worker([&] { return follow_passes(settings, trial); });
  if (passes.verdict == Verdict::Skip) return first_line(passes.message);
  if (passes.verdict == Verdict::Fail)
    return fmt::format("The compiler stops: {}. {}", first_line(passes.message), last_line(passes.message));

  const std::string high_is_right = "No pass on High IR changes the result. ";
  Trial unscheduled = trial;
  unscheduled.options.emplace_back("--disable-pass schedule");
  if (run_apart(runner, unscheduled).verdict == Verdict::Pass)
    return high_is_right + "The failure needs `schedule`, though a later step may be at fault.";
  return high_is_right + "The allocation passes its check, which leaves `lower`, `select` and `emit`.";
}

}  // namespace kiln::cts::generate
