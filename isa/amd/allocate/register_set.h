// Sets of one bank's registers, with the searches for runs that tuples need.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>

namespace kiln::amd {

/// A register's number within its bank.
using Register = int32_t;
inline constexpr Register kNoRegister = -1;
inline constexpr Register kMaxRegisters = 256;

class RegisterSet {
 public:
  void add(Register first, int32_t count = 1) {
    for (uint32_t at = first; count > 0; ++at, --count) words_[at / 64] |= uint64_t{1} << (at % 64);
  }
  void remove(Register first, int32_t count = 1) {
    for (uint32_t at = first; count > 0; ++at, --count) words_[at / 64] &= ~(uint64_t{1} << (at % 64));
  }
  [[nodiscard]] bool has(Register at) const {
    return at >= 0 && at < kMaxRegisters && (words_[at / 64] >> (at % 64) & 1) != 0;
  }
  [[nodiscard]] bool has_all(Register first, int32_t count) const {
    for (Register at = first; at < first + count; ++at) {
      if (!has(at)) return false;
    }
    return true;
  }

  [[nodiscard]] int32_t count_below(Register end) const {
    int32_t count = 0;
    for (int32_t n = 0; 64 * n < end; ++n) count += std::popcount(words_[n] << std::max(64 * (n + 1) - end, 0));
    return count;
  }

  RegisterSet operator|(RegisterSet other) const {
    for (size_t n = 0; n < words_.size(); ++n) other.words_[n] |= words_[n];
    return other;
  }
  RegisterSet operator-(RegisterSet other) const {
    for (size_t n = 0; n < words_.size(); ++n) other.words_[n] = words_[n] & ~other.words_[n];
    return other;
  }

  /// The lowest run of registers that starts at a multiple of the alignment, which is 1, 2 or 4.
  [[nodiscard]] Register find_run(int32_t count, int32_t alignment) const {
    for (size_t n = 0; n < words_.size(); ++n) {
      uint64_t starts = words_[n] & (alignment == 1   ? ~uint64_t{0}
                                     : alignment == 2 ? 0x5555555555555555
                                                      : 0x1111111111111111);
      const uint64_t above = n + 1 < words_.size() ? words_[n + 1] : 0;
      for (int32_t step = 1; step < count && starts != 0; ++step) starts &= words_[n] >> step | above << (64 - step);
      if (starts != 0) return static_cast<Register>(64 * n + std::countr_zero(starts));
    }
    return kNoRegister;
  }

  /// The highest run below `end`, at any alignment.
  [[nodiscard]] Register find_last_run(int32_t count, Register end) const {
    for (int32_t length = 0; end-- > 0;) {
      length = has(end) ? length + 1 : 0;
      if (length == count) return end;
    }
    return kNoRegister;
  }

 private:
  std::array<uint64_t, kMaxRegisters / 64> words_{};
};

}  // namespace kiln::amd
