// Compares two statistics files, in the manner of Mesa's shader-db.
#pragma once

#include <array>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "cli/input/json.h"

namespace kiln::cli {

struct Metric {
  std::string_view key;  // In statistics files.
  std::string_view title;
  bool more_is_better = false;
};

inline constexpr std::array<Metric, 13> kMetrics = {{{"instructions", "instructions"},
                                                     {"cycles", "cycles"},
                                                     {"spills", "spills"},
                                                     {"fills", "fills"},
                                                     {"sgprs", "SGPRs"},
                                                     {"vgprs", "VGPRs"},
                                                     {"spilled_sgprs", "spilled SGPRs"},
                                                     {"spilled_vgprs", "spilled VGPRs"},
                                                     {"scratch_bytes", "scratch"},
                                                     {"lds_bytes", "LDS"},
                                                     {"code_bytes", "code size"},
                                                     {"max_waves", "max waves", true},
                                                     {"wait_states", "wait states"}}};

struct Change {
  uint64_t before = 0;
  uint64_t after = 0;

  /// Infinite for a rise from zero.
  [[nodiscard]] double percent() const;
};

struct ShaderChange {
  std::string name;
  Change change;
};

struct MetricReport {
  Metric metric;
  Change total;
  Change affected;                   // Over the shaders in which this metric changed.
  std::vector<ShaderChange> helped;  // The best first.
  std::vector<ShaderChange> hurt;    // The worst first.
};

/// A shader is one hardware stage of one pipeline on one target.
struct Report {
  size_t shaders = 0;  // Those in both files, which are all that the metrics count.
  std::vector<MetricReport> metrics;
  std::vector<std::string> lost;  // Pipelines that compiled before, and fail or are absent after.
  std::vector<std::string> gained;
  std::vector<std::string> restaged;     // Pipelines whose number of hardware stages changed.
  std::vector<std::string> regressions;  // What exceeds the thresholds.
};

/// The percentage by which a metric's total may get worse.
struct Threshold {
  std::string key;  // Empty for every metric that has no threshold of its own.
  double percent = 0;
};

/// From `PERCENT` or `METRIC=PERCENT`.
Threshold parse_threshold(std::string_view text);

/// Throws a frontend::SourceError for a malformed file.
void check_statistics(const JsonFile& file);

/// With any threshold, a lost pipeline is a regression too. Throws a frontend::SourceError for a malformed file.
Report compare_statistics(const JsonFile& before, const JsonFile& after, std::span<const Threshold> thresholds);

enum class ReportFormat : uint8_t { Text, Markdown, Json };
inline constexpr std::array<std::string_view, 3> kReportFormats = {"text", "markdown", "json"};

/// Names the `top` best and worst shaders of each metric.
std::string format_report(const Report& report, ReportFormat format, size_t top);

}  // namespace kiln::cli
