// A wave's wait counters. Memory operations take effect at once in the simulator; these record what the chip might
// still be doing, so that touching its registers too early can be stopped.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <vector>

#include "isa/amd/encoding/operand.h"
#include "sim/coherence.h"
#include "sim/hardware.h"
#include "sim/lanes.h"

namespace kiln::sim {

// The last two come with Trait::SplitCounters, where Vm is called loadcnt, Lgkm dscnt and Vs storecnt.
enum class Counter : uint8_t { Vm, Exp, Lgkm, Vs, Sample, Km };
inline constexpr size_t kCounterCount = static_cast<size_t>(Counter::Km) + 1;

// What an instruction leaves outstanding on each counter.
struct CounterWaits {
  std::array<uint8_t, kCounterCount> counts = {0xff, 0xff, 0xff, 0xff, 0xff, 0xff};

  uint8_t& operator[](Counter counter) { return counts[static_cast<size_t>(counter)]; }
  uint8_t operator[](Counter counter) const { return counts[static_cast<size_t>(counter)]; }
};

enum class Event : uint8_t {
  VectorLoad,
  Sample,
  PointSample,  // See Trait::PointSamplesAsLoads.
  ScratchStore,
  VectorStore,
  Lds,
  ScalarLoad,
  Message,
  Flat,
  ColorExport,
  PositionExport,
  PrimitiveExport,
  DualSourceExport,
  ParameterExport,
  ParameterLoad,
};
inline constexpr size_t kEventCount = static_cast<size_t>(Event::ParameterLoad) + 1;

// The halves of its VGPR that a load fills, as bits.
enum class Halves : uint8_t { Low = 1, High = 2, Both = 3 };

// Registers by their source codes.
struct RegisterRange {
  uint16_t first = 0;
  uint16_t count = 0;

  bool contains(unsigned code) const { return code - first < count; }
  bool overlaps(RegisterRange other) const { return contains(other.first) || other.contains(first); }
  bool is_vgpr() const { return first >= enc::code::kFirstVgpr; }
};

// A set of registers in brief: each bit stands for every 32nd SGPR or VGPR. Sets whose briefs share no bit are apart.
using RegisterBrief = uint64_t;

inline RegisterBrief brief_of(RegisterRange range) {
  const uint32_t bits = std::rotl(static_cast<uint32_t>(first_lanes(range.count)), range.first % 32);
  return RegisterBrief{bits} << (range.is_vgpr() ? 32 : 0);
}

// A clock that ticks once for each round trip to memory. An access is due one tick after it starts, and a wait moves
// the clock on to when the accesses that it finishes are due. So accesses that are in flight together count once.
struct RoundTrips {
  uint32_t all = 0;
  uint32_t vector = 0;  // The same if scalar loads, which mostly hit their cache, took no time.
};

class Waits {
 public:
  explicit Waits(const Hardware& hardware);
  void reset();

  // Starts an operation that will write those lanes of `result`. Stores have none.
  void issue(Event event, RegisterRange result = {}, LaneMask lanes = ~LaneMask{0}, Halves halves = Halves::Both);
  // Starts an export, which reads these VGPRs and EXEC late.
  void issue_export(Event event, const std::array<enc::Operand, 4>& sources, LaneMask lanes);
  void wait(Counter counter, unsigned outstanding) {
    if (pending_[static_cast<size_t>(counter)].size() > outstanding) finish(counter, outstanding);
  }
  void wait(const CounterWaits& waits) {
    for (size_t i = 0; i < kCounterCount; ++i) wait(static_cast<Counter>(i), waits.counts[i]);
  }
  // For a flat access, which also counts on one of the vector counters, that of its LDS part.
  Counter counter_of(Event event) const { return counter_of_[static_cast<size_t>(event)]; }

  bool may_hold(RegisterBrief registers) const { return (held_ & registers) != 0; }
  void check_read(RegisterRange range, LaneMask lanes) const {
    for (unsigned i = 0; i < range.count; ++i) {
      if (loading_[range.first + i] & lanes) fail("reads", range.first + i, lanes);
    }
  }
  void check_write(RegisterRange range, LaneMask lanes) const {
    for (unsigned i = 0; i < range.count; ++i) {
      if ((loading_[range.first + i] | exporting_[range.first + i]) & lanes) fail("overwrites", range.first + i, lanes);
    }
  }

  RoundTrips round_trips() const { return now_; }

  // The sequence number of the latest operation on a counter.
  uint32_t issued(Counter counter) const { return issued_[static_cast<size_t>(counter)]; }
  // From the oldest pending operation of that kind on.
  UnfinishedStores unfinished(Counter counter, Event event) const;
  // The same two for stores to memory, on whichever counter the chip has them.
  uint32_t issued_stores() const { return issued(store_counter_); }
  UnfinishedStores unfinished_stores(Event event = Event::VectorStore) const {
    return unfinished(store_counter_, event);
  }
  bool has_unfinished_stores(Event event = Event::VectorStore) const {
    return unfinished_stores(event).contains(issued_stores());
  }
  // Such as "vscnt(0)".
  std::string wait_for_all(Counter counter) const { return name_of(counter) + "(0)"; }
  std::string wait_for_stores() const { return wait_for_all(store_counter_); }

 private:
  struct Operation {
    Event event;
    Halves halves;
    uint32_t sequence;
    RoundTrips due;
    LaneMask lanes;   // Those that it holds.
    LaneMask active;  // And those that it writes.
    RegisterBrief brief;
    std::array<RegisterRange, 5> registers;
  };

  // An operation starts with these two, and gets its registers in between.
  Operation& push(Counter counter, Event event, LaneMask lanes);
  void hold(Counter counter, const Operation& operation);
  void finish(Counter counter, unsigned outstanding);
  void mark(const Operation& operation, bool held);
  void check_overwrite_by_load(Event event, RegisterRange result, LaneMask lanes, Halves halves) const;
  bool may_overwrite(const Operation& earlier, Event event, LaneMask lanes, Halves halves) const;
  std::string name_of(Counter counter) const;
  [[noreturn]] void fail(const char* verb, unsigned code, LaneMask lanes) const;

  const Hardware& hardware_;
  std::array<uint8_t, kCounterCount> limits_;
  std::array<Counter, kEventCount> counter_of_;
  Counter store_counter_;
  LaneMask always_held_;  // By a load, whether active or not.
  std::array<std::vector<Operation>, kCounterCount> pending_;
  std::array<uint32_t, kCounterCount> issued_{};
  std::array<bool, kCounterCount> in_order_{};  // Whether all that is pending on a counter is known to finish in order.
  RegisterBrief held_ = 0;
  RoundTrips now_;
  std::array<LaneMask, enc::code::kNone> loading_{};
  std::array<LaneMask, enc::code::kNone> exporting_{};
};

}  // namespace kiln::sim
