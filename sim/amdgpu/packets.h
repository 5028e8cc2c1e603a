// The kinds of PM4 packet.
#pragma once

#include "sim/amdgpu/queue.h"

namespace kiln::sim::amdgpu {

/// These two change which packet comes next, so the command processor executes them itself.
inline constexpr uint8_t kConditionalExecute = 0x22, kIndirectBuffer = 0x3f;

struct Packet {
  uint8_t opcode;
  const char* name;
  uint8_t least_words = 1;                  // Of its body.
  void (*execute)(Queue&, Body) = nullptr;  // Null if it is not modelled.
};

/// Throws a Fault for an unknown opcode.
const Packet& find_packet(uint32_t opcode);

}  // namespace kiln::sim::amdgpu
