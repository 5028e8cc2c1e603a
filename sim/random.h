// Random numbers of our own, since the standard distributions differ between libraries.
#pragma once

#include <cstdint>

namespace kiln::sim {

// A linear congruential generator.
class Random {
 public:
  explicit Random(uint64_t seed) : state_(seed) {}

  uint32_t below(uint32_t limit) {
    state_ = state_ * 6364136223846793005 + 1442695040888963407;
    return static_cast<uint32_t>((state_ >> 32) * limit >> 32);
  }
  // Another sequence for each number, which does not depend on how much is drawn from the others.
  Random branch(uint64_t number) const {
    const uint64_t mixed = (state_ + number + 1) * 0x9e3779b97f4a7c15;
    return Random(mixed ^ mixed >> 29);
  }

 private:
  uint64_t state_;
};

}  // namespace kiln::sim
