// The random choices that make a program, kept as a tree so that one part can change while the others stay.
//
// Each statement and expression is a part, with a stream of numbers of its own that starts from the part's key. An edit
// removes a part, or puts one of its descendants in its place. The generator then runs again, so an edited program is
// as valid as any other, and a reducer needs to know nothing of the language.
#pragma once

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <map>
#include <vector>

namespace kiln::cts::generate {

constexpr uint64_t mix(uint64_t first, uint64_t second) {
  uint64_t bits = (first ^ (first >> 31)) * 0xd6e8feb86659fd93 + (second + 1) * 0x9e3779b97f4a7c15;
  bits = (bits ^ (bits >> 32)) * 0xd6e8feb86659fd93;
  return bits ^ (bits >> 32);
}

class Random {
 public:
  explicit Random(uint64_t key) : key_(key) {}

  uint64_t bits() { return mix(key_, drawn_++); }
  uint32_t below(size_t limit) { return static_cast<uint32_t>(bits() % limit); }
  uint32_t between(uint32_t lowest, uint32_t highest) { return lowest + below(highest - lowest + 1); }
  bool one_in(uint32_t count) { return below(count) == 0; }
  template <typename T>
  T one_of(std::initializer_list<T> options) {
    return options.begin()[below(options.size())];
  }

 private:
  uint64_t key_;
  uint64_t drawn_ = 0;
};

struct Part {
  uint64_t key = 0;  // 0 in an edit that removes a part.
  uint32_t size = 0;
  uint32_t sort = 0;  // Parts of one sort can stand for each other.
  uint32_t descendants = 0;
};

/// What stands in the place of the part with each key.
using Edits = std::map<uint64_t, Part>;

class Choices : public Random {
 public:
  Choices(uint64_t seed, const Edits& edits) : Random(seed), edits_(edits) {}

  /// While it lives, numbers come from a new part's stream.
  class Within {
   public:
    Within(Choices& choices, uint32_t sort, uint32_t size = 0);
    Within(const Within&) = delete;
    Within& operator=(const Within&) = delete;
    ~Within();

    [[nodiscard]] bool is_removed() const { return part_.key == 0; }
    [[nodiscard]] uint64_t key() const { return part_.key; }
    [[nodiscard]] uint32_t size() const { return part_.size; }

   private:
    Choices& choices_;
    Part part_;
    Random outer_;
    size_t position_;
  };

  /// One of the items that fit, or null. Removing another item does not change which.
  template <typename Item>
  Item* pick(std::vector<Item>& items, const auto& fits) {
    const uint64_t salt = bits();
    Item* best = nullptr;
    for (Item& item : items) {
      if (fits(item) && (!best || mix(salt, item.key) > mix(salt, best->key))) best = &item;
    }
    return best;
  }

  /// Each before its descendants.
  [[nodiscard]] const std::vector<Part>& parts() const { return parts_; }

 private:
  const Edits& edits_;
  std::vector<Part> parts_;
};

inline Choices::Within::Within(Choices& choices, uint32_t sort, uint32_t size)
    : choices_(choices), part_{choices.bits(), size, sort}, outer_(choices), position_(choices.parts_.size()) {
  while (choices.edits_.contains(part_.key)) part_ = choices.edits_.at(part_.key);
  if (!is_removed()) choices.parts_.push_back(part_);
  static_cast<Random&>(choices) = Random(part_.key);
}

inline Choices::Within::~Within() {
  if (!is_removed()) choices_.parts_[position_].descendants = choices_.parts_.size() - position_ - 1;
  static_cast<Random&>(choices_) = outer_;
}

}  // namespace kiln::cts::generate
