// A value that differs is excused only on evidence from the reference's own code: it is not finite there, or it moves
// when that code runs again with its waves in another order, or with noise in its inexact results and NaNs.
#include "cts/compare/judge.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "cts/compare/outputs.h"

namespace kiln::cts {
namespace {

constexpr size_t kEnoughOutputs = 64;
constexpr uint32_t kSpareSeeds = 2;     // To compare in place of those that prove nothing.
constexpr uint32_t kMostOverruns = 4;   // Runs that use up the budget cost the most time.
constexpr uint64_t kBudgetFactor = 50;  // Forced spilling multiplies the instructions.
constexpr uint32_t kReorderedRuns = 32;
constexpr uint32_t kNoisyRuns = 48;
constexpr double kShareOfDifference = 0.25;  // How far a value must move to explain a difference.
constexpr double kUnstableShare = 0.1;       // With more of its outputs excused, a run proves too little.

/// Whether made-up inputs can cause this fault in correct code.
bool may_come_from_input(std::string_view fault) {
  constexpr std::string_view kCauses[] = {"budget is used up", "is undefined in lane", "an undefined value decides",
                                          "are not mapped",    "is misaligned",        "bytes allocated",
                                          "bytes of scratch"};
  return std::ranges::any_of(kCauses, [&](std::string_view cause) { return fault.find(cause) != fault.npos; });
}

bool explains(const Difference& difference, const Snapshot& rerun) {
  const double moved = std::abs(difference.value_in(rerun) - difference.expected);
  if (moved == 0) return false;
  const double gap = std::abs(difference.actual - difference.expected);
  return !difference.field.is_float() || !std::isfinite(moved) || moved >= kShareOfDifference * gap;
}

struct Trial {
  uint32_t seed;
  Inputs inputs;
  Run reference;
  size_t outputs = 0;  // The finite values that the reference wrote.

  [[nodiscard]] bool is_good() const { return !reference.has_undefined_output && outputs >= kEnoughOutputs; }
};

struct Verdicts {
  Finding best = Finding::NotCompiled;
  Finding worst = Finding::Same;
  std::string detail;  // Of the worst.

  /// One seed that proves something is enough, if no other shows a fault.
  [[nodiscard]] Finding finding() const {
    return worst < Finding::Differs && best <= Finding::SameWhereStable ? std::min(worst, Finding::SameWhereStable)
                                                                        : worst;
  }
};

class Judge {
 public:
  Judge(const Workload& workload, std::span<Runner> runners, const Effort& effort)
      : workload_(workload), runners_(runners), effort_(effort), verdicts_(runners.size()), executed_(runners.size()) {}

  Judgement decide() {
    std::optional<Trial> fallback;
    std::string fault;
    uint32_t agreed = 0, compared = 0, overruns = 0;
    for (uint32_t i = 0; i < effort_.tries && agreed < effort_.seeds && compared < effort_.seeds + kSpareSeeds &&
                         overruns < kMostOverruns;
         ++i) {
      Trial trial = try_seed(effort_.first_seed + i);
      if (!trial.reference.fault.empty()) {
        fault = fmt::format("{}, seed {}: {}", runners_[0].name(), trial.seed, trial.reference.fault);
        if (!may_come_from_input(fault)) return {Finding::BrokenRule, fault};
        overruns += fault.find("budget") != fault.npos;
      } else if (trial.is_good()) {
        const Finding worst = compare(trial);
        if (worst >= Finding::Differs) return conclude();
        agreed += worst <= Finding::SameWhereStable;
        ++compared;
      } else if (!fallback || trial.outputs > fallback->outputs) {
        fallback = std::move(trial);
      }
    }
    if (compared != 0) return conclude();
    if (!fallback) return {Finding::NoUsableInput, fault};
    if (compare(*fallback) < Finding::Differs && fallback->outputs == 0) return {Finding::NoOutput, fault};
    return conclude();
  }

 private:
  [[nodiscard]] Judgement conclude() const {
    Judgement result{.is_compute = workload_.pipeline().is_compute};
    for (size_t i = 0; i < runners_.size(); ++i) {
      const Finding finding = verdicts_[i].finding();
      result.configurations.push_back({finding, executed_[i]});
      if (finding <= result.finding) continue;
      result.finding = finding;
      result.detail = verdicts_[i].detail;
    }
    return result;
  }

