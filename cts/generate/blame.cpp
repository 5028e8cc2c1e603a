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

/// Compiles one shader alone, and prints the name of each step that ends well, so that the last line tells how far the
/// compile came even if it crashes.
Outcome follow_passes(const Settings& settings, const Trial& trial, Stage stage) {
  const Program program = make_program(trial.plan);
  Shaders shaders = read_shaders(trial.plan, program);
  const Results expected = interpret(trial.plan, program, shaders);
  api::Options options = api::parse_options(options_text(settings, trial) + " --check --dump-ir all");
  bool is_high = true;
  std::string culprit;
  options.on_dump = [&](std::string_view pass, Stage, const std::string& text) {
    fmt::print("It came as far as `{}`.\n", pass);
    std::fflush(stdout);
    is_high &= pass != kFirstLowStep;
    if (!is_high) return;
    culprit = pass;
    shaders[stage] = ir::parse(text);
    if (interpret(trial.plan, program, shaders) != expected) bad_input("the results differ");
    culprit.clear();
  };
  const api::StageInput input{stage, stage == Stage::Vertex ? program.triangle.spirv : program.spirv};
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
  const bool draws = trial.plan.lanes == 0;
  for (const Stage stage : draws ? std::vector{Stage::Fragment, Stage::Vertex} : std::vector{Stage::Compute}) {
    const Outcome passes = run_in_worker([&] { return follow_passes(settings, trial, stage); });
    if (passes.verdict == Verdict::Skip) return first_line(passes.message);
    if (passes.verdict == Verdict::Fail)
      return fmt::format("The compiler stops: {}. {}", first_line(passes.message), last_line(passes.message));
  }

  const std::string high_is_right = "No pass on one shader's High IR changes the result. ";
  for (const std::string_view pass : {"link-varyings", "schedule"}) {
    Trial without = trial;
    without.options.push_back(fmt::format("--disable-pass {}", pass));
    if (run_apart(runner, without).verdict == Verdict::Pass)
      return high_is_right + fmt::format("The failure needs `{}`, though a later step may be at fault.", pass);
  }
  return high_is_right + "The allocation passes its check, which leaves `lower`, `select` and `emit`.";
}

}  // namespace kiln::cts::generate
