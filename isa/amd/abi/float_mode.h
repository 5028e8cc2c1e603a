// The chip's float mode: the low byte of the MODE register, which a wave is launched with from RSRC1.FLOAT_MODE.
#pragma once

#include <cstdint>

#include "ir/float_mode.h"

namespace kiln::amd {

/// Unless asked otherwise it rounds to even, flushes 32-bit denormals and keeps the others. Throws if 16 and 64 bits,
/// which share their fields, ask for opposite things.
uint8_t mode_bits(ir::FloatMode mode);

}  // namespace kiln::amd
