// A wave's wait counters. Memory operations take effect at once in the simulator; these record what the chip might
// still be doing, so that touching its registers too early can be stopped.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "isa/amd/encoding/operand.h"
#include "sim/coherence.h"
#include "sim/hardware.h"
#include "sim/lanes.h"

namespace kiln::sim {

enum class Counter : uint8_t { Vm, Exp, Lgkm, Vs };

enum class Event : uint8_t {
  VectorLoad,
  Sample,
  ScratchStore,
  VectorStore,
  Lds,
  ScalarLoad,
  Message,
  Flat,
  ColorExport,
  PositionExport,
  ParameterExport,
  ParameterLoad,
};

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
  void issue(Event event, RegisterRange result = {}, LaneMask lanes = ~LaneMask{0});
  // Starts an export, which reads these VGPRs and EXEC late.
  void issue_export(Event event, const std::array<enc::Operand, 4>& sources, LaneMask lanes);
  void wait(Counter counter, unsigned outstanding) {
    if (pending_[static_cast<size_t>(counter)].size() > outstanding) finish(counter, outstanding);
  }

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
  const char* wait_for_stores() const { return store_counter_ == Counter::Vs ? "vscnt(0)" : "vmcnt(0)"; }

 private:
  struct Operation {
    Event event;
    uint32_t sequence;
    RoundTrips due;
    LaneMask lanes;
    RegisterBrief brief;
    std::array<RegisterRange, 5> registers;
  };

  // An operation starts with these two, and gets its registers in between.
  Operation& push(Counter counter, Event event, LaneMask lanes);
  void hold(Counter counter, const Operation& operation);
  void finish(Counter counter, unsigned outstanding);
  void mark(const Operation& operation, bool held);
  void check_overwrite_by_load(Event event, RegisterRange result, LaneMask lanes) const;
  [[noreturn]] void fail(const char* verb, unsigned code, LaneMask lanes) const;

  std::array<uint8_t, 4> limits_;
  Counter store_counter_;
  LaneMask always_held_;  // By a load, whether active or not.
  std::array<std::vector<Operation>, 4> pending_;
  std::array<uint32_t, 4> issued_{};
  std::array<bool, 4> in_order_{};  // Whether all that is pending on a counter is known to finish in order.
  RegisterBrief held_ = 0;
  RoundTrips now_;
  std::array<LaneMask, enc::code::kNone> loading_{};
  std::array<LaneMask, enc::code::kNone> exporting_{};
};

}  // namespace kiln::sim
