// Prints outcomes as they arrive, judges them against the known failures, and sums them up.
#include "cts/harness/report.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>

#include "frontend/source.h"

namespace kiln::cts {
namespace {

constexpr size_t kCasesPerProgressLine = 250;
constexpr const char* kEraseLine = "\r\x1b[K";

std::string_view first_line(std::string_view text) { return frontend::take_line(text); }

void print_indented(std::string_view text) {
  while (!text.empty()) fmt::print("    {}\n", frontend::take_line(text));
}

/// A driver may print any bytes, and XML takes only some.
std::string escape(std::string_view text) {
  std::string xml;
  for (const unsigned char character : text) {
    if (std::string_view("<>&\"").find(static_cast<char>(character)) != std::string_view::npos || character > '~') {
      xml += fmt::format("&#{};", static_cast<int>(character));
    } else {
      xml += character >= ' ' || character == '\n' ? static_cast<char>(character) : ' ';
    }
  }
  return xml;
}

}  // namespace

Report::Report(std::span<const Case> cases, Annotations known_failures, bool verbose)
    : cases_(cases),
      outcomes_(cases.size()),
      known_failures_(std::move(known_failures)),
      verbose_(verbose),
      on_terminal_(isatty(STDERR_FILENO)) {}

void Report::add(size_t index, Outcome outcome) {
  const std::string& name = cases_[index].name;
  const std::string* known = known_failures_.reason_for(name);
  if (on_terminal_) std::fputs(kEraseLine, stderr);
  if (known && outcome.verdict == Verdict::Fail) {
    fmt::print("KNOWN {}: {}\n", name, *known);
    if (verbose_) print_indented(outcome.message);
  } else if (known) {
    fmt::print("UNEXPECTED {}: it did not fail, but is listed as a known failure ({})\n", name, *known);
  } else if (outcome.verdict == Verdict::Skip) {
    fmt::print("SKIP {}: {}\n", name, first_line(outcome.message));
  } else if (outcome.verdict == Verdict::Fail) {
    fmt::print("FAIL {}\n", name);
    print_indented(outcome.message);
  } else if (verbose_ || !outcome.message.empty()) {
    fmt::print("PASS {} ({:.2f} s)\n", name, outcome.seconds);
    print_indented(outcome.message);
  }
  std::fflush(stdout);
  ++done_;
  failed_ += outcome.verdict == Verdict::Fail;
  outcomes_[index] = std::move(outcome);
  show_progress();
}

void Report::show_progress() {
  if (done_ == cases_.size() || (!on_terminal_ && done_ % kCasesPerProgressLine != 0)) return;
  fmt::print(stderr, "[{} of {} done, {} failing]{}", done_, cases_.size(), failed_, on_terminal_ ? "" : "\n");
}

bool Report::is_surprise(size_t index) const {
  return (outcomes_[index].verdict == Verdict::Fail) != (known_failures_.reason_for(cases_[index].name) != nullptr);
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

std::string Report::junit() const {
  std::string body;
  size_t failures = 0;
  size_t skipped = 0;
  for (size_t i = 0; i < outcomes_.size(); ++i) {
    const Outcome& outcome = outcomes_[i];
    const std::filesystem::path path = cases_[i].name;
    const std::string* known = known_failures_.reason_for(cases_[i].name);
    std::string summary(first_line(outcome.message));
    if (known) summary = (is_surprise(i) ? "did not fail, but is a known failure: " : "known failure: ") + *known;
    body += fmt::format(R"(  <testcase classname="{}" name="{}" time="{:.3f}">)", escape(path.parent_path().native()),
                        escape(path.filename().native()), outcome.seconds);
    if (is_surprise(i)) {
      ++failures;
      body += fmt::format(R"(<failure message="{}">{}</failure>)", escape(summary), escape(outcome.message));
    } else if (outcome.verdict != Verdict::Pass) {
      ++skipped;
      body += fmt::format(R"(<skipped message="{}"/>)", escape(summary));
    }
    body += "</testcase>\n";
  }
  return fmt::format(
      "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
      "<testsuite name=\"kiln-cts\" tests=\"{}\" failures=\"{}\" skipped=\"{}\">\n{}</testsuite>\n",
      outcomes_.size(), failures, skipped, body);
}

std::string Report::surprises() const {
  std::string lines;
  for (size_t i = 0; i < cases_.size(); ++i) {
    if (is_surprise(i)) lines += std::filesystem::absolute(cases_[i].name).string() + "\n";
  }
  return lines;
}

}  // namespace kiln::cts
