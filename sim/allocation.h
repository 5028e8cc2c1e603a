// The registers that the chip gives to a wave, and whether a workgroup's waves fit on it together.
#pragma once

#include <cstdint>

#include "sim/hardware.h"
#include "sim/waits.h"

namespace kiln::sim {

struct ShaderConfig;

// The private VGPRs that a wave holds. They may be more than it can name. Throws a Fault.
unsigned allocated_vgprs(const Hardware& hardware, const ShaderConfig& config);

// Throws a Fault unless that many waves can be resident at once.
void check_residency(const Hardware& hardware, const ShaderConfig& config, unsigned waves);

// Follows the SGPRs that a program names, on a chip that allocates them.
class SgprAllocation {
 public:
  SgprAllocation(const Hardware& hardware, const ShaderConfig& config);

  // Throws a Fault if those named so far do not fit.
  void use(RegisterRange range);
  // Adds those that the program named on another thread. False if they do not fit.
  bool add(const SgprAllocation& other);

 private:
  unsigned nameable_;
  unsigned allocated_ = 0;  // 0 if every wave has them all.
  unsigned named_ = 0, reserved_ = 0;
};

}  // namespace kiln::sim
