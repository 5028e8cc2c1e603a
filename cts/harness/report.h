// Prints outcomes as they arrive, judges them against the known failures, and sums them up.
#pragma once

#include <optional>

#include "cts/harness/cases.h"
#include "cts/run/outcome.h"

namespace kiln::cts {

struct KnownFailure {
  std::string reason;
  std::optional<Failure> kind;  // If there is one, a failure of another kind is a surprise.
};

struct ReportOptions {
  std::function<std::optional<KnownFailure>(const std::string& name)> known_failure;
  bool fails_skips = false;
  bool prints_passes = false;
  bool prints_skips = true;
  /// A line to print under each unexpected failure.
  std::function<std::string(const std::string& name)> advice;
};

class Report {
 public:
  Report(std::span<const Case> cases, ReportOptions options);

  void add(size_t index, Outcome outcome);

  /// Prints the totals. True if the failures are exactly the known ones, and at least `least_spilling_percent` of the
  /// cases that passed executed both a spill and a fill.
  [[nodiscard]] bool finish(double least_spilling_percent) const;

  [[nodiscard]] std::span<const Case> cases() const { return cases_; }
  [[nodiscard]] std::span<const Outcome> outcomes() const { return outcomes_; }
  [[nodiscard]] const std::optional<KnownFailure>& known_failure(size_t index) const { return known_[index]; }
  /// Whether the case went against the known failures.
  [[nodiscard]] bool is_surprise(size_t index) const;

 private:
  [[nodiscard]] size_t count(Verdict verdict) const;
  void print(size_t index) const;
  void show_progress();

  std::span<const Case> cases_;
  std::vector<Outcome> outcomes_;
  std::vector<std::optional<KnownFailure>> known_;
  ReportOptions options_;
  bool on_terminal_;
  size_t done_ = 0;
  size_t failed_ = 0;
};

}  // namespace kiln::cts
