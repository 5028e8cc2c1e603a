// What the caches could get wrong. Memory itself is always up to date in the simulator; this records who wrote each
// byte during the current draw or dispatch, and stops a read that the chip might have served with an older value.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <span>
#include <unordered_map>
#include <vector>

#include "isa/encoding/instruction.h"
#include "sim/hardware.h"
#include "sim/memory.h"

namespace kiln::sim {

class Wave;

// Which store of which wave last wrote a dword of LDS.
struct Writer {
  uint32_t sequence = 0;  // Among the wave's operations on that counter, from 1; 0 for none.
  uint8_t wave = 0;
};

// The stores that a wave had issued but not waited for at some moment, by Writer::sequence.
struct UnfinishedStores {
  uint32_t finished = 0;
  uint32_t issued = 0;

  bool empty() const { return finished >= issued; }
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
  static constexpr uint64_t kPageBytes = 1024, kLineBytes = 128;

  // What is kept of the last store to a dword or a byte.
  struct Write {
    uint64_t stamp = 0;     // Twice the time, plus 1 if a cache may hold an older value.
    uint32_t wave = 0;      // From number_waves.
    uint32_t sequence = 0;  // As in Writer; 0 for an atomic.

    uint64_t time() const { return stamp / 2; }
    bool outdates_cache() const { return stamp & 1; }
  };

  struct Page {
    // Empty until the first store; then by dword, or by byte once a store was narrower. They are not cleared between
    // draws: those from before the last reset count as none.
    std::vector<Write> writes;
    std::array<bool, kPageBytes / kLineBytes> cached{};

    bool is_by_dword() const { return writes.size() == kPageBytes / 4; }
    std::span<Write> writes_at(uint64_t address, unsigned bytes) {
      const uint64_t offset = address % kPageBytes;
      if (writes.empty()) return {};
      if (is_by_dword()) return {&writes[offset / 4], 1};
      return {&writes[offset], std::min<uint64_t>(bytes, kPageBytes - offset)};
    }
  };

  // The loads of one instruction. Here and in Stores, an access has at most 4 bytes, and `page` is that of its address.
  class Loads {
   public:
    Loads(const Coherence& coherence, const Wave& wave, Bypass bypass)
        : coherence_(coherence), wave_(wave), bypass_(bypass), first_stamp_(coherence.first_stamp_) {}

    void check(Page& page, uint64_t address, unsigned bytes) {
      page.cached[address % kPageBytes / kLineBytes] = true;
      const auto judge = [&](const Write& write) {
        if (write.stamp == visible_stamp_ || write.stamp < first_stamp_) return;
        coherence_.check_visible(wave_, write, bypass_);
        visible_stamp_ = write.stamp;
      };
      if (page.is_by_dword()) return judge(page.writes[address % kPageBytes / 4]);
      std::ranges::for_each(page.writes_at(address, bytes), judge);
    }

   private:
    const Coherence& coherence_;
    const Wave& wave_;
    Bypass bypass_;
    uint64_t first_stamp_;
    uint64_t visible_stamp_ = 0;  // Of the last write that passed. Neighbours mostly come from one instruction.
  };

  // The stores of one instruction, which all have the same time.
  class Stores {
   public:
    Stores(Coherence& coherence, const Wave& wave, uint32_t sequence);

    void record(Page& page, uint64_t address, unsigned bytes, bool changes_value) const {
      const bool outdates_cache = changes_value & page.cached[address % kPageBytes / kLineBytes];
      const auto overwrite = [&](Write& write) {
        const bool outdated = write.outdates_cache() & (write.stamp >= first_stamp_);
        write = {write_.stamp | outdates_cache | outdated, write_.wave, write_.sequence};
      };
      if (bytes == 4 && page.is_by_dword()) return overwrite(page.writes[address % kPageBytes / 4]);
      coherence_.make_room(page, bytes);
      std::ranges::for_each(page.writes_at(address, bytes), overwrite);
    }

   private:
    Coherence& coherence_;
    uint64_t first_stamp_;
    Write write_;
  };

  void reset();
  // Orders events; later ones get larger values.
  uint64_t tick() { return ++clock_; }
  // The first of `count` numbers that no other wave of the draw or dispatch has.
  uint32_t number_waves(unsigned count) { return (waves_ += count) - count; }

  // Valid until the next reset.
  Page& page(uint64_t address) {
    const uint64_t number = (address & kAddressMask) / kPageBytes;
    RecentPage& recent = recent_[number % recent_.size()];
    if (recent.number != number) recent = {number, &find_page(number)};
    return *recent.page;
  }

  void scalar_load(uint64_t address, unsigned dwords);
  // Before the wave issues an atomic, by which it may tell other workgroups that its stores are there.
  void signal(const Wave& wave);

 private:
  struct Signal {
    uint64_t time;
    UnfinishedStores stores;
  };
  struct RecentPage {
    uint64_t number = ~uint64_t{0};
    Page* page = nullptr;
  };

  Page& find_page(uint64_t number);
  void make_room(Page& page, unsigned bytes);
  void check_visible(const Wave& wave, const Write& write, Bypass bypass) const;

  std::unordered_map<uint64_t, Page> pages_;
  std::array<RecentPage, 256> recent_;
  std::vector<std::vector<Write>> spare_writes_;
  std::unordered_map<uint32_t, Signal> signals_;  // Each wave's latest, if it had unfinished stores then.
  uint64_t clock_ = 0;
  uint64_t first_stamp_ = 1;  // Writes with smaller ones are from before the last reset.
  uint32_t waves_ = 0;
};

}  // namespace kiln::sim
