// What may be worth varying from one shader to the next. No choice changes what the code computes.
#pragma once

#include <cstdint>

namespace kiln::amd {

struct ScheduleOptions {
  /// What occupancy is worth, in percent. At 100, half the waves are given up if the rest then run twice as fast, and
  /// at 0 for any gain.
  uint32_t wave_worth = 70;
  bool crosses_blocks = true;
  bool lowers_pressure = true;

  bool operator==(const ScheduleOptions&) const = default;
};

}  // namespace kiln::amd
