// Which registers a packet may set.
#pragma once

#include <cstdint>

namespace kiln::sim::amdgpu {

/// Throws a Fault if the register is neither modelled nor known to change no result, unless the value is 0.
void require_known_register(uint32_t address, uint32_t value);
/// The same for an address at which the chip has no known register.
void require_unused_register(uint32_t address, uint32_t value);
/// For an address of RDNA4's own, which its table of moves does not have.
bool is_passed_over_on_rdna4(uint32_t address);

}  // namespace kiln::sim::amdgpu
