// Many versions of a set of numbers, at the cost of what differs between them.
//
// A version is a trie whose leaves are words of bits. An edit copies the path to its leaf and shares all else, and a
// comparison skips what two versions share. So a temporary costs nothing in the blocks that it only passes through,
// however many temporaries and blocks there are.
#pragma once

#include <array>
#include <bit>
#include <cstdint>

#include "isa/amd/machine/buffer.h"

namespace kiln::amd {

/// Names the root of a trie. Version{} is the empty set.
enum class Version : uint32_t {};

class VersionedSets {
 public:
  /// Some of the 64 numbers that share a leaf.
  struct Members {
    uint32_t leaf = 0;
    uint64_t bits = 0;

    static Members of(uint32_t number) { return {number / 64, uint64_t{1} << number % 64}; }
    void for_each(const auto& visit) const {
      for (uint64_t rest = bits; rest != 0; rest &= rest - 1) visit(64 * leaf + std::countr_zero(rest));
    }
  };

  /// Forgets all versions, and keeps the memory.
  void reset(size_t numbers) {
    forks_.assign(1, {});
    leaves_.assign(1, 0);
    height_ = (std::bit_width(numbers / 64) + kDigitBits - 1) / kDigitBits;
    seal();
  }

  [[nodiscard]] bool has(Version version, uint32_t number) const {
    auto node = static_cast<uint32_t>(version);
    for (uint32_t level = height_; level != 0; --level) node = forks_[node][digit_of(number / 64, level)];
    return (leaves_[node] >> number % 64 & 1) != 0;
  }

  /// The set with these numbers added or taken out. The old version stays as it was, if it has been sealed.
  [[nodiscard]] Version toggled(Version version, Members members) {
    return members.bits == 0 ? version : Version{edit(static_cast<uint32_t>(version), members)};
  }
  /// Seals all versions so far.
  void seal() {
    sealed_forks_ = forks_.size();
    sealed_leaves_ = leaves_.size();
  }

  /// Calls `visit(lost, gained)`, in order, for the leaves in which two sealed versions may differ.
  void for_each_changed_leaf(Version from, Version to, const auto& visit) const {
    if (from != to) compare(static_cast<uint32_t>(from), static_cast<uint32_t>(to), height_, 0, visit);
  }
  /// Calls `visit(number)`, in order, for all that is in the first of them and not in the other.
  void for_each_lost(Version from, Version to, const auto& visit) const {
    for_each_changed_leaf(from, to, [&](Members lost, Members) { lost.for_each(visit); });
  }
  void for_each(Version version, const auto& visit) const { for_each_lost(version, {}, visit); }

 private:
  static constexpr uint32_t kDigitBits = 3;
  static constexpr uint32_t kGreatestHeight = (32 - 6 + kDigitBits - 1) / kDigitBits;
  /// The numbers of its children, which at level 1 are leaves.
  using Fork = std::array<uint32_t, 1 << kDigitBits>;

  static uint32_t digit_of(uint32_t leaf, uint32_t level) { return (leaf >> (level - 1) * kDigitBits) % Fork{}.size(); }

  /// Returns the node, or a copy of it if it is sealed.
  template <typename Node>
  static uint32_t editable(Buffer<Node>& nodes, size_t sealed, uint32_t node) {
    if (node >= sealed) return node;
    nodes.push_back(nodes[node]);
    return static_cast<uint32_t>(nodes.size() - 1);
  }

  uint32_t edit(uint32_t node, Members members) {
    std::array<uint32_t, kGreatestHeight + 1> path;
    for (uint32_t level = height_; level != 0; --level) {
      path[level] = node;
      node = forks_[node][digit_of(members.leaf, level)];
    }
    node = leaves_[node] == members.bits ? 0 : editable(leaves_, sealed_leaves_, node);
    if (node != 0) leaves_[node] ^= members.bits;
    for (uint32_t level = 1; level <= height_; ++level) {
      const uint32_t digit = digit_of(members.leaf, level);
      if (node == 0 && has_only_child(forks_[path[level]], digit)) continue;
      const uint32_t fork = editable(forks_, sealed_forks_, path[level]);
      forks_[fork][digit] = std::exchange(node, fork);
    }
    return node;
  }

  static bool has_only_child(const Fork& fork, uint32_t digit) {
    uint64_t sum = 0;
    for (uint32_t child : fork) sum += child;
    return sum == fork[digit];
  }

  /// The visitor may edit other versions, and so move the nodes.
  void compare(uint32_t from, uint32_t to, uint32_t level, uint32_t leaf, const auto& visit) const {
    if (level == 0)
      return visit(Members{leaf, leaves_[from] & ~leaves_[to]}, Members{leaf, leaves_[to] & ~leaves_[from]});
    const Fork ours = forks_[from];
    const Fork theirs = forks_[to];
    uint32_t differing = 0;
#pragma GCC unroll 8
    for (uint32_t digit = 0; digit < ours.size(); ++digit) differing |= uint32_t{ours[digit] != theirs[digit]} << digit;
    for (; differing != 0; differing &= differing - 1) {
      const uint32_t digit = std::countr_zero(differing);
      compare(ours[digit], theirs[digit], level - 1, leaf << kDigitBits | digit, visit);
    }
  }

  // Number 0 of each is empty, at any level. No other node of a version is.
  Buffer<Fork> forks_;
  Buffer<uint64_t> leaves_;
  uint32_t height_ = 0;
  // Nodes from here on have one parent, and are edited in place.
  size_t sealed_forks_ = 0;
  size_t sealed_leaves_ = 0;
};

}  // namespace kiln::amd
