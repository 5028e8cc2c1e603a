// A growing array of plain records, for the lists that passes fill one instruction at a time.
//
// It differs from std::vector in what such lists pay most for: an append is a comparison and a store at the caller's
// own place, and room that the caller is about to fill is not cleared first.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstring>
#include <memory>
#include <span>
#include <type_traits>
#include <utility>

namespace kiln::amd {

template <typename T>
class Buffer {
 public:
  static_assert(std::is_trivially_copyable_v<T>, "records are neither constructed nor destroyed");

  Buffer() = default;
  Buffer(const Buffer& other) { append(other); }
  Buffer(Buffer&& other) noexcept { swap(other); }
  Buffer& operator=(const Buffer& other) {
    if (this != &other) assign(other);
    return *this;
  }
  Buffer& operator=(Buffer&& other) noexcept {
    swap(other);
    return *this;
  }
  ~Buffer() { std::allocator<T>().deallocate(items_, capacity_); }

  [[nodiscard]] size_t size() const { return size_; }
  [[nodiscard]] bool empty() const { return size_ == 0; }
  T* data() { return items_; }
  T* begin() { return items_; }
  T* end() { return items_ + size_; }
  T& back() { return (*this)[size_ - 1]; }
  T& operator[](size_t n) { return std::span(items_, size_)[n]; }  // A sanitised build checks the span's bounds.
  [[nodiscard]] const T* data() const { return items_; }
  [[nodiscard]] const T* begin() const { return items_; }
  [[nodiscard]] const T* end() const { return items_ + size_; }
  [[nodiscard]] const T& back() const { return (*this)[size_ - 1]; }
  const T& operator[](size_t n) const { return std::span(items_, size_)[n]; }

  /// Keeps the memory.
  void clear() { size_ = 0; }
  [[gnu::always_inline]] void reserve(size_t count) {
    if (count > capacity_) [[unlikely]] {
      grow(count);
    }
  }
  /// New records hold anything, until the caller fills them.
  [[gnu::always_inline]] void resize(size_t count) {
    reserve(count);
    size_ = count;
  }
  /// Adds so many of those, and returns the first.
  [[gnu::always_inline]] T* extend(size_t count) {
    const size_t first = size_;
    resize(first + count);
    return items_ + first;
  }
  [[gnu::always_inline]] T& push_back(const T& item) {
    if (size_ < capacity_) [[likely]] {
      return *std::construct_at(items_ + size_++, item);
    }
    const T copy = item;  // It may be one of these.
    grow(size_ + 1);
    return *std::construct_at(items_ + size_++, copy);
  }
  /// Makes the record in its place. One that is copied right after its fields were written stalls the host.
  [[gnu::always_inline]] T& emplace_back(auto... fields) { return *new (extend(1)) T{fields...}; }
  void pop_back() { --size_; }
  void assign(size_t count, T item) {
    resize(count);
    for (T& place : *this) std::memcpy(&place, &item, sizeof(T));  // With the padding, which takes fewer moves.
  }

  // The records that these take must lie elsewhere.
  void append(std::span<const T> more) { std::ranges::copy(more, extend(more.size())); }
  void assign(std::span<const T> items) {
    clear();
    append(items);
  }
  void insert(size_t before, std::span<const T> more) {
    append(more);
    std::rotate(begin() + before, end() - more.size(), end());
  }

  void swap(Buffer& other) noexcept {
    std::swap(items_, other.items_);
    std::swap(size_, other.size_);
    std::swap(capacity_, other.capacity_);
  }

 private:
  [[gnu::noinline]] void grow(size_t count) {
    constexpr size_t kFirstCapacity = 512 / sizeof(T);
    const size_t capacity = std::max({count, 2 * capacity_, kFirstCapacity});
    T* const items = std::allocator<T>().allocate(capacity);
    std::copy_n(items_, size_, items);
    std::allocator<T>().deallocate(std::exchange(items_, items), std::exchange(capacity_, capacity));
  }

  T* items_ = nullptr;
  size_t size_ = 0;
  size_t capacity_ = 0;
};

}  // namespace kiln::amd
