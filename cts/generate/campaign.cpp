#include "cts/generate/campaign.h"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <fstream>

#include "cts/generate/amber.h"
#include "cts/generate/blame.h"
#include "cts/generate/reduce.h"
#include "cts/harness/workers.h"
#include "ir/diagnostic.h"

namespace kiln::cts::generate {
namespace {

/// A reduction keeps the first of these that the failure's message has, so that it does not slip to another fault.
constexpr std::string_view kSymptoms[] = {"crashed", "timed out", "generated program", "creating", "lost", "line "};

constexpr size_t kLinesShown = 3;

const std::string_view* symptom_of(const Outcome& outcome) {
  return std::ranges::find_if(kSymptoms,
                              [&](std::string_view text) { return outcome.message.find(text) != std::string::npos; });
}

/// One wrong value tells as much as a hundred.
std::string first_lines(const std::string& message) {
  size_t end = 0;
  for (size_t lines = 0; lines < kLinesShown && end < message.size(); ++lines)
    end = std::min(message.find('\n', end), message.size()) + 1;
  return message.substr(0, end);
}

std::string write_script(const Campaign& campaign, const Trial& trial, const std::string& comment) {
  const Program program = make_program(trial.plan);
  const std::string script = write_amber(trial.plan, program, expected_results(trial.plan, program), true);
  std::filesystem::create_directories(campaign.folder);
  const std::string path = std::filesystem::path(campaign.folder) / fmt::format("seed_{}.amber", trial.plan.seed);
  std::ofstream file(path);
  file << "#!amber\n# Made by kiln-generate; the values are the IR interpreter's.\n" << comment << "\n" << script;
  if (!file.flush()) bad_input("cannot write " + path);
  return path;
}

std::string options_comment(const Settings& settings, const Trial& trial) {
  return settings.on_system_driver ? "" : fmt::format("# KILN_OPTIONS=\"{}\"\n", options_text(settings, trial));
}

void explain(const Campaign& campaign, Runner& runner, uint64_t seed, const Outcome& failure) {
  const Trial whole = runner.trial_of(seed);
  const Trial small = reduce(whole, [&](const Trial& candidate) {
    const Outcome outcome = run_apart(runner, candidate);
    return outcome.verdict == Verdict::Fail && symptom_of(outcome) == symptom_of(failure);
  });
  std::string comment = options_comment(campaign.settings, small);
  if (!campaign.settings.on_system_driver) comment += "# " + blame(runner, campaign.settings, small) + "\n";
  fmt::print("seed {}, reduced from {} words to {}:\n{}{}", seed, make_program(whole.plan).size(),
             make_program(small.plan).size(), first_lines(run_apart(runner, small).message), comment);
  // The reader and the interpreter may be what fails.
  fmt::print("{}", run_in_worker([&] {
                     return Outcome{Verdict::Pass, "wrote " + write_script(campaign, small, comment) + "\n"};
                   }).message);
  std::fflush(stdout);
}

}  // namespace

bool run(const Campaign& campaign) {
  Runner runner(campaign.settings);
  const auto trial_at = [&](size_t n) { return runner.trial_of(campaign.first_seed + n); };
  if (campaign.writes_all) {
    for (size_t n = 0; n < campaign.count; ++n)
      write_script(campaign, trial_at(n), options_comment(campaign.settings, trial_at(n)));
    return true;
  }
  std::map<uint64_t, Outcome> failures;
  uint64_t instructions = 0;
  const auto finished = [&](size_t n, const Outcome& outcome) {
    instructions += outcome.work.instructions;
    if (outcome.verdict == Verdict::Pass) return;
    failures[campaign.first_seed + n] = outcome;
    fmt::print("FAIL seed {}\n{}", campaign.first_seed + n, first_lines(outcome.message));
    std::fflush(stdout);
  };
  run_in_workers(
      {campaign.count, campaign.jobs, kSecondsForTrial, [&](size_t n) { return runner.run(trial_at(n)); }, finished});

  uint32_t explained = 0;
  for (const auto& [seed, outcome] : failures) {
    if (outcome.verdict == Verdict::Fail && explained++ < campaign.reductions) explain(campaign, runner, seed, outcome);
  }
  if (instructions != 0) fmt::print("{} instructions ran on the simulator\n", instructions);
  fmt::print("{} passed, {} failed\n", campaign.count - failures.size(), failures.size());
  return failures.empty();
}

}  // namespace kiln::cts::generate
