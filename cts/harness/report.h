// Prints outcomes as they arrive, judges them against the known failures, and sums them up.
#pragma once

#include "cts/harness/cases.h"
#include "cts/run/outcome.h"

namespace kiln::cts {

class Report {
 public:
  /// `verbose` prints a line for each pass too.
  Report(std::span<const Case> cases, Annotations known_failures, bool verbose);

  void add(size_t index, Outcome outcome);

  /// Prints the totals. True if the failures are exactly the known ones, and at least `least_spilling_percent` of the
  /// cases that passed executed both a spill and a fill.
  [[nodiscard]] bool finish(double least_spilling_percent) const;
  [[nodiscard]] std::span<const Outcome> outcomes() const { return outcomes_; }
  [[nodiscard]] std::string junit() const;
  /// The cases that went against the list, in the form that `--list` reads.
  [[nodiscard]] std::string surprises() const;

 private:
  [[nodiscard]] bool is_surprise(size_t index) const;
  [[nodiscard]] size_t count(Verdict verdict) const;
  void show_progress();

  std::span<const Case> cases_;
  std::vector<Outcome> outcomes_;
  Annotations known_failures_;
  bool verbose_;
  bool on_terminal_;
  size_t done_ = 0;
  size_t failed_ = 0;
};

}  // namespace kiln::cts
