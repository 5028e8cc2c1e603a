// A value that differs is excused only on evidence from the reference's own code: it is not finite there, or it moves
// when that code runs again with its waves in another order, or with its inexact results rounded up or down at random.
#include "cts/compare/judge.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "cts/compare/outputs.h"

namespace kiln::cts {
namespace {

constexpr size_t kEnoughOutputs = 64;
constexpr uint32_t kMostOverruns = 4;   // Runs that use up the budget cost the most time.
constexpr uint64_t kBudgetFactor = 50;  // Forced spilling multiplies the instructions.
constexpr uint32_t kReorderedRuns = 2;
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

class Judge {
 public:
  Judge(const Workload& workload, std::span<Runner> runners, const Effort& effort)
      : workload_(workload), runners_(runners), effort_(effort) {
    result_.is_compute = workload.pipeline().is_compute;
  }

  Judgement decide() {
    for (const Trial& trial : find_trials()) {
      if (result_.finding < Finding::Differs) compare(trial);
    }
    // One seed that proves something is enough, if no other shows a fault.
    if (result_.finding < Finding::Differs && has_agreed_)
      result_.finding = std::min(result_.finding, Finding::SameWhereStable);
    return result_;
  }

 private:
  void note(Finding finding, uint32_t seed, std::string_view detail) {
    if (finding <= result_.finding) return;
    result_.finding = finding;
    result_.detail = fmt::format("seed {}: {}", seed, detail);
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

  /// The first good seeds, or else the best one.
  std::vector<Trial> find_trials() {
    std::vector<Trial> good, best;
    std::string fault;
    uint32_t seed = effort_.first_seed, overruns = 0;
    for (; seed - effort_.first_seed < effort_.tries && good.size() < effort_.seeds && overruns < kMostOverruns;
         ++seed) {
      Trial trial = try_seed(seed);
      if (!trial.reference.fault.empty()) {
        fault = runners_[0].name() + ": " + trial.reference.fault;
        if (!may_come_from_input(fault)) return note(Finding::BrokenRule, seed, fault), std::vector<Trial>{};
        overruns += fault.find("budget") != fault.npos;
      } else if (trial.is_good()) {
        good.push_back(std::move(trial));
      } else if (best.empty() || trial.outputs > best[0].outputs) {
        best = {std::move(trial)};
      }
    }
    if (good.empty() && best.empty()) note(Finding::NoUsableInput, seed - 1, fault);
    return good.empty() ? best : good;
  }

  void compare(const Trial& trial) {
    std::vector<uint64_t> instructions = {trial.reference.instructions};
    Finding worst = Finding::Same;
    for (Runner& runner : runners_.subspan(1)) {
      const Run run = runner.run(trial.inputs, {.instructionBudget = kBudgetFactor * effort_.budget});
      const auto [finding, detail] = compare(trial, run);
      note(finding, trial.seed, runner.name() + ": " + detail);
      if (!run.fault.empty()) return;
      worst = std::max(worst, finding);
      instructions.push_back(run.instructions);
    }
    if (trial.outputs == 0) return note(Finding::NoOutput, trial.seed, "nothing finite is written");
    has_agreed_ |= worst <= Finding::SameWhereStable;
    result_.instructions.resize(instructions.size());
    for (size_t i = 0; i < instructions.size(); ++i) result_.instructions[i] += instructions[i];
  }

  std::pair<Finding, std::string> compare(const Trial& trial, const Run& run) {
    const bool is_undefined = trial.reference.has_undefined_output;
    if (!run.fault.empty()) return {Finding::BrokenRule, run.fault};
    if (run.has_undefined_output && !is_undefined) return {Finding::BrokenRule, "an undefined value reaches an output"};
    std::vector<Difference> open = changes(workload_, trial.reference.outputs, run.outputs);
    std::erase_if(open, is_within_tolerance);
    const size_t differing = open.size();
    if (differing == 0) return {Finding::Same, ""};
    const std::string count = fmt::format("{} of {} values", differing, trial.outputs);
    if (is_undefined) return {Finding::UndefinedOutput, count + " differ, and the reference outputs undefined values"};

    // Vulkan lets a compiler assume that there are no infinities and NaNs.
    const size_t infinite = std::erase_if(open, [](const Difference& value) { return !std::isfinite(value.expected); });
    const size_t racy = excuse(trial, open, kReorderedRuns, false);
    const size_t rounded = excuse(trial, open, kNoisyRuns, true);
    if (!open.empty()) {
      return {Finding::Differs, fmt::format("{} differ, {} for no known reason; the first is {}", count, open.size(),
                                            open[0].describe(workload_))};
    }
    return {static_cast<double>(differing) <= kUnstableShare * static_cast<double>(trial.outputs)
                ? Finding::SameWhereStable
                : Finding::Unstable,
            fmt::format("{} differ: {} not finite, {} by the order of waves, {} by rounding", count, infinite, racy,
                        rounded)};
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
  Judgement result_;
  bool has_agreed_ = false;
};

}  // namespace

Judgement judge(const Workload& workload, std::span<Runner> runners, const Effort& effort) {
  for (Runner& runner : runners) runner.load(workload);
  return Judge(workload, runners, effort).decide();
}

}  // namespace kiln::cts
