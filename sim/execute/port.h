// A vector memory instruction's way to memory, with the checks that buffers, images and pointers share.
#pragma once

#include "sim/execute/step.h"
#include "sim/texture/texture_unit.h"
#include "sim/threads/guard.h"

namespace kiln::sim {

class MemoryPort final : public TexelMemory {
 public:
  // Issues the instruction.
  MemoryPort(Wave& wave, const Step& step, Event load_event = Event::VectorLoad,
             Event store_event = Event::VectorStore);

  // A piece of 1, 2 or 4 bytes for each active lane, in the low bits. These also reach scratch and the rings.
  // Out of bounds, a load gives 0 and a store does nothing.
  void load(const LaneAddresses& addresses, unsigned bytes, Row& pieces);
  void store(const LaneAddresses& addresses, unsigned bytes, const Row& pieces);
  // The same where all lanes have one address. These do nothing, and return false, unless it is in ordinary memory.
  bool load_common(uint64_t address, unsigned bytes, Row& pieces);
  bool store_common(uint64_t address, unsigned bytes, const Row& pieces);
  // Leaves the old values in Workspace::results; 0 out of bounds.
  void atomic(const LaneAddresses& addresses, const Row* data, unsigned dwords);

  // A texel or a formatted element for each of these lanes, all within bounds.
  void read(const LaneAddresses& addresses, LaneMask lanes, unsigned bytes, TexelRows& words) override;
  void write(const LaneAddresses& addresses, LaneMask lanes, unsigned bytes, const TexelRows& words) override;
  // The bytes of an element that all lanes read.
  const uint8_t* read_common(uint64_t address, unsigned bytes);

 private:
  // These visit each lane with its bytes in memory. A visit that writes says whether it has changed them.
  template <unsigned kBytes>
  void read_lanes(const LaneAddresses& addresses, LaneMask lanes, auto visit);
  template <unsigned kBytes>
  void write_lanes(const LaneAddresses& addresses, LaneMask lanes, auto visit);
  template <class Value>
  void update(const LaneAddresses& addresses, LaneMask lanes, const Row* data);
  void judge_load(uint64_t address, unsigned bytes);

  // An instruction's lanes, by where they go. Those that are out of bounds are in none.
  struct Routes {
    LaneMask memory = 0, scratch = 0, rings = 0;
  };
  Routes route(const LaneAddresses& addresses, unsigned bytes) const;
  LaneValues scratch_offsets(const LaneAddresses& addresses, LaneMask lanes) const;
  void load_rings(const LaneAddresses& addresses, LaneMask lanes, unsigned bytes, Row& pieces);
  void store_rings(const LaneAddresses& addresses, LaneMask lanes, unsigned bytes, const Row& pieces);
  void check_writers(LaneMask lanes, LaneMask undefined) const;

  Wave& wave_;
  const Step& step_;
  const LaneMask lanes_;
  const Bypass bypass_;
  const uint32_t sequence_;  // Of its stores, as in Writer.
  Coherence& coherence_;
  AccessGuard* const guard_;
};

}  // namespace kiln::sim
