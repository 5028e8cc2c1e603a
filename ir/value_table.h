// The hash table of value numbering. Values leave it in the reverse of the order in which they came.
#pragma once

#include <algorithm>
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
    entries_.assign(1, Entry{});
    uint32_t buckets = 64;
    while (buckets < expected * kBucketsPerValue) buckets *= 2;
    heads_.assign(buckets, 0);
  }

  /// The value that equals the proposal, which is appended to the function if there is none.
  Value intern(Function& function, const Proposal& proposal) {
    const uint32_t hash = hash_of(proposal);
    for (uint32_t at = head(hash); at != 0; at = entries_[at].next) {
      if (entries_[at].hash == hash && equal(function, entries_[at].value, proposal)) return entries_[at].value;
    }
    if (entries_.size() * kBucketsPerValue > heads_.size()) grow();
    const Value value = function.append(proposal.op, proposal.type, proposal.args, proposal.imm, proposal.flags);
    entries_.push_back({value, hash, head(hash)});
    head(hash) = static_cast<uint32_t>(entries_.size() - 1);
    return value;
  }

  void forget_after(Value marker) {
    for (; entries_.back().value > marker; entries_.pop_back()) head(entries_.back().hash) = entries_.back().next;
  }

 private:
  /// Most look-ups miss, and a miss in an empty bucket is a branch that the processor predicts.
  static constexpr uint32_t kBucketsPerValue = 4;

  struct Entry {
    Value value = kNone;
    uint32_t hash = 0;
    uint32_t next = 0;
  };

  static uint32_t hash_of(const Proposal& proposal) {
    constexpr uint64_t kMultiplier = 0x9e3779b97f4a7c15;
    uint64_t hash = (proposal.imm ^ (proposal.imm >> 29)) * kMultiplier + static_cast<uint64_t>(proposal.op);
    for (Value arg : proposal.args) hash = hash * kMultiplier + index(arg);
    return static_cast<uint32_t>((hash * kMultiplier) >> 32);
  }

  static bool equal(const Function& function, Value value, const Proposal& proposal) {
    const Inst& inst = function[value];
    const std::span<const Value> args = function.args(value);
    return inst.op == proposal.op && inst.type == proposal.type && inst.imm == proposal.imm &&
           inst.flags == proposal.flags &&
           std::equal(args.begin(), args.end(), proposal.args.begin(), proposal.args.end());
  }

  uint32_t& head(uint32_t hash) { return heads_[hash & (heads_.size() - 1)]; }

  void grow() {
    heads_.assign(heads_.size() * 4, 0);
    for (uint32_t at = 1; at < entries_.size(); ++at) {
      entries_[at].next = head(entries_[at].hash);
      head(entries_[at].hash) = at;
    }
  }

  std::vector<Entry> entries_;
  std::vector<uint32_t> heads_;
};

}  // namespace kiln::ir
