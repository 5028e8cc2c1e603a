// The two rings through which a hull shader's results go to the tessellator and the domain shader. Like scratch, they
// are the simulator's own, so that it can track undefined values. Only the running group's part of each exists.
#pragma once

#include <cstdint>

#include "sim/memory.h"
#include "sim/tracked_bytes.h"

namespace kiln::sim {

// A driver hands shaders a buffer descriptor for each.
inline constexpr uint64_t kRingBytes = 1 << 20;
inline constexpr uint64_t kFactorRing = kScratchRing + kScratchRingBytes;
inline constexpr uint64_t kOffchipRing = kFactorRing + kRingBytes;

// What a group owns of the off-chip ring, with OFFCHIP_GRANULARITY at its largest.
inline constexpr uint32_t kOffchipBufferBytes = 32768;

struct TessellationRings {
  struct Part {
    uint32_t offset = 0;  // In its ring.
    TrackedBytes bytes;
  };

  static bool contain(uint64_t address) { return (address & kAddressMask) - kFactorRing < 2 * kRingBytes; }

  Part factors, offchip;
  bool hull_is_running = false;
};

}  // namespace kiln::sim
