// Many versions of a table of small numbers, most of them 0, at the cost of what differs between them.
//
// A version is a binary trie whose leaves are words of entries. An edit copies the path to its leaf and shares all
// else, and a comparison skips what two versions share. So a fact about a temporary costs nothing in the blocks that
// leave it alone, however many temporaries and blocks there are.
#pragma once

#include <bit>
#include <cstdint>
#include <vector>

namespace kiln::amd {

/// Names the root of a trie. In Version{} all entries are 0.
enum class Version : uint32_t {};

template <uint32_t kEntryBits>
class VersionedTable {
 public:
  /// Forgets all versions, and keeps the memory.
  void reset(size_t entries) {
    nodes_.assign(1, 0);
    height_ = std::bit_width(entries / kLeafEntries);
    seal();
  }

  [[nodiscard]] uint32_t get(Version version, uint32_t index) const {
    auto node = static_cast<uint32_t>(version);
    for (uint32_t level = height_; level != 0 && node != 0; --level)
      node = static_cast<uint32_t>(nodes_[node] >> shift_in_node(index, level));
    return nodes_[node] >> shift_in_leaf(index) & kEntryMask;
  }

  /// Makes `version` name the edited table. What it named stays as it was, if it has been sealed.
  void set(Version& version, uint32_t index, uint32_t value) {
    version = Version{edit(static_cast<uint32_t>(version), height_, index, value)};
  }
  /// Seals all versions so far.
  void seal() { sealed_ = nodes_.size(); }

  /// Calls `visit(index)`, in order, for each entry that is not 0 in one sealed version and is different in the other.
  void for_each_lost(Version from, Version to, const auto& visit) const {
    compare(static_cast<uint32_t>(from), static_cast<uint32_t>(to), height_, 0, visit);
  }
  void for_each(Version version, const auto& visit) const { for_each_lost(version, {}, visit); }

 private:
  static constexpr uint32_t kLeafEntries = 64 / kEntryBits;
  static constexpr uint64_t kEntryMask = (uint64_t{1} << kEntryBits) - 1;

  static uint32_t shift_in_leaf(uint32_t index) { return index % kLeafEntries * kEntryBits; }
  static uint32_t shift_in_node(uint32_t index, uint32_t level) {
    return (index / kLeafEntries >> (level - 1) & 1) * 32;
  }

  uint32_t edit(uint32_t node, uint32_t level, uint32_t index, uint32_t value) {
    const uint32_t shift = level == 0 ? shift_in_leaf(index) : shift_in_node(index, level);
    const auto old = static_cast<uint32_t>(nodes_[node] >> shift & (level == 0 ? kEntryMask : UINT32_MAX));
    const uint32_t replacement = level == 0 ? value : edit(old, level - 1, index, value);
    if (replacement == old) return node;
    const uint64_t word = nodes_[node] ^ uint64_t { old ^ replacement } << shift;
    if (word == 0) return 0;
    if (node < sealed_) {
      node = static_cast<uint32_t>(nodes_.size());
      nodes_.emplace_back();
    }
    nodes_[node] = word;
    return node;
  }

  void compare(uint32_t from, uint32_t to, uint32_t level, uint32_t first, const auto& visit) const {
    for (; from != 0 && from != to; --level) {
      const uint64_t ours = nodes_[from];
      const uint64_t theirs = nodes_[to];
      if (level == 0) return compare_leaves(ours, theirs, first, visit);
      if (const auto low = static_cast<uint32_t>(ours); low != 0 && low != static_cast<uint32_t>(theirs))
        compare(low, static_cast<uint32_t>(theirs), level - 1, first, visit);
      from = static_cast<uint32_t>(ours >> 32);
      to = static_cast<uint32_t>(theirs >> 32);
      first += kLeafEntries << (level - 1);
    }
  }

  static void compare_leaves(uint64_t ours, uint64_t theirs, uint32_t first, const auto& visit) {
    for (uint64_t differing = ours ^ theirs; differing != 0;) {
      const uint32_t entry = std::countr_zero(differing) / kEntryBits;
      const uint64_t bits = kEntryMask << shift_in_leaf(entry);
      if ((ours & bits) != 0) visit(first + entry);
      differing &= ~bits;
    }
  }

  /// A leaf's entries, or the numbers of a node's two children. Node 0 is the empty trie of any height.
  std::vector<uint64_t> nodes_;
  uint32_t height_ = 0;
  size_t sealed_ = 0;  // Nodes from here on have one parent, and are edited in place.
};

}  // namespace kiln::amd
