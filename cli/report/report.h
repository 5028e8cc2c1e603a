// Compares two statistics files, in the manner of Mesa's shader-db.
#pragma once

#include <array>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "cli/input/json.h"

namespace kiln::cli {

/// How the figures of a pipeline's hardware stages make one for the pipeline.
enum class Combination : uint8_t { Sum, Worst };

struct Metric {
  std::string_view key;  // In statistics files.
  std::string_view title;
  Combination combination = Combination::Sum;
  bool more_is_better = false;

  /// Only the statistics of `kiln run` have such a metric.
  [[nodiscard]] constexpr bool is_executed() const { return key.starts_with("executed_"); }
};

inline constexpr auto kMetrics = std::to_array<Metric>({
    {"instructions", "instructions"},
    {"cycles", "cycles"},
    {"spills", "spills"},
    {"fills", "fills"},
    {"sgprs", "SGPRs", Combination::Worst},
    {"vgprs", "VGPRs", Combination::Worst},
    {"spilled_sgprs", "spilled SGPRs"},
    {"spilled_vgprs", "spilled VGPRs"},
    {"scratch_bytes", "scratch", Combination::Worst},
    {"lds_bytes", "LDS", Combination::Worst},
    {"code_bytes", "code size"},
    {"max_waves", "max waves", Combination::Worst, true},
    {"wait_states", "wait states"},
    {"executed_instructions", "executed instructions"},
    {"executed_cycles", "executed cycles"},
    {"executed_spills", "executed spills"},
    {"executed_fills", "executed fills"},
    {"executed_memory_bytes", "memory traffic"},
    {"executed_lds_bytes", "LDS traffic"},
});

struct Change {
  uint64_t before = 0;
  uint64_t after = 0;

  /// Infinite for a rise from zero.
  [[nodiscard]] double percent() const;
};

struct ShaderChange {
  std::string name;  // For people: it ends in the stage.
  Change change;
  std::string pipeline;
  std::string id;  // For programs: it ends in the symbol.
};

struct MetricReport {
  Metric metric;
  Change total;
  Change affected;                     // Over the shaders in which this metric changed.
  std::vector<ShaderChange> helped;    // The best first.
  std::vector<ShaderChange> hurt;      // The worst first.
  std::vector<ShaderChange> restaged;  // Each such pipeline as a whole. They count in nothing above.
};

/// A shader is one hardware stage of one pipeline on one target.
struct Report {
  size_t shaders = 0;                 // Those in both files, which are all that the metrics count.
  std::vector<MetricReport> metrics;  // The executed ones only if some pipeline was run for both files.
  std::vector<std::string> not_run;   // Pipelines that have executed figures in the earlier file alone.
  std::vector<std::string> lost;      // Pipelines that compiled before, and fail or are absent after.
  std::vector<std::string> gained;
  std::vector<std::string> restaged;     // Pipelines whose number of hardware stages changed.
  std::vector<std::string> regressions;  // What exceeds the thresholds.
  std::vector<std::string> warnings;
  std::set<std::string> pipelines;  // The names in either file, without their targets.
};

/// Throws a frontend::SourceError for a malformed file.
void check_statistics(const JsonFile& file);

/// Leaves the regressions to the gate. Throws a frontend::SourceError for a malformed file.
Report compare_statistics(const JsonFile& before, const JsonFile& after);

enum class ReportFormat : uint8_t { Text, Markdown, Json };
inline constexpr std::array<std::string_view, 3> kReportFormats = {"text", "markdown", "json"};

/// Names the `top` best and worst shaders of each metric.
std::string format_report(const Report& report, ReportFormat format, size_t top);

}  // namespace kiln::cli
