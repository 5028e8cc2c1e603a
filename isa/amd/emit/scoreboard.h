// Which registers are held by operations that may be unfinished, at one place in flat code. waits.h says how the
// operations are numbered, and why that is enough.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <utility>

#include "isa/amd/encoding/immediates.h"
#include "isa/amd/machine/program.h"

namespace kiln::amd::waits {

/// A kind of operation. Only a write has to wait for an export. Samples are vector loads, unless the chip counts them
/// apart.
enum Queue : uint8_t { kVectorLoad, kSample, kLds, kScalarLoad, kParameter, kExport, kQueueCount };
using PerQueue = std::array<uint32_t, kQueueCount>;

/// A wait is, for each queue, how many of its latest operations may stay unfinished.
inline constexpr uint32_t kNoWait = enc::WaitCounts::kNoWait;
inline constexpr PerQueue kNoWaits{kNoWait, kNoWait, kNoWait, kNoWait, kNoWait, kNoWait};

/// A register that is not yet free, as it travels along a branch.
struct Outstanding {
  Location location;
  Queue queue;
  uint32_t later;  // How many operations of its queue were issued after it.
};

/// Lists of those, which share their memory.
class OutstandingLists {
 public:
  /// A list is named by its last link, and 0 is the empty one.
  using List = uint32_t;

  void add(List& list, const Outstanding& item) {
    links_.push_back({item, list});
    list = static_cast<List>(links_.size());
  }
  void for_each(List list, const auto& visit) const {
    for (; list != 0; list = links_[list - 1].rest) visit(links_[list - 1].item);
  }

 private:
  struct Link {
    Outstanding item;
    List rest;
  };
  Buffer<Link> links_;
};

class Scoreboard {
 public:
  Scoreboard() {}  // NOLINT(modernize-use-equals-default): the default would clear all holders.

  [[nodiscard]] bool is_busy(Queue queue) const { return issued_[queue] != finished_[queue]; }
  /// False if all its registers are free, as those of most operands are.
  [[nodiscard]] bool may_hold(const Operand& operand) const {
    if (operand.size == 1) return queues_[operand.location] != 0;
    if (operand.location == kNowhere) return false;
    const uint8_t* const first = &queues_[operand.location];
    return std::any_of(first, first + operand.size, [](uint8_t queues) { return queues != 0; });
  }

  void issue(Queue queue) { ++issued_[queue]; }
  /// The latest operation of the queue holds the register.
  void hold(Location location, Queue queue) { mark(location, queue, issued_[queue]); }
  /// All but so many of the queue's operations are over.
  void finish(Queue queue, uint32_t later) {
    if (later <= issued_[queue] - finished_[queue]) finished_[queue] = issued_[queue] - later;
  }
  void finish_all() { finished_ = issued_; }

  /// Tightens the waits until the register can be read, or written.
  void require(PerQueue& waits, Location location, bool writes) {
    for_each_holder(location, [&](const Outstanding& held) {
      if (writes || held.queue != kExport) waits[held.queue] = std::min({waits[held.queue], held.later, kNoWait - 1});
    });
  }

  /// Calls `visit(outstanding)` for each register that is not yet free, and forgets the others.
  void for_each_outstanding(const auto& visit) {
    size_t kept = 0;
    for (Location location : touched_) {
      for_each_holder(location, visit);
      is_touched_[location] = queues_[location] != 0;
      if (is_touched_[location]) touched_[kept++] = location;
    }
    touched_.resize(kept);
  }

  /// Starts afresh, with numbers far enough on that each of these has room before them and that all older ones are
  /// finished. Of two operations that hold one register, the later counts.
  void restart(const OutstandingLists& lists, OutstandingLists::List held) {
    constexpr uint32_t kRoom = 64;
    for (uint32_t& issued : issued_) issued += kRoom + 1;
    finished_ = issued_;
    lists.for_each(held, [&](const Outstanding& item) {
      const uint32_t number = issued_[item.queue] - std::min(item.later, kRoom);
      mark(item.location, item.queue, number);
      finished_[item.queue] = std::min(finished_[item.queue], number - 1);
    });
  }

 private:
  /// Visits the unfinished operations that hold the register, and forgets the others.
  void for_each_holder(Location location, const auto& visit) {
    for (uint32_t rest = queues_[location]; rest != 0; rest &= rest - 1) {
      const auto queue = static_cast<Queue>(std::countr_zero(rest));
      const uint32_t holder = holders_[queue][location];
      if (holder > finished_[queue]) {
        visit(Outstanding{location, queue, issued_[queue] - holder});
      } else {
        queues_[location] &= ~(1 << queue);
      }
    }
  }

  void mark(Location location, Queue queue, uint32_t number) {
    if (!std::exchange(is_touched_[location], true)) touched_.push_back(location);
    uint32_t& holder = holders_[queue][location];
    holder = (queues_[location] >> queue & 1) != 0 ? std::max(holder, number) : number;
    queues_[location] |= 1 << queue;
  }

  PerQueue issued_{};
  PerQueue finished_{};
  std::array<uint8_t, kNowhere + 1> queues_{};  // For each register, a bit for each queue that may still hold it.
  /// The last operation of the queue that has held the register. It is set only where that bit is.
  std::array<std::array<uint32_t, kNowhere>, kQueueCount> holders_;
  std::array<bool, kNowhere> is_touched_{};
  Buffer<Location> touched_;  // It has all that are held.
};

}  // namespace kiln::amd::waits
