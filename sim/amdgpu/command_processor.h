// The command processor, which executes PM4 packets.
#pragma once

#include "sim/amdgpu/queue.h"

namespace kiln::sim::amdgpu {

/// Runs a buffer of packets, and those that it calls or chains to. Throws a Fault that names the packet.
void execute_commands(Queue& queue, uint64_t address, uint32_t dwords);

}  // namespace kiln::sim::amdgpu
