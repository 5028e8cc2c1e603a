// What the layer's log says, summed up.
#pragma once

#include <map>
#include <string>

namespace kiln::cli {

struct LayerCounts {
  size_t kiln = 0;                        // Pipelines with Kiln's code.
  size_t baked = 0;                       // Those of them that came from a file.
  size_t radv = 0;                        // Pipelines that kept the driver's code.
  std::map<std::string, size_t> reasons;  // Why they kept it.
  size_t damaged_lines = 0;

  void add(const LayerCounts& other);
  /// A line for each of the commonest reasons.
  [[nodiscard]] std::string describe_reasons() const;
};

/// A missing file is an empty log.
LayerCounts read_layer_log(const std::string& path);

}  // namespace kiln::cli
