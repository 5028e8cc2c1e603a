// Copies of a small table that changes little from one to the next, such as the contents of a register file.
//
// A copy is cut into pages, and shares with the one before it each page that is the same. So it takes memory for what
// has changed, and a comparison of two copies skips what they share.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstring>
#include <span>
#include <type_traits>

#include "isa/amd/machine/buffer.h"

namespace kiln::amd {

template <typename Entry>
class Snapshots {
 public:
  static_assert(std::has_unique_object_representations_v<Entry>, "pages are compared by their bytes");

  /// Id{} is an empty table.
  struct Id {
    uint32_t first_page = 0;  // In directory_.
    uint32_t size = 0;        // In entries.

    bool operator==(const Id&) const = default;
  };

  /// Keeps the memory.
  void clear() {
    pages_.clear();
    directory_.clear();
    latest_ = {};
  }

  /// A bit for the page of an entry, or for several pages.
  static uint32_t page_bit(uint32_t place) { return 1U << place / kPage % 32; }
  static constexpr uint32_t kAllPages = UINT32_MAX;

  /// `touched` has the bits of all the entries that may differ from those of the latest copy.
  Id record(std::span<const Entry> table, uint32_t touched = kAllPages) {
    if (touched == 0) return latest_;
    const auto size = static_cast<uint32_t>(table.size());
    const uint32_t count = (size + kPage - 1) / kPage;
    const Id id{static_cast<uint32_t>(directory_.size()), size};
    const size_t old_pages = pages_.size();
    directory_.extend(count);
    for (uint32_t n = 0; n < count; ++n) {
      const bool is_shared = (touched & page_bit(n * kPage)) == 0 || is_unchanged(table, n);
      directory_[id.first_page + n] = is_shared ? directory_[latest_.first_page + n] : add_page(table, n);
    }
    if (pages_.size() == old_pages) {
      directory_.resize(id.first_page);
      return latest_ = {latest_.first_page, size};
    }
    return latest_ = id;
  }

  /// The copy with which the next one shares its pages: the last that was recorded, or that the table went back to.
  [[nodiscard]] Id latest() const { return latest_; }
  void go_back_to(Id id) { latest_ = id; }

  [[nodiscard]] const Entry& at(Id id, uint32_t place) const { return pages_[page_of(id, place)][place % kPage]; }
  void copy(Id id, std::span<Entry> table) const {
    for (uint32_t first = 0; first < id.size; first += kPage)
      std::copy_n(&at(id, first), std::min(kPage, id.size - first), &table[first]);
  }

  /// Calls `visit(place)`, in order, wherever the first copy has an entry that the other does not have there.
  void for_each_difference(Id id, Id other, const auto& visit) const {
    if (id == other) return;
    const uint32_t common = std::min(id.size, other.size);
    for (uint32_t first = 0; first < common; first += kPage) {
      const Page& ours = pages_[page_of(id, first)];
      const Page& theirs = pages_[page_of(other, first)];
      if (&ours == &theirs) continue;
      for (uint32_t n = 0, count = std::min(kPage, common - first); n < count; ++n) {
        if (ours[n] != theirs[n]) visit(first + n);
      }
    }
    for (uint32_t place = common; place < id.size; ++place) visit(place);
  }

 private:
  static constexpr uint32_t kPage = 16;
  using Page = std::array<Entry, kPage>;

  [[nodiscard]] uint32_t page_of(Id id, uint32_t place) const { return directory_[id.first_page + place / kPage]; }

  /// A comparison whose length is known needs no call.
  [[nodiscard]] bool is_unchanged(std::span<const Entry> table, uint32_t page) const {
    const uint32_t first = page * kPage;
    if (first >= latest_.size) return false;
    const Entry* const old = &at(latest_, first);
    if (first + kPage <= table.size()) return std::memcmp(old, &table[first], sizeof(Page)) == 0;
    return std::memcmp(old, &table[first], table.subspan(first).size_bytes()) == 0;
  }

  uint32_t add_page(std::span<const Entry> table, uint32_t page) {
    const std::span rest = table.subspan(size_t{page} * kPage);
    std::copy_n(rest.begin(), std::min<size_t>(rest.size(), kPage), pages_.push_back({}).begin());
    return static_cast<uint32_t>(pages_.size() - 1);
  }

  Buffer<Page> pages_;
  Buffer<uint32_t> directory_;
  Id latest_;
};

}  // namespace kiln::amd
