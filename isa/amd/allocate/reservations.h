// From which positions on each register is promised to a value that is not yet defined. Another value may take the
// register all the same, but if it lives that long, one of the two will have to be moved.
#pragma once

#include <array>

#include "isa/amd/allocate/affinity.h"

namespace kiln::amd {

class Reservations {
 public:
  void clear() {
    promised_.for_each([&](Register at) { earliest_[at] = {}; });
    later_.assign(1, {});
    promised_ = {};
  }

  /// The registers that have a promise, and some whose last one has passed unnoticed.
  [[nodiscard]] const RegisterSet& promised() const { return promised_; }

  /// The first promise after a position, or kNever. From call to call, positions must not decrease.
  uint32_t next(Register at, uint32_t position) {
    Promise& promise = earliest_[at];
    while (promise.from <= position) {
      promise = later_[promise.next];
      if (promise.from == kNever) promised_.remove(at);
    }
    return promise.from;
  }

  /// A promise that comes after others is dropped once it is too far down the list to find its place quickly.
  void add(Register at, uint32_t from) {
    constexpr int kLongestSearch = 8;
    later_.extend(1);
    Promise* place = &earliest_[at];
    for (int n = 0; n < kLongestSearch && place->from < from; ++n) place = &later_[place->next];
    if (place->from <= from) return later_.pop_back();
    promised_.add(at);
    later_.back() = *place;
    *place = {from, static_cast<uint32_t>(later_.size() - 1)};
  }

 private:
  struct Promise {
    uint32_t from = kNever;
    uint32_t next = 0;  // In later_.
  };

  std::array<Promise, kMaxRegisters> earliest_;
  Buffer<Promise> later_;
  RegisterSet promised_;
};

}  // namespace kiln::amd
