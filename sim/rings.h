// The rings through which one stage's results go to the next. Like scratch, they are the simulator's own, so that it
// can track undefined values. Only the running group's part of each exists.
#pragma once

#include <cstdint>

#include "sim/memory.h"
#include "sim/tracked_bytes.h"

namespace kiln::sim {

// A driver hands shaders a buffer descriptor for each.
inline constexpr uint64_t kRingBytes = 1 << 23;
inline constexpr uint64_t kFactorRing = kScratchRing + kScratchRingBytes;
inline constexpr uint64_t kOffchipRing = kFactorRing + kRingBytes;
inline constexpr uint64_t kAttributeRing = kOffchipRing + kRingBytes;
inline constexpr uint64_t kGeometryRing = kAttributeRing + kRingBytes;

// What a group owns of the off-chip ring, with OFFCHIP_GRANULARITY at its largest.
inline constexpr uint32_t kOffchipBufferBytes = 32768;

// How many vertices or lanes have their elements side by side, as the descriptor's INDEX_STRIDE must say.
inline constexpr uint32_t kAttributeRingLanes = 32, kGeometryRingLanes = 16;

struct Ring {
  const char* name;
  const char* writer;
  uint32_t offset = 0;  // Of the group's part.
  TrackedBytes bytes;
  bool writer_is_running = false;
};

struct Rings {
  static bool contain(uint64_t address) { return (address & kAddressMask) - kFactorRing < 4 * kRingBytes; }
  Ring& at(uint64_t address) {
    return *std::array{&factors, &offchip, &attributes,
                       &geometry}[((address & kAddressMask) - kFactorRing) / kRingBytes];
  }

  Ring factors = {"tessellation factor", "a hull shader"};
  Ring offchip = {"off-chip", "a hull shader"};
  Ring attributes = {"attribute", "an NGG shader"};
  Ring geometry = {"geometry", "a legacy geometry shader"};
};

}  // namespace kiln::sim
