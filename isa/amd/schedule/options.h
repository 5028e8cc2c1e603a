// What may be worth varying from one shader to the next. No choice changes what the code computes.
#pragma once

#include <cstdint>

namespace kiln::amd {

struct ScheduleOptions {
  /// What occupancy is worth, in percent. At 100, half the waves are given up if the rest then run twice as fast, and
  /// at 0 for any gain. A tenth is added because the cycles are those of fetches that miss every cache.
  uint32_t wave_worth = 110;
  /// The same for the upper half of a SIMD's waves, if the stage has less use for those.
  uint32_t upper_wave_worth = UINT32_MAX;
  bool crosses_blocks = true;
  bool lowers_pressure = true;

  bool operator==(const ScheduleOptions&) const = default;
};

/// Which of those had a say in a program's order. To change another would give the same code.
struct ScheduleOutcome {
  bool has_crossed_blocks = false;
  bool has_lowered_pressure = false;
  bool could_trade_waves = false;
};

}  // namespace kiln::amd
