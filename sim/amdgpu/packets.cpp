#include "sim/amdgpu/packets.h"

#include <fmt/core.h>

#include <algorithm>

namespace kiln::sim::amdgpu {
namespace {

using enum RegisterSpace;

template <auto kFunction, auto kArgument>
void with(Queue& queue, Body body) {
  kFunction(queue, body, kArgument);
}

void ignore(Queue&, Body) {}

constexpr Packet kPackets[] = {
    {0x69, "SET_CONTEXT_REG", 2, with<set_registers, Context>},
    {0x76, "SET_SH_REG", 2, with<set_registers, Sh>},
    {0x9b, "SET_SH_REG_INDEX", 2, with<set_registers, Sh>},
    {0x79, "SET_UCONFIG_REG", 2, with<set_registers, UserConfig>},
    {0x7a, "SET_UCONFIG_REG_INDEX", 2, with<set_registers, UserConfig>},
    {0xb8, "SET_CONTEXT_REG_PAIRS", 2, with<set_register_pairs, Context>},
    {0xba, "SET_SH_REG_PAIRS", 2, with<set_register_pairs, Sh>},
    {0xbe, "SET_UCONFIG_REG_PAIRS", 2, with<set_register_pairs, UserConfig>},
    {0xb9, "SET_CONTEXT_REG_PAIRS_PACKED", 4, with<set_packed_register_pairs, Context>},
    {0xbb, "SET_SH_REG_PAIRS_PACKED", 4, with<set_packed_register_pairs, Sh>},
    {0xbd, "SET_SH_REG_PAIRS_PACKED_N", 4, with<set_packed_register_pairs, Sh>},
    {0x9f, "LOAD_CONTEXT_REG_INDEX", 4, with<load_registers, Context>},
    {0x63, "LOAD_SH_REG_INDEX", 4, with<load_registers, Sh>},
    {0x12, "CLEAR_STATE", 1, clear_context_registers},

    {0x11, "SET_BASE", 3, set_indirect_base},
    {0x15, "DISPATCH_DIRECT", 4, dispatch_direct},
    {0x16, "DISPATCH_INDIRECT", 2, dispatch_indirect},

    {0x13, "INDEX_BUFFER_SIZE", 1, [](Queue& queue, Body body) { queue.index_limit = body[0]; }},
    {0x26, "INDEX_BASE", 2, [](Queue& queue, Body body) { queue.index_base = body.address_at(0); }},
    {0x2f, "NUM_INSTANCES", 1, [](Queue& queue, Body body) { queue.instances = body[0]; }},
    {0x2d, "DRAW_INDEX_AUTO", 2, draw_vertices},
    {0x27, "DRAW_INDEX_2", 5, draw_indices},
    {0x24, "DRAW_INDIRECT", 4, with<draw_indirect, Indexed::No>},
    {0x25, "DRAW_INDEX_INDIRECT", 4, with<draw_indirect, Indexed::Yes>},
    {0x2c, "DRAW_INDIRECT_MULTI", 9, with<draw_indirect_many, Indexed::No>},
    {0x38, "DRAW_INDEX_INDIRECT_MULTI", 9, with<draw_indirect_many, Indexed::Yes>},

    {0x37, "WRITE_DATA", 4, write_data},
    {0x40, "COPY_DATA", 5, copy_data},
    {0x50, "DMA_DATA", 6, transfer_data},

    {0x46, "EVENT_WRITE", 1, write_event},
    {0xb1, "EVENT_WRITE_ZPASS", 2, write_sample_counts},
    {0x49, "RELEASE_MEM", 6, release_memory},
    {0x3c, "WAIT_REG_MEM", 6, wait_for_memory},
    {0x20, "SET_PREDICATION", 3, set_predicate},
    {kConditionalExecute, "COND_EXEC", 4},
    {kIndirectBuffer, "INDIRECT_BUFFER", 3},

    // Work never overlaps and no cache outlives it, so nothing is left to wait for or to flush.
    {0x10, "NOP", 1, ignore},
    {0x28, "CONTEXT_CONTROL", 2, ignore},
    {0x42, "PFP_SYNC_ME", 1, ignore},
    {0x58, "ACQUIRE_MEM", 6, ignore},
    {0xef, "UPDATE_DB_SUMMARIZER_TIMEOUT", 1, ignore},

    {0x1e, "ATOMIC_MEM"},
    {0x34, "STRMOUT_BUFFER_UPDATE"},
    {0x35, "DRAW_INDEX_OFFSET_2"},
    {0x4c, "DISPATCH_MESH_INDIRECT_MULTI"},
    {0x4d, "DISPATCH_TASKMESH_GFX"},
    {0x4e, "DISPATCH_MESH_DIRECT"},
    {0x68, "SET_CONFIG_REG"},
    {0xa9, "DISPATCH_TASK_STATE_INIT"},
    {0xaa, "DISPATCH_TASKMESH_DIRECT_ACE"},
    {0xad, "DISPATCH_TASKMESH_INDIRECT_MULTI_ACE"},
};

}  // namespace

const Packet& find_packet(uint32_t opcode) {
  const Packet* found = std::ranges::find(kPackets, opcode, &Packet::opcode);
  if (found == std::end(kPackets)) throw Fault(fmt::format("no packet with the opcode {:#04x} is known", opcode));
  return *found;
}

}  // namespace kiln::sim::amdgpu
