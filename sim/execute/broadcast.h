// Giving some lanes of a VGPR one defined value, without a row in between.
#pragma once

#include "sim/lanes.h"

namespace kiln::sim {

template <size_t kCount>
void set_chosen(uint32_t* values, uint32_t value, uint32_t chosen) {
  KILN_INDEPENDENT_LANES
  for (size_t i = 0; i < kCount; ++i) {
    const uint32_t kept = chosen & kHalfLaneBits[i] ? 0 : ~0u;
    values[i] = (value & ~kept) | (values[i] & kept);
  }
}

inline void broadcast(Row& row, uint32_t value, LaneMask lanes) {
  if (row.undefined & lanes) row.define(lanes);
  // A loop over the distinct values of a wave mostly leaves a few neighbours, which one vector of the host covers.
  constexpr unsigned kNeighbours = 8;
  const unsigned start = std::countr_zero(lanes) % kMaxLanes / kNeighbours * kNeighbours;
  if (lanes >> start <= first_lanes(kNeighbours))
    return set_chosen<kNeighbours>(&row.values[start], value, static_cast<uint32_t>(lanes >> start));
  for_each_half(lanes,
                [&](size_t first, uint32_t chosen) { set_chosen<kLanesPerHalf>(&row.values[first], value, chosen); });
}

}  // namespace kiln::sim
