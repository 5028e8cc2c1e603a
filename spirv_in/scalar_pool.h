// The scalars of all values of a translation, end to end. A value is a run of them, and runs may be shared.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "ir/function.h"

namespace kiln::spirv_in {

using ir::kNone;
using ir::Value;

/// A scalar or a vector.
using Components = std::array<Value, 4>;

/// Keeps room for a whole vector at its end, so that vectors of any length move as one block, without a loop.
class ScalarPool {
 public:
  void clear() { size_ = 0; }
  [[nodiscard]] uint32_t size() const { return size_; }
  Value& operator[](uint32_t n) { return items_[n]; }
  Value operator[](uint32_t n) const { return items_[n]; }
  /// Lasts until the pool grows.
  std::span<Value> run(uint32_t first, uint32_t count) { return {&items_[first], count}; }
  /// Those beyond the value's own are arbitrary.
  [[nodiscard]] Components components(uint32_t first) const {
    Components value;
    std::copy_n(&items_[first], value.size(), value.begin());
    return value;
  }

  /// Adds scalars for the caller to fill in, and returns the first.
  [[gnu::always_inline]] uint32_t extend(uint32_t count) {
    size_ += count;
    if (size_ > capacity_) [[unlikely]] {
      grow();
    }
    return size_ - count;
  }
  [[gnu::always_inline]] void push(Value value) {
    const uint32_t at = extend(1);
    items_[at] = value;
  }
  [[gnu::always_inline]] void push(const Components& value, uint32_t count) {
    const uint32_t first = extend(count);
    std::copy_n(value.begin(), value.size(), &items_[first]);
  }

 private:
  static constexpr uint32_t kSlack = std::tuple_size_v<Components>;

  [[gnu::noinline]] void grow() {
    capacity_ = 2 * size_;
    items_.resize(capacity_ + kSlack);
  }

  std::vector<Value> items_ = std::vector<Value>(kSlack);
  uint32_t size_ = 0;
  uint32_t capacity_ = 0;
};

}  // namespace kiln::spirv_in
