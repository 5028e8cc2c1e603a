// What the caches could get wrong. Memory itself is always up to date in the simulator; this records who wrote each
// byte during the current draw or dispatch, and stops a read that the chip might have served with an older value.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <span>
#include <unordered_map>
#include <vector>

#include "isa/amd/encoding/instruction.h"
#include "sim/hardware.h"
#include "sim/memory.h"

namespace kiln::sim {

class Wave;

// Which store of which wave last wrote a dword of memory or LDS.
struct Writer {
  uint32_t sequence = 0;  // Among the wave's operations on that counter, from 1; 0 for none.
  uint32_t wave = 0;      // From Coherence::number_waves, so that a record of an earlier group means nothing.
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
      : l0(memory.glc || memory.scope > enc::Scope::ComputeUnit),
        l1((hardware.has(Trait::DlcBypassesL1) ? memory.dlc : memory.glc) || memory.scope >= enc::Scope::Device) {}

  bool l0, l1;
};

inline const char* coherent_load_flags(const Hardware& hardware) {
  if (hardware.has(Trait::CacheScopes)) return "scope:SCOPE_DEV";
  return hardware.has(Trait::DlcBypassesL1) ? "glc and dlc" : "glc";
}

class Coherence {
 public:
  static constexpr uint64_t kPageBytes = 16384, kLineBytes = 128;

  // What is kept of the last store to a dword or a byte: twice its place in a list of stores, plus 1 if a cache may
  // hold an older value. It is 0 where there was none.
  using Mark = uint32_t;

  struct Page {
    std::vector<Mark> marks;  // Empty until the first store; then by dword, or by byte once a store was narrower.
    std::array<bool, kPageBytes / kLineBytes> cached{};

    bool is_by_dword() const { return marks.size() == kPageBytes / 4; }
    std::span<Mark> marks_at(uint64_t address, unsigned bytes) {
      const uint64_t offset = address % kPageBytes;
      if (marks.empty()) return {};
      if (is_by_dword()) return {&marks[offset / 4], 1};
      return {&marks[offset], std::min<uint64_t>(bytes, kPageBytes - offset)};
    }
    void note_load(uint64_t address) { cached[address % kPageBytes / kLineBytes] = true; }
    // The new mark of a place that had `old`.
    Mark overwritten(Mark old, Mark store, uint64_t address, bool changes_value) const {
      return store | (old & 1) | (changes_value & cached[address % kPageBytes / kLineBytes]);
    }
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

  // The mark for stores that the wave makes now. `sequence` is as in Writer, and 0 for an atomic.
  Mark begin_store(const Wave& wave, uint32_t sequence);
  // Here and below, an access has at most 4 bytes. Afterwards the page has marks for one of that size.
  void make_room(Page& page, unsigned bytes);
  void vector_store(uint64_t address, unsigned bytes, Mark store, bool changes_value);

  // False if no load that the wave makes now can break a rule, whatever it reads.
  bool may_fault(const Wave& wave, Bypass bypass) const;
  void check_visible(const Wave& wave, Mark mark, Bypass bypass) const;
  void scalar_load(uint64_t address, unsigned dwords);
  // Before the wave issues an atomic, by which it may tell other workgroups that its stores are there.
  void signal(const Wave& wave);

  // For a helper, which does not see what other threads load: any line may be in a cache. This only adds faults.
  void assume_all_lines_cached() { assumes_cached_ = true; }
  // Notes the lines that a helper's waves have loaded.
  void add_loads_of(const Coherence& helper);
  bool has_stores_outside_rings() const;

 private:
  struct Store {
    uint64_t time = 0;
    Writer writer;
  };
  struct Signal {
    uint64_t time;
    UnfinishedStores stores;
  };
  struct RecentPage {
    uint64_t number = ~uint64_t{0};
    Page* page = nullptr;
  };

  Page& find_page(uint64_t number);
  void forget_overwritten_stores();

  std::unordered_map<uint64_t, Page> pages_;
  std::array<RecentPage, 64> recent_;
  std::vector<std::vector<Mark>> spare_marks_;
  std::vector<Store> stores_ = {{}};              // The first stands for none.
  size_t kept_stores_ = 0;                        // By forget_overwritten_stores, when it last ran.
  std::unordered_map<uint32_t, Signal> signals_;  // Each wave's latest, if it had unfinished stores then.
  uint64_t clock_ = 0;
  uint32_t waves_ = 0;
  bool assumes_cached_ = false;
};

}  // namespace kiln::sim
