// The figures of compiled pipelines, as JSON lines and as a table.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "cli/system/status.h"
#include "isa/object/pipeline.h"

namespace kiln::cli {

/// Of the JSON lines. New keys do not change it.
inline constexpr uint32_t kStatisticsVersion = 1;

struct ExecutableFigures {
  object::HardwareStage stage;
  std::vector<uint32_t> values;
};

ExecutableFigures figures_of(const object::Executable& executable);

/// What became of one pipeline on one target.
struct Outcome {
  std::string_view pipeline;
  std::string_view target;
  Failure failure;
  uint64_t compile_nanoseconds = 0;
  std::vector<ExecutableFigures> executables;

  [[nodiscard]] bool failed() const { return failure.status != Status::Success; }
};

std::string json_lines(std::span<const Outcome> outcomes);

/// A row for each executable, then a line that counts successes and failures.
std::string statistics_table(std::span<const Outcome> outcomes);

}  // namespace kiln::cli
