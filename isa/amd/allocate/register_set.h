// Sets of one bank's registers, with the searches for runs that tuples need.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>

#include "isa/amd/machine/program.h"

namespace kiln::amd {

/// A register's number within its bank.
using Register = int32_t;
inline constexpr Register kNoRegister = -1;
inline constexpr Register kMaxRegisters = 256;

constexpr Location location_of(Bank bank, Register at) { return static_cast<Location>(first_register(bank) + at); }
/// A tuple starts at a multiple of this.
constexpr int32_t alignment_of(Bank bank, int32_t size) { return bank == Bank::Vector ? 1 : size > 2 ? 4 : size; }

class RegisterSet {
 public:
  void add(uint32_t at) { words_[at / 64] |= uint64_t{1} << (at % 64); }
  void remove(uint32_t at) { words_[at / 64] &= ~(uint64_t{1} << (at % 64)); }
  void add(Register first, int32_t count) {
    for (Register at = first; at < first + count; ++at) add(at);
  }
  void remove(Register first, int32_t count) {
    for (Register at = first; at < first + count; ++at) remove(at);
  }
  static RegisterSet below(Register end) {
    RegisterSet set;
    for (int32_t n = 0; 64 * n < end; ++n) set.words_[n] = ~uint64_t{0} >> std::max(64 * (n + 1) - end, 0);
    return set;
  }

  [[nodiscard]] bool has(uint32_t at) const { return at < kMaxRegisters && (words_[at / 64] >> (at % 64) & 1) != 0; }
  [[nodiscard]] bool has_all(Register first, int32_t count) const {
    for (Register at = first; at < first + count; ++at) {
      if (!has(at)) return false;
    }
    return true;
  }

  /// The members among 64 registers, of which the first is a multiple of that.
  [[nodiscard]] uint64_t bits_from(uint32_t first) const { return words_[first / 64]; }

  void for_each(const auto& visit) const {
    for (Register first = 0; first < kMaxRegisters; first += 64) {
      for (uint64_t rest = bits_from(first); rest != 0; rest &= rest - 1) visit(first + std::countr_zero(rest));
    }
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
  RegisterSet operator&(RegisterSet other) const {
    for (size_t n = 0; n < words_.size(); ++n) other.words_[n] &= words_[n];
    return other;
  }
  RegisterSet operator-(RegisterSet other) const {
    for (size_t n = 0; n < words_.size(); ++n) other.words_[n] = words_[n] & ~other.words_[n];
    return other;
  }

  /// With all registers that lie within a distance of a member.
  [[nodiscard]] RegisterSet widened(int32_t distance) const {
    RegisterSet wide = *this;
    for (; distance > 0; --distance) {
      const auto narrow = wide.words_;
      for (size_t n = 0; n < narrow.size(); ++n) {
        wide.words_[n] |= narrow[n] << 1 | narrow[n] >> 1;
        if (n != 0) wide.words_[n] |= narrow[n - 1] >> 63;
        if (n + 1 != narrow.size()) wide.words_[n] |= narrow[n + 1] << 63;
      }
    }
    return wide;
  }

  /// The lowest run below `end` that starts at a multiple of the alignment (1, 2 or 4) and that `accepts(start)`.
  Register find_run(int32_t count, int32_t alignment, Register end, const auto& accepts) const {
    const uint64_t aligned = alignment == 1 ? ~uint64_t{0} : alignment == 2 ? 0x5555555555555555 : 0x1111111111111111;
    for (int32_t n = 0; 64 * n < end; ++n) {
      uint64_t starts = words_[n] & aligned;
      for (int32_t step = 1; step < count && starts != 0; ++step)
        starts &= words_[n] >> step | (n + 1 < std::ssize(words_) ? words_[n + 1] << (64 - step) : 0);
      for (; starts != 0; starts &= starts - 1) {
        const Register start = 64 * n + std::countr_zero(starts);
        if (start + count > end) return kNoRegister;
        if (accepts(start)) return start;
      }
    }
    return kNoRegister;
  }
  [[nodiscard]] Register find_run(int32_t count, int32_t alignment, Register end) const {
    return find_run(count, alignment, end, [](Register) { return true; });
  }

 private:
  std::array<uint64_t, kMaxRegisters / 64> words_{};
};

}  // namespace kiln::amd
