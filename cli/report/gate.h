// Judges a report against thresholds.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "cli/report/report.h"

namespace kiln::cli {

/// The percentage by which a metric may get worse.
struct Threshold {
  bool is_for_shaders = false;  // For each of them, and not for their total.
  std::string pipelines;        // A name or a shell's pattern; empty for all.
  std::string key;              // Empty for every metric that has no threshold of its own.
  double percent = 0;
};

/// From `[METRIC=]PERCENT`. Throws Error.
Threshold parse_threshold(std::string_view text);

/// From `[PIPELINE:][METRIC=]PERCENT`. Throws Error.
Threshold parse_shader_threshold(std::string_view text);

/// Each metric is judged by itself, so no gain pays for a loss. With any threshold, a lost pipeline is a regression
/// too. Throws a frontend::SourceError for a threshold whose pipeline or metric the files lack, since it would guard
/// nothing.
std::vector<std::string> find_regressions(const Report& report, std::span<const Threshold> thresholds);

}  // namespace kiln::cli
