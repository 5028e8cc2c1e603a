// A probe is a pipeline of a few instructions that RADV compiles in place of the program's. Its records hold all that
// depends on the card and on RADV's settings. Since the layer knows what they must say, they also show whether the
// layout of a record is the expected one.
#pragma once

#include <array>
#include <map>
#include <mutex>
#include <optional>
#include <vector>

#include "vulkan/layer/fallback.h"
#include "vulkan/layer/next_device.h"
#include "vulkan/layer/radv/record.h"
#include "vulkan/layer/radv/tested.h"

namespace kiln::layer {

struct GraphicsWaveSizes {
  uint32_t vertex = 0;
  uint32_t fragment = 0;
  auto operator<=>(const GraphicsWaveSizes&) const = default;
};

/// Each probe is compiled and checked once. Any thread may call; a failed check throws Fallback.
class Probes {
 public:
  Probes(const NextDevice& next, const TestedDriver& driver) : next_(next), driver_(driver) {}

  Record compute(const std::array<uint32_t, 3>& workgroup_size, uint32_t wave_size);

  /// The vertex stage's record, and then the fragment stage's.
  std::vector<Record> graphics(GraphicsWaveSizes sizes);

  [[nodiscard]] const Chip& chip() const { return driver_.chip; }

 private:
  const NextDevice& next_;
  const TestedDriver& driver_;
  std::mutex mutex_;
  std::map<std::pair<std::array<uint32_t, 3>, uint32_t>, Record> compute_;
  std::map<GraphicsWaveSizes, std::vector<Record>> graphics_;
  std::optional<Fallback> graphics_obstacle_;
};

}  // namespace kiln::layer
