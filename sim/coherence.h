// What the caches could get wrong. Memory itself is always up to date in the simulator; this records who wrote each
// dword during the current draw or dispatch, and stops a read that the chip might have served with an older value.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <unordered_map>
#include <utility>
#include <vector>

#include "isa/encoding/chip.h"
#include "isa/encoding/instruction.h"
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
  Bypass(const enc::Chip& chip, const enc::MemoryFields& memory)
      : l0(memory.glc), l1(chip.has(enc::Feature::DlcBypassesL1) ? memory.dlc : memory.glc) {}

  bool l0, l1;
};

inline const char* coherent_load_flags(const enc::Chip& chip) {
  return chip.has(enc::Feature::DlcBypassesL1) ? "glc and dlc" : "glc";
}

class Coherence {
 public:
  void reset();
  // Orders events; later ones get larger values.
  uint64_t tick() { return ++clock_; }

  void vector_store(const Wave& wave, uint64_t address, uint32_t sequence, bool changes_value);
  void vector_load(const Wave& wave, uint64_t address, Bypass bypass) {
    Page& read = page(address);
    read.cached[address % kPageBytes / kLineBytes] = true;
    if (!read.writes.empty()) check_visible(wave, read.writes[address % kPageBytes / 4], bypass);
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
    std::vector<Write> writes;  // By dword; empty until the first.
    std::array<bool, kPageBytes / kLineBytes> cached{};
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
