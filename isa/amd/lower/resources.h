// Lowers descriptors, and the loads from push constants, constant data and buffers. docs/abi.md says where each lies.
//
//   d = descriptor 0 binding=1    =>    p = vec (scalar_argument 2), 0xffff8000; d = load_descriptor p, 0 offset=16
#pragma once

#include "isa/amd/lower/walk.h"

namespace kiln::amd::lowering {

/// Gives a `lane_descriptor` where the source lets lanes name different elements and they may really do so.
ir::Value lower_descriptor(Walk& walk, ir::Value value);

ir::Value lower_push_load(Walk& walk, ir::Value load);
ir::Value lower_constant_load(Walk& walk, ir::Value load);
ir::Value lower_global_load(Walk& walk, ir::Value load);
ir::Value lower_buffer_load(Walk& walk, ir::Value load);

/// ir::flag::kReadOnly or 0, for what a High load becomes.
/// In a shader that writes no memory, all is read-only that does not ask to see the writes of others.
uint8_t read_only_flag(const Walk& walk, ir::Value load);

}  // namespace kiln::amd::lowering
