// Finds a shader's faults by running a rewritten copy of it. docs/checks.md says what is found, and
// docs/internals/checks.md how.
#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <map>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "ir/stage.h"

namespace kiln::cli::run::check {

struct StageCode {
  Stage stage = Stage::Compute;
  std::string name;                 // Of its file.
  std::span<const uint32_t> words;  // Valid SPIR-V, whose specialization constants have their values as defaults.
  std::string entry_point;          // Empty: the first one of the stage.
};

struct Job {
  std::vector<StageCode> stages;  // In the order in which they run.
  std::array<uint32_t, 3> groups{1, 1, 1};
  /// How many descriptors are bound, by set and binding. Only arrays without a length are looked up.
  std::map<std::pair<uint32_t, uint32_t>, uint32_t> descriptor_counts;
  std::map<uint32_t, uint32_t> colour_channels;  // How many each colour target has, by location.
  uint32_t report_set = 0;                       // Where a trial's buffer is bound. No stage may use that binding.
  uint32_t report_binding = 0;
  uint32_t instruction_limit = 0;  // At which a workgroup or a wave is stopped.
  bool finds_faults = true;        // If not, the shaders run only if they print.
};

/// One run of rewritten shaders. They take the job's resources, and a storage buffer of zeros for their report.
struct Trial {
  std::vector<std::vector<uint32_t>> modules;
  size_t report_bytes = 0;
};

struct TrialResult {
  std::vector<uint64_t> report;
  std::string failure;  // Why the trial was stopped, if it was. The report then holds what was found until then.
};

/// Each runs the job's work from its first inputs, and may throw an Error.
struct Runner {
  std::function<TrialResult(const Trial&)> try_out;
  /// Whether the shaders as they are get to their end under this instruction limit.
  std::function<bool(uint32_t)> end_within;
};

struct Outcome {
  std::string printed;      // By debugPrintfEXT.
  std::string diagnostics;  // Whole lines, ready to print.
  bool has_errors = false;
  bool has_warnings = false;
  std::string failure;  // Lines that tell why a trial could not be run to its end, if one could not.
};

Outcome run_checks(const Job& job, const Runner& runner);

}  // namespace kiln::cli::run::check