  Trial try_seed(uint32_t seed) {
    Trial trial{seed, make_inputs(workload_, seed)};
    trial.reference = runners_[0].run(trial.inputs, {.instructionBudget = effort_.budget});
    if (!trial.reference.fault.empty()) return trial;
    trial.outputs = std::ranges::count_if(
        changes(workload_, trial.inputs.contents, trial.reference.outputs), [&](const Difference& change) {
          // A draw that wrote depth alone says nothing of its colours.
          const bool is_spare_depth =
              change.buffer == workload_.pipeline().depth_stencil && !workload_.pipeline().colors.empty();
          return std::isfinite(change.actual) && !is_spare_depth;
        });
    return trial;
  }

  /// Gives the worst finding.
  Finding compare(const Trial& trial) {
    Finding worst = Finding::Same;
    executed_[0] += trial.reference.executed;
    for (size_t i = 1; i < runners_.size(); ++i) {
      const Run run = runners_[i].run(trial.inputs, {.instructionBudget = kBudgetFactor * effort_.budget});
      const auto [finding, detail] = compare(trial, run, runners_[i].is_aco());
      Verdicts& verdicts = verdicts_[i];
      if (finding > verdicts.worst)
        verdicts.detail = fmt::format("{}, seed {}: {}", runners_[i].name(), trial.seed, detail);
      verdicts.best = std::min(verdicts.best, finding);
      verdicts.worst = std::max(verdicts.worst, finding);
      worst = std::max(worst, finding);
      executed_[i] += run.executed;
    }
    return worst;
  }

  std::pair<Finding, std::string> compare(const Trial& trial, const Run& run, bool is_aco) {
    if (trial.reference.has_undefined_output && run.fault.find("an undefined value decides") != run.fault.npos) {
      return {Finding::UndefinedOutput, "the reference outputs undefined values, and here " + run.fault};
    }
    if (!run.fault.empty()) return {may_come_from_input(run.fault) ? Finding::Differs : Finding::BrokenRule, run.fault};
    // ACO exports what a register happens to hold for a channel that the shader never wrote.
    const bool is_undefined = trial.reference.has_undefined_output || (is_aco && run.has_undefined_output);
    if (run.has_undefined_output && !is_undefined) return {Finding::Differs, "an undefined value reaches an output"};
    std::vector<Difference> open = changes(workload_, trial.reference.outputs, run.outputs);
    std::erase_if(open, is_within_tolerance);
    const size_t differing = open.size();
    if (differing == 0) return {Finding::Same, ""};
    const std::string count = fmt::format("{} of {} values", differing, trial.outputs);

    // Vulkan lets a compiler assume that there are no infinities and NaNs.
    const size_t infinite = std::erase_if(open, [](const Difference& value) { return !std::isfinite(value.expected); });
    const size_t racy = excuse(trial, open, kReorderedRuns, false);
    const size_t rounded = excuse(trial, open, kNoisyRuns, true);
    if (!open.empty() && is_undefined) {
      return {Finding::UndefinedOutput,
              fmt::format("{} differ, and {} outputs undefined values", count,
                          trial.reference.has_undefined_output ? "the reference" : "this code")};
    }
    if (!open.empty()) {
      return {Finding::Differs, fmt::format("{} differ, {} for no known reason; the first is {}", count, open.size(),
                                            open[0].describe(workload_))};
    }
    return {static_cast<double>(differing) <= kUnstableShare * static_cast<double>(trial.outputs)
                ? Finding::SameWhereStable
                : Finding::Unstable,
            fmt::format("{} differ: {} not finite, {} by the order of waves, {} by rounding or NaNs", count, infinite,
                        racy, rounded)};
  }

  /// Removes the differences that reruns of the reference explain, and counts them.
  size_t excuse(const Trial& trial, std::vector<Difference>& open, uint32_t runs, bool with_noise) {
    const size_t before = open.size();
    for (uint32_t i = 0; i < runs && !open.empty(); ++i) {
      const Run rerun = runners_[0].run(
          trial.inputs, {.roundingNoise = with_noise, .seed = 2 + i, .instructionBudget = 2 * effort_.budget});
      if (rerun.fault.empty())
        std::erase_if(open, [&](const Difference& value) { return explains(value, rerun.outputs); });
    }
    return before - open.size();
  }

  const Workload& workload_;
  std::span<Runner> runners_;
  const Effort& effort_;
  std::vector<Verdicts> verdicts_;  // By runner.
  std::vector<Executed> executed_;
};

}  // namespace

Judgement judge(const Workload& workload, std::span<Runner> runners, const Effort& effort) {
  for (Runner& runner : runners) runner.load(workload);
  return Judge(workload, runners, effort).decide();
}

}  // namespace kiln::cts
