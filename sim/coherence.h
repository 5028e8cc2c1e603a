// What the caches could get wrong. Memory itself is always up to date in the simulator; this records who wrote each
// byte during the current draw or dispatch, and stops a read that the chip might have served with an older value.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <map>
#include <span>
#include <unordered_map>
#include <utility>
#include <vector>

#include "isa/encoding/instruction.h"
#include "sim/hardware.h"
#include "sim/memory.h"

namespace kiln::sim {

class Wave;

// Which store of which wave last wrote a dword of memory or LDS.
struct Writer {
  uint32_t sequence = 0;  // Among the wave's operations on that counter, from 1; 0 for none, or an atomic on memory.
  uint8_t wave = 0;
};

// The stores that a wave had issued but not waited for at some moment, by Writer::sequence.
struct UnfinishedStores {
  uint32_t finished = 0;
  uint32_t issued = 0;

  bool contains(uint32_t sequence) const { return sequence > finished && sequence <= issued; }
};

// The caches that a load does not look in.
struct Bypass {
  Bypass(const Hardware& hardware, const enc::MemoryFields& memory)
      : l0(memory.glc), l1(hardware.has(Trait::DlcBypassesL1) ? memory.dlc : memory.glc) {}

  bool l0, l1;
};

inline const char* coherent_load_flags(const Hardware& hardware) {
  return hardware.has(Trait::DlcBypassesL1) ? "glc and dlc" : "glc";
}

class Coherence {
 public:
  void reset();
  // Orders events; later ones get larger values.
  uint64_t tick() { return ++clock_; }

  // An access has at most 4 bytes.
  void vector_store(const Wave& wave, uint64_t address, unsigned bytes, uint32_t sequence, bool changes_value);
  void vector_load(const Wave& wave, uint64_t address, unsigned bytes, Bypass bypass) {
    Page& read = page(address);
    read.cached[address % kPageBytes / kLineBytes] = true;
    for (const Write& write : read.writes_at(address, bytes)) check_visible(wave, write, bypass);
  }
  void scalar_load(uint64_t address);
  // Before the wave issues an atomic, by which it may tell other workgroups that its stores are there.
  void signal(const Wave& wave);

 private:
  static constexpr uint64_t kPageBytes = 1024, kLineBytes = 128;

  struct Write {
    uint64_t time = 0;
    uint64_t group = 0;  // The time at which it was launched.
    Writer writer;
    bool outdates_cache = false;
  };
  struct Signal {
    uint64_t time;
    UnfinishedStores stores;
  };
  struct Page {
    std::vector<Write> writes;  // Empty until the first; then by dword, or by byte once a store was narrower.
    std::array<bool, kPageBytes / kLineBytes> cached{};

    std::span<Write> writes_at(uint64_t address, unsigned bytes) {
      if (writes.empty()) return {};
      const uint64_t offset = address % kPageBytes;
      if (writes.size() < kPageBytes) return {&writes[offset / 4], 1};
      return {&writes[offset], std::min<uint64_t>(bytes, kPageBytes - offset)};
    }
  };

  Page& page(uint64_t address) {
    const uint64_t number = (address & kAddressMask) / kPageBytes;
    if (!recent_ || number != recent_number_) recent_ = &pages_[recent_number_ = number];
    return *recent_;
  }
  void check_visible(const Wave& wave, const Write& write, Bypass bypass) const;

  std::unordered_map<uint64_t, Page> pages_;
  std::map<std::pair<uint64_t, unsigned>, Signal> signals_;  // The latest, by group and wave.
  uint64_t recent_number_ = 0;
  Page* recent_ = nullptr;
  uint64_t clock_ = 0;
};

}  // namespace kiln::sim
