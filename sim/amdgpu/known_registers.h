// Which registers a packet may set.
#pragma once

#include <cstdint>

namespace kiln::sim::amdgpu {

/// Throws a Fault if the register is neither modelled nor known to change no result, unless the value is 0.
void require_known_register(uint32_t address, uint32_t value);

}  // namespace kiln::sim::amdgpu
