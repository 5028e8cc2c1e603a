// Finds the factors that several products have in common. A vector that is scaled twice takes four multiplications
// rather than six:
//
//   (x * s) * t, (y * s) * t, (z * s) * t    =>    u = s * t; x * u, y * u, z * u
//
// Regrouping one product never adds an instruction, so a wrong guess costs nothing.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "ir/function.h"

namespace kiln::opt::rules {

/// The operands of a tree of multiplications that are not exact, and whose inner results have no other use.
struct Product {
  static constexpr uint32_t kMaxFactors = 8;
  std::array<ir::Value, kMaxFactors> factors{};
  uint32_t count = 0;
  uint32_t shared = 0;  // So many of the first factors are in other products too, where they have the same order.
};

class SharedFactors {
 public:
  /// `uses` counts the live uses of each value.
  SharedFactors(const ir::Function& function, const ir::PerValue<uint8_t>& uses);

  /// Has no shared factors unless the value is the root of a product that is worth regrouping.
  [[nodiscard]] Product product_at(ir::Value value) const;

 private:
  enum class Role : uint8_t { None, Root, Inner };

  struct Pair {
    ir::Value first = ir::kNone;
    ir::Value second = ir::kNone;
    uint32_t products = 0;
  };

  void count_pairs(uint32_t multiplications);
  void collect(ir::Value multiplication, Product& product, uint32_t waiting) const;
  /// The slot that holds the pair, or else the empty one where it belongs.
  [[nodiscard]] size_t slot_of(ir::Value a, ir::Value b) const;

  const ir::Function& function_;
  ir::PerValue<Role> roles_;
  std::vector<Pair> pairs_;  // A hash table with open addressing.
};

}  // namespace kiln::opt::rules
