// What the environment asks of the layer. docs/layer.md describes each variable.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace kiln::layer {

struct HashRange {
  uint64_t first = 0;
  uint64_t last = UINT64_MAX;
};

/// Where RADV_PERFTEST asks for wave32.
struct Wave32Wishes {
  bool compute = false;
  bool graphics = false;  // For both stages, since a pipeline is compiled with one option.
};

/// A path is absolute, or empty if its variable is.
struct Settings {
  std::string log_file;
  std::string capture_folder;
  std::string baked_folder;
  std::vector<HashRange> selected;
  bool compares = true;  // For the log, RADV also compiles the pipelines that get Kiln's code.
  bool trusts_layers_beneath = false;
  bool forces_shading_rate = false;  // By RADV's own variables.
  Wave32Wishes wave32;

  [[nodiscard]] bool selects(uint64_t hash) const;
};

Settings read_settings();

/// Empty if the variable is not set.
std::string environment(const char* name);

/// Prints a line to standard error.
void warn(std::string_view message);

}  // namespace kiln::layer
