// Many versions of a set of numbers, at the cost of what differs between them.
//
// A version is a binary trie whose leaves are words of bits. An edit copies the path to its leaf and shares all else,
// and a comparison skips what two versions share. So a temporary costs nothing in the blocks that it only passes
// through, however many temporaries and blocks there are.
#pragma once

#include <bit>
#include <cstdint>
#include <vector>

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
    nodes_.assign(1, 0);
    height_ = std::bit_width(numbers / 64);
    seal();
  }

  [[nodiscard]] bool has(Version version, uint32_t number) const {
    auto node = static_cast<uint32_t>(version);
    for (uint32_t level = height_; level != 0; --level)
      node = static_cast<uint32_t>(nodes_[node] >> shift_in_node(number / 64, level));
    return (nodes_[node] >> number % 64 & 1) != 0;
  }

  /// Makes `version` name the set with these numbers added or taken out. What it named stays as it was, if it has been
  /// sealed.
  void toggle(Version& version, Members members) {
    if (members.bits != 0) version = Version{edit(static_cast<uint32_t>(version), height_, members)};
  }
  /// Seals all versions so far.
  void seal() { sealed_ = nodes_.size(); }

  /// Calls `visit(members)`, in order, for all that is in one sealed version and not in the other.
  void for_each_lost_leaf(Version from, Version to, const auto& visit) const {
    if (from != to) compare(static_cast<uint32_t>(from), static_cast<uint32_t>(to), height_, 0, visit);
  }
  /// The same with `visit(number)`.
  void for_each_lost(Version from, Version to, const auto& visit) const {
    for_each_lost_leaf(from, to, [&](Members members) { members.for_each(visit); });
  }
  void for_each(Version version, const auto& visit) const { for_each_lost(version, {}, visit); }

 private:
  static uint32_t shift_in_node(uint32_t leaf, uint32_t level) { return (leaf >> (level - 1) & 1) * 32; }

  uint32_t edit(uint32_t node, uint32_t level, Members members) {
    uint64_t change = members.bits;
    if (level != 0) {
      const uint32_t shift = shift_in_node(members.leaf, level);
      const auto child = static_cast<uint32_t>(nodes_[node] >> shift);
      change = static_cast<uint64_t>(child ^ edit(child, level - 1, members)) << shift;
    }
    const uint64_t word = nodes_[node] ^ change;
    if (word == 0) return 0;
    if (node >= sealed_) {
      nodes_[node] = word;
      return node;
    }
    nodes_.push_back(word);
    return static_cast<uint32_t>(nodes_.size() - 1);
  }

  void compare(uint32_t from, uint32_t to, uint32_t level, uint32_t leaf, const auto& visit) const {
    for (; from != 0 && from != to; --level) {
      const uint64_t ours = nodes_[from];
      const uint64_t theirs = nodes_[to];
      if (level == 0) return visit(Members{leaf, ours & ~theirs});
      if (const auto low = static_cast<uint32_t>(ours); low != 0 && low != static_cast<uint32_t>(theirs))
        compare(low, static_cast<uint32_t>(theirs), level - 1, leaf, visit);
      from = static_cast<uint32_t>(ours >> 32);
      to = static_cast<uint32_t>(theirs >> 32);
      leaf += 1U << (level - 1);
    }
  }

  /// A leaf's bits, or the numbers of a node's two children. Node 0 is the empty trie of any height.
  std::vector<uint64_t> nodes_;
  uint32_t height_ = 0;
  size_t sealed_ = 0;  // Nodes from here on have one parent, and are edited in place.
};

}  // namespace kiln::amd
