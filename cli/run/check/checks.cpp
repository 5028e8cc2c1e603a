// The trials of one job. A sound shader needs one, and each further one follows from what the last has found.
#include "cli/run/check/checks.h"

#include <fmt/core.h>

#include <algorithm>

#include "cli/run/check/findings.h"
#include "cli/run/check/prints.h"
#include "cli/run/check/rewrite.h"
#include "cli/run/check/wording.h"
#include "ir/diagnostic.h"

namespace kiln::cli::run::check {
namespace {

constexpr size_t kMostErrors = 20;
constexpr uint32_t kMostTrialsForUnsetValues = 8;
constexpr uint32_t kMostTrialsForPrints = 16;

std::string describe_failure(const Job& job, std::string_view cause) {
  return fmt::format("{}: warning: the checks did not finish: {}\n", job.stages.back().name, cause);
}

class Investigation {
 public:
  Investigation(const Job& job, const Runner& runner, Outcome& outcome)
      : pipeline_(job), runner_(runner), outcome_(outcome) {}

  void run() {
    const bool finds_faults = pipeline_.job.finds_faults;
    if (!finds_faults && std::ranges::none_of(pipeline_.sources, &Source::prints)) return;
    const Settings settings{.purpose = finds_faults ? Purpose::Faults : Purpose::Print, .last_print = UINT64_MAX};
    const Report report = try_out(settings);
    for (const std::string& text : report.catalog.notes) note(text);
    print(settings, report);
    std::vector<Finding> errors = find_errors(report);
    const bool is_cut_short = was_stopped();
    if (is_cut_short) explain_stop(report, errors);
    tell_errors(std::move(errors));
    if (is_cut_short || !report.finding(kNanSuspectedSlot)) return;
    const std::optional<Finding> nan = find_first_nan(try_out({.purpose = Purpose::TraceNan}));
    outcome_.has_warnings = nan.has_value();
    if (nan) outcome_.diagnostics += nan->text;
  }

 private:
  Report try_out(const Settings& settings) {
    Report report{pipeline_};
    TrialResult result = runner_.try_out(rewrite(pipeline_, settings, report.catalog));
    report.slots = std::move(result.report);
    if (!result.failure.empty()) outcome_.failure = describe_failure(pipeline_.job, result.failure);
    return report;
  }

  /// Any further trial would be stopped too, which takes seconds if a loop is the cause.
  [[nodiscard]] bool was_stopped() const { return !outcome_.failure.empty(); }

  /// A trial executes more than the real code, so it may reach the limit in a loop that does end. But if the real code
  /// takes fewer instructions than the loop took trips, the compiler has removed the loop, and only this can tell of
  /// it.
  void explain_stop(const Report& report, std::vector<Finding>& errors) {
    const auto trips = [&](const CountedLoop& loop) { return static_cast<uint32_t>(report.slots.at(loop.slot)); };
    const auto loop = std::ranges::max_element(report.catalog.loops, {}, trips);
    if (loop == report.catalog.loops.end() || trips(*loop) == 0) return;
    if (!runner_.end_within(trips(*loop))) {
      outcome_.failure += diagnose(pipeline_, loop->place, "note", "this loop ran longest; see --instruction-limit");
      return;
    }
    const std::string text = fmt::format(
        "this loop has not ended after {} instructions of the checks, and the compiled code leaves it out; if it does "
        "end, raise --instruction-limit",
        pipeline_.job.instruction_limit);
    errors.push_back({loop->place, diagnose(pipeline_, loop->place, "error", text)});
    outcome_.failure.clear();
  }

  void note(const std::string& text) {
    outcome_.diagnostics += fmt::format("{}: note: {}\n", pipeline_.sources.back().file, text);
  }

  /// Which prints find room depends on the order in which invocations run. So while there are too many, those that
  /// cannot be among the first are left out of another trial.
  void print(Settings settings, const Report& report) {
    Prints prints = read_prints(report.catalog, report.slots);
    for (uint32_t n = 0; n < kMostTrialsForPrints && prints.bound && prints.bound < settings.last_print; ++n) {
      if (was_stopped()) break;
      settings.last_print = prints.bound;
      const Report narrower = try_out(settings);
      prints = read_prints(narrower.catalog, narrower.slots);
    }
    outcome_.printed = prints.text;
    if (prints.shown < prints.total)
      note(fmt::format("only {}{} of {} prints are shown", prints.bound ? "" : "the first ", prints.shown,
                       prints.total));
  }

  std::vector<Finding> find_errors(const Report& report) {
    std::vector<Finding> errors = find_wild_indices(report);
    // What a read in a race finds is a matter of luck, so only the race is told.
    Settings settings;
    for (const Finding& race : find_races(report)) {
      errors.push_back(race);
      settings.excused.insert(race.culprit);
    }
    // A shadow holds one origin, which may hide others. They show once it counts as set.
    std::vector<Finding> unset = find_unset_values(report);
    for (uint32_t trials = 1; !unset.empty(); ++trials) {
      const auto is_news = [&](const Finding& finding) { return !settings.excused.contains(finding.culprit); };
      std::ranges::copy_if(unset, std::back_inserter(errors), is_news);
      for (const Finding& finding : unset) settings.excused.insert(finding.culprit);
      if (was_stopped()) break;
      if (trials == kMostTrialsForUnsetValues) {
        note("more variables may be unset than are named");
        break;
      }
      unset = find_unset_values(try_out(settings));
    }
    return errors;
  }

  void tell_errors(std::vector<Finding> errors) {
    std::ranges::stable_sort(errors, {}, [](const Finding& finding) {
      const auto& [source, inst] = finding.place;
      return std::tuple(pipeline_position(source->stage), inst->line.file(), inst->line.number(), inst->offset);
    });
    outcome_.has_errors = !errors.empty();
    for (size_t n = 0; n < std::min(errors.size(), kMostErrors); ++n) outcome_.diagnostics += errors[n].text;
    if (errors.size() > kMostErrors)
      note(fmt::format("only the first {} of {} errors are shown", kMostErrors, errors.size()));
  }

  const Pipeline pipeline_;
  const Runner& runner_;
  Outcome& outcome_;
};

}  // namespace

Outcome run_checks(const Job& job, const Runner& runner) {
  Outcome outcome;
  try {
    Investigation(job, runner, outcome).run();
  } catch (const Error& error) {
    outcome.failure = describe_failure(job, error.what());
  }
  return outcome;
}

}  // namespace kiln::cli::run::check
