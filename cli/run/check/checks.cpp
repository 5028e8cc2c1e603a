// The trials of one job. A sound shader needs one, and each further one follows from what the last has found.
#include "cli/run/check/checks.h"

#include <fmt/core.h>

#include <algorithm>

#include "cli/run/check/findings.h"
#include "cli/run/check/prints.h"
#include "cli/run/check/rewrite.h"
#include "ir/diagnostic.h"

namespace kiln::cli::run::check {
namespace {

constexpr size_t kMostErrors = 20;
constexpr uint32_t kMostTrialsForUnsetValues = 8;
constexpr uint32_t kMostTrialsForPrints = 16;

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
    tell_errors(find_errors(report));
    if (!report.finding(kNanSuspectedSlot)) return;
    const std::optional<Finding> nan = find_first_nan(try_out({.purpose = Purpose::TraceNan}));
    outcome_.has_warnings = nan.has_value();
    if (nan) outcome_.diagnostics += nan->text;
  }

 private:
  Report try_out(const Settings& settings) {
    Report report{pipeline_};
    report.slots = runner_(rewrite(pipeline_, settings, report.catalog));
    return report;
  }

  void note(const std::string& text) {
    outcome_.diagnostics += fmt::format("{}: note: {}\n", pipeline_.sources.back().file, text);
  }

  /// Which prints find room depends on the order in which invocations run. So while there are too many, those that
  /// cannot be among the first are left out of another trial.
  void print(Settings settings, const Report& report) {
    Prints prints = read_prints(report.catalog, report.slots);
    for (uint32_t n = 0; n < kMostTrialsForPrints && prints.bound && prints.bound < settings.last_print; ++n) {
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
    outcome.failure = error.what();
  }
  return outcome;
}

}  // namespace kiln::cli::run::check
