// The hash table of value numbering. Values leave it in the reverse of the order in which they came.
#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <span>
#include <vector>

#include "ir/function.h"

namespace kiln::ir {

/// An instruction that is not yet in a function.
struct Proposal {
  Op op;
  Type type;
  std::span<const Value> args;
  uint64_t imm = 0;
  uint8_t flags = 0;
  bool simplified = false;  // The simplifier is known to leave it as it is.
};

class ValueTable {
 public:
  /// The expected size only saves rehashing.
  void reset(uint32_t expected) {
    count_ = 1;
    resize(std::bit_ceil(std::max(expected, kFewestEntries)));
  }

  /// The value that equals the proposal, which is appended to the function if there is none.
  Value intern(Function& function, const Proposal& proposal);
  /// The same for a short instruction.
  [[gnu::always_inline]] Value intern(Function& function, const Inst& wanted) {
    const uint32_t hash = hash_of(wanted);
    for (uint32_t at = head(hash); at != 0; at = entries_[at].next) {
      if (entries_[at].hash != hash) continue;
      const Inst& known = function[entries_[at].value];
      const auto& [first, second, third] = known.short_args;
      const bool has_same_args =
          first == wanted.short_args[0] && second == wanted.short_args[1] && third == wanted.short_args[2];
      if (has_same_args && is_same_operation(known, wanted)) return entries_[at].value;
    }
    return add(function.append(wanted), hash);
  }

  void forget_after(Value marker) {
    for (; entries_[count_ - 1].value > marker; --count_) head(entries_[count_ - 1].hash) = entries_[count_ - 1].next;
  }

 private:
  /// Most look-ups miss, and a miss in an empty bucket is a branch that the processor predicts.
  static constexpr uint32_t kBucketsPerValue = 4;
  static constexpr uint32_t kFewestEntries = 32;

  struct Entry {
    Value value = kNone;
    uint32_t hash = 0;
    uint32_t next = 0;
  };

  /// The products do not wait for each other.
  [[gnu::always_inline]] static uint32_t hash_of(const Inst& inst) {
    const uint64_t first = index(inst.short_args[0]) | uint64_t{static_cast<uint8_t>(inst.op)} << 24;
    const uint64_t others = index(inst.short_args[1]) | uint64_t{index(inst.short_args[2])} << 22;
    const uint64_t sum =
        first * 0x9e3779b97f4a7c15 + others * 0xc2b2ae3d27d4eb4f + (inst.imm ^ (inst.imm >> 29)) * 0xd6e8feb86659fd93;
    return static_cast<uint32_t>(sum >> 32);
  }

  static bool is_same_operation(const Inst& a, const Inst& b) {
    return a.op == b.op && a.flags == b.flags && a.type == b.type && a.arg_count == b.arg_count && a.imm == b.imm;
  }

  /// The upper bits of a hash are the better ones.
  uint32_t& head(uint32_t hash) { return heads_[hash >> shift_]; }

  [[gnu::always_inline]] Value add(Value value, uint32_t hash) {
    entries_[count_] = {value, hash, head(hash)};
    head(hash) = count_++;
    if (count_ == capacity_) [[unlikely]] {
      resize(4 * capacity_);
    }
    return value;
  }

  void resize(uint32_t capacity);

  std::vector<Entry> entries_;  // The first stands for none.
  std::vector<uint32_t> heads_;
  uint32_t count_ = 0;
  uint32_t capacity_ = 0;
  uint32_t shift_ = 0;
};

}  // namespace kiln::ir
