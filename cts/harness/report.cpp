// Prints outcomes as they arrive, judges them against the known failures, and sums them up.
#include "cts/harness/report.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>

#include "frontend/source.h"

namespace kiln::cts {
namespace {

constexpr size_t kFewestCasesPerProgressLine = 250;
constexpr size_t kMostProgressLines = 100;
constexpr const char* kEraseLine = "\r\x1b[K";

std::string_view first_line(std::string_view text) { return frontend::take_line(text); }

void print_indented(std::string_view text) {
  while (!text.empty()) fmt::print("    {}\n", frontend::take_line(text));
}

}  // namespace

Report::Report(std::span<const Case> cases, ReportOptions options)
    : cases_(cases),
      outcomes_(cases.size()),
      known_(cases.size()),
      options_(std::move(options)),
      on_terminal_(isatty(STDERR_FILENO)) {}

void Report::add(size_t index, Outcome outcome) {
  if (options_.fails_skips && outcome.verdict == Verdict::Skip) outcome.verdict = Verdict::Fail;
  ++done_;
  failed_ += outcome.verdict == Verdict::Fail;
  outcomes_[index] = std::move(outcome);
  if (options_.known_failure) known_[index] = options_.known_failure(cases_[index].name);
  if (on_terminal_) std::fputs(kEraseLine, stderr);
  print(index);
  std::fflush(stdout);
  show_progress();
}

void Report::print(size_t index) const {
  const std::string& name = cases_[index].name;
  const Outcome& outcome = outcomes_[index];
  const std::optional<KnownFailure>& known = known_[index];
  if (outcome.verdict == Verdict::Fail && is_surprise(index)) {
    fmt::print("FAIL {}\n", name);
    if (known) print_indented(fmt::format("it is listed as failing in another way ({})", known->reason));
    print_indented(outcome.message);
    if (options_.advice) print_indented(options_.advice(name));
  } else if (outcome.verdict == Verdict::Fail) {
    fmt::print("KNOWN {}: {}\n", name, known->reason);
    if (options_.prints_passes) print_indented(outcome.message);
  } else if (known) {
    fmt::print("UNEXPECTED {}: it did not fail, but is listed as a known failure ({})\n", name, known->reason);
  } else if (outcome.verdict == Verdict::Skip) {
    if (options_.prints_skips) fmt::print("SKIP {}: {}\n", name, first_line(outcome.message));
  } else if (options_.prints_passes || !outcome.message.empty()) {
    fmt::print("PASS {} ({:.2f} s)\n", name, outcome.seconds);
    print_indented(outcome.message);
  }
}

void Report::show_progress() {
  const size_t cases_per_line = std::max(kFewestCasesPerProgressLine, cases_.size() / kMostProgressLines);
  if (done_ == cases_.size() || (!on_terminal_ && done_ % cases_per_line != 0)) return;
  fmt::print(stderr, "[{} of {} done, {} failing]{}", done_, cases_.size(), failed_, on_terminal_ ? "" : "\n");
}

bool Report::is_surprise(size_t index) const {
  const Outcome& outcome = outcomes_[index];
  const std::optional<KnownFailure>& known = known_[index];
  if (outcome.verdict != Verdict::Fail) return known.has_value();
  return !known || known->kind.value_or(outcome.failure) != outcome.failure;
}

size_t Report::count(Verdict verdict) const { return std::ranges::count(outcomes_, verdict, &Outcome::verdict); }

bool Report::finish(double least_spilling_percent) const {
  uint64_t instructions = 0;
  size_t spilling = 0;
  size_t known = 0;
  size_t surprises = 0;
  for (size_t i = 0; i < outcomes_.size(); ++i) {
    const Outcome& outcome = outcomes_[i];
    instructions += outcome.work.instructions;
    spilling += outcome.verdict == Verdict::Pass && outcome.work.spills != 0 && outcome.work.fills != 0;
    known += outcome.verdict == Verdict::Fail && !is_surprise(i);
    surprises += is_surprise(i);
  }
  const double percent =
      100.0 * static_cast<double>(spilling) / static_cast<double>(std::max<size_t>(count(Verdict::Pass), 1));
  if (instructions != 0) {
    fmt::print(
        "The simulator executed {} instructions. {} of the passing cases ({:.1f}%) executed a spill and a fill.\n",
        instructions, spilling, percent);
  }
  const bool spills_enough = percent >= least_spilling_percent;
  if (!spills_enough) fmt::print("Fewer than the required {}% executed a spill and a fill.\n", least_spilling_percent);
  if (known != 0) fmt::print("Known failures: {}. Unexpected results: {}.\n", known, surprises);
  fmt::print("{} passed, {} failed, {} skipped\n", count(Verdict::Pass), count(Verdict::Fail), count(Verdict::Skip));
  return surprises == 0 && spills_enough;
}

}  // namespace kiln::cts
