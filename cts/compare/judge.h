// Decides whether a pipeline gives the same results under every configuration.
#pragma once

#include "cts/compare/runner.h"

namespace kiln::cts {

/// From the best to the worst.
enum class Finding : uint8_t {
  Same,
  SameWhereStable,  // But for a few values that are shown to be unstable.
  // Not comparable:
  Unstable,
  UndefinedOutput,
  UndefinedSource,  // By a list, since the simulator cannot show it.
  NoOutput,
  NoUsableInput,
  Unsupported,
  // Failures:
  Differs,
  BrokenRule,
  NotCompiled,
};

struct Judgement {
  Finding finding = Finding::Same;  // The worst of the pipeline's.
  std::string detail;
  bool is_compute = false;
  struct Configuration {
    Finding finding = Finding::Same;
    Executed executed;  // Over the seeds that all ran to the end.
  };
  std::vector<Configuration> configurations;  // By runner. Empty if nothing was compared.
};

struct Effort {
  uint32_t first_seed = 0;
  uint32_t seeds = 2;           // To compare.
  uint32_t tries = 24;          // Seeds among which to look for those.
  uint64_t budget = 1'000'000;  // Instructions for a run of the reference.
};

/// The first runner is the reference, with which each of the others must agree.
Judgement judge(const Workload& workload, std::span<Runner> runners, const Effort& effort);

}  // namespace kiln::cts
