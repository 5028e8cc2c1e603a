// Which registers are held by operations that may be unfinished, at one place in flat code. waits.h says how the
// operations are numbered, and why that is enough.
#pragma once

#include <algorithm>
#include <array>
#include <span>
#include <vector>

#include "isa/amd/encoding/immediates.h"
#include "isa/amd/machine/program.h"

namespace kiln::amd::waits {

/// A kind of operation. Only a write has to wait for an export.
enum Queue : uint8_t { kVectorLoad, kLds, kScalarLoad, kParameter, kExport, kQueueCount };
using PerQueue = std::array<uint32_t, kQueueCount>;

/// A wait is, for each queue, how many of its latest operations may stay unfinished.
inline constexpr uint32_t kNoWait = enc::WaitCounts::kNoWait;
inline constexpr PerQueue kNoWaits{kNoWait, kNoWait, kNoWait, kNoWait, kNoWait};

/// A register that is not yet free, as it travels along a branch.
struct Outstanding {
  Location location;
  Queue queue;
  uint32_t later;  // How many operations of its queue were issued after it.
};

class Scoreboard {
 public:
  [[nodiscard]] bool is_busy(Queue queue) const { return issued_[queue] != finished_[queue]; }
  [[nodiscard]] bool is_busy() const { return issued_ != finished_; }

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
    if (!may_be_held_[location]) return;
    bool is_held = false;
    for (uint8_t queue = 0; queue < kQueueCount; ++queue) {
      const uint32_t holder = holders_[location][queue];
      if (holder <= finished_[queue]) continue;
      is_held = true;
      if (writes || queue != kExport) waits[queue] = std::min({waits[queue], issued_[queue] - holder, kNoWait - 1});
    }
    may_be_held_[location] = is_held;
  }

  /// Calls `visit(outstanding)` for each register that is not yet free, and forgets the others.
  void for_each_outstanding(const auto& visit) {
    std::erase_if(touched_, [&](Location location) {
      const PerQueue& holders = holders_[location];
      bool is_held = false;
      for (uint8_t queue = 0; queue < kQueueCount && may_be_held_[location]; ++queue) {
        if (holders[queue] <= finished_[queue]) continue;
        is_held = true;
        visit(Outstanding{location, static_cast<Queue>(queue), issued_[queue] - holders[queue]});
      }
      may_be_held_[location] = is_touched_[location] = is_held;
      return !is_held;
    });
  }

  /// Starts afresh, with numbers far enough on that each of these has room before them and that all older ones are
  /// finished. Of two operations that hold one register, the later counts.
  void restart(std::span<const Outstanding> held) {
    constexpr uint32_t kRoom = 64;
    for (uint32_t& issued : issued_) issued += kRoom + 1;
    finished_ = issued_;
    for (const Outstanding& item : held) {
      const uint32_t number = issued_[item.queue] - std::min(item.later, kRoom);
      mark(item.location, item.queue, number);
      finished_[item.queue] = std::min(finished_[item.queue], number - 1);
    }
  }

 private:
  void mark(Location location, Queue queue, uint32_t number) {
    if (!is_touched_[location]) touched_.push_back(location);
    may_be_held_[location] = is_touched_[location] = true;
    holders_[location][queue] = std::max(holders_[location][queue], number);
  }

  PerQueue issued_{};
  PerQueue finished_{};
  std::array<PerQueue, enc::code::kNone> holders_{};  // For each register, the last operation that has held it.
  std::array<bool, enc::code::kNone> may_be_held_{};  // Spares most registers a look at each queue.
  std::array<bool, enc::code::kNone> is_touched_{};
  std::vector<Location> touched_;  // It has all that are held.
};

}  // namespace kiln::amd::waits
