// The figures of compiled pipelines, as JSON lines and as a table.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "cli/analyze/costs.h"
#include "cli/system/status.h"

namespace kiln::cli {

/// Of the JSON lines. New keys do not change it.
inline constexpr uint32_t kStatisticsVersion = 1;

/// How `cycles` is counted. Model 1, which lines without the key have, counts each loop once; 2 weighs it by its trips.
inline constexpr uint32_t kCycleModel = 2;

struct ExecutableFigures {
  object::HardwareStage stage;
  std::vector<uint32_t> values;
  std::string shaders;                        // As analyze::stages_of() names them.
  std::optional<analyze::Executed> executed;  // Only `kiln run` has these.
};

ExecutableFigures figures_of(const object::Pipeline& pipeline, const object::Executable& executable);

/// The figure that has this key in the JSON lines.
uint64_t figure(const ExecutableFigures& executable, std::string_view key);

/// Where an output came from.
enum class Origin : uint8_t { Pending, Compiled, UpToDate, Cached, Identical };
inline constexpr std::array<std::string_view, 5> kOriginNames = {"", "compiled", "up to date", "cached", "identical"};

/// What became of one pipeline on one target.
struct Outcome {
  std::string_view pipeline;
  std::string_view target;
  Failure failure;
  uint64_t compile_nanoseconds = 0;
  std::vector<ExecutableFigures> executables;
  Origin origin = Origin::Pending;
  std::string work;     // Of `kiln run`: what it drew or dispatched.
  std::string summary;  // Of `kiln analyze` in text or JSON: this pipeline's part.

  [[nodiscard]] bool failed() const { return failure.status != Status::Success; }
  [[nodiscard]] bool is_pending() const { return origin == Origin::Pending && !failed(); }
};

std::string json_lines(std::span<const Outcome> outcomes);

/// A row for each executable.
std::string statistics_table(std::span<const Outcome> outcomes);

/// A line that counts the outcomes of each kind.
std::string summary(std::span<const Outcome> outcomes, double seconds);

}  // namespace kiln::cli
