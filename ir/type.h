#pragma once

#include <cstdint>

namespace kiln::ir {

/// A value is untyped bits: the operation decides whether they are an integer or a float, so there are no bit casts.
struct Type {
  uint8_t bits = 0;  // 1, 8, 16, 32 or 64; 0 where there is no value.
  uint8_t components = 0;

  [[nodiscard]] constexpr Type scalar() const { return {bits, 1}; }
  [[nodiscard]] constexpr Type vector(uint32_t count) const { return {bits, static_cast<uint8_t>(count)}; }
  [[nodiscard]] constexpr bool is_vector() const { return components > 1; }
  [[nodiscard]] constexpr uint32_t bytes() const { return bits / 8U * components; }
  /// The bits that a component can hold.
  [[nodiscard]] constexpr uint64_t mask() const { return bits == 64 ? ~uint64_t{0} : (uint64_t{1} << bits) - 1; }
  friend constexpr bool operator==(Type, Type) = default;
};

inline constexpr Type kVoid{0, 0};
inline constexpr Type kBool{1, 1};
inline constexpr Type k8{8, 1};
inline constexpr Type k16{16, 1};
inline constexpr Type k32{32, 1};
inline constexpr Type k64{64, 1};
inline constexpr uint32_t kMaxComponents = 16;

}  // namespace kiln::ir
