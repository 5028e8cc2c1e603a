// What a helper asks before it touches memory. See speculation.h.
#pragma once

#include <cstdint>
#include <span>

#include "sim/lanes.h"

namespace kiln::sim {

enum class Atomic : uint8_t;

// Each call is for `bytes` at the address of each of these lanes. It throws a Fault if the result of the access, or of
// another, might then depend on the order in which the threads run.
class AccessGuard {
 public:
  using Addresses = std::span<const uint64_t>;

  virtual void read(Addresses addresses, LaneMask lanes, unsigned bytes) = 0;
  virtual void write(Addresses addresses, LaneMask lanes, unsigned bytes) = 0;
  // Offers a 32-bit atomic whose result nobody reads. The guard will see to the lanes that it returns.
  virtual LaneMask defer(Addresses, LaneMask, Atomic, const LaneValues&) { return 0; }

  void read_one(uint64_t address, unsigned bytes) { read({&address, 1}, bytes != 0, bytes); }

 protected:
  ~AccessGuard() = default;
};

}  // namespace kiln::sim
