// The packets that launch draws.
#include "sim/amdgpu/draw_state.h"
#include "sim/amdgpu/queue.h"
#include "sim/amdgpu/ring_redirection.h"
#include "sim/graphics/draw.h"

namespace kiln::sim::amdgpu {
namespace {

void launch_draw(Queue& queue, const VertexStream& stream) {
  constexpr RegisterField kCountsSamples{0x28004, {8, 4}};  // DB_COUNT_CONTROL.ZPASS_ENABLE
  if (stream.count == 0 || stream.instances == 0) return;
  Device& device = queue.device;
  device.gpu.registers = queue.registers;
  redirect_graphics_rings(device);
  const uint64_t samples = draw(device.gpu, stream, decode_draw_state(device));
  if (kCountsSamples.get(queue.registers)) device.passed_samples += samples;
}

void launch_vertices(Queue& queue, uint32_t count) {
  launch_draw(queue, {.topology = decode_topology(queue.registers), .count = count, .instances = queue.instances});
}

void launch_indices(Queue& queue, uint32_t count, uint64_t address, uint32_t limit) {
  launch_draw(queue, {.topology = decode_topology(queue.registers),
                      .count = count,
                      .instances = queue.instances,
                      .index_bytes = decode_index_bytes(queue.registers),
                      .index_address = address,
                      .index_limit = limit,
                      .primitive_restart = decode_primitive_restart(queue.registers)});
}

/// An indirect packet names the registers that get the draw's bases; 0 is none.
void set_user_data(Queue& queue, uint32_t number, uint32_t value) {
  if ((number & 0xffff) != 0) queue.set_register(register_address(RegisterSpace::Sh, number), value);
}

// The arguments are those of Vulkan's indirect commands.
void launch_from_memory(Queue& queue, Body body, uint64_t address, Indexed indexed) {
  const auto [count, instances, first] = queue.load<std::array<uint32_t, 3>>(address);
  const uint64_t bases_address = address + (indexed == Indexed::Yes ? 12 : 8);
  const auto [base_vertex, base_instance] = queue.load<std::array<uint32_t, 2>>(bases_address);
  set_user_data(queue, body[1], base_vertex);
  set_user_data(queue, body[2], base_instance);
  queue.instances = instances;
  if (indexed == Indexed::No) return launch_vertices(queue, count);
  const uint64_t indices = queue.index_base + uint64_t{first} * decode_index_bytes(queue.registers);
  launch_indices(queue, count, indices, queue.index_limit - std::min(first, queue.index_limit));
}

}  // namespace

// The count of vertices, and VGT_DRAW_INITIATOR.
void draw_vertices(Queue& queue, Body body) {
  constexpr reg::Field kCountFromStreamout{6, 1};
  if (kCountFromStreamout.get(body[1])) throw Fault("VGT_DRAW_INITIATOR.USE_OPAQUE is not modelled");
  launch_vertices(queue, body[0]);
}

// How many indices the buffer holds, its address, and how many to draw.
void draw_indices(Queue& queue, Body body) { launch_indices(queue, body[3], body.address_at(1), body[0]); }

// The arguments' offset, and the registers for the base vertex and the base instance.
void draw_indirect(Queue& queue, Body body, Indexed indexed) {
  launch_from_memory(queue, body, queue.indirect_base + body[0], indexed);
}

// The same; then the register for the draw's number, the most draws, the address of their count, and a stride.
void draw_indirect_many(Queue& queue, Body body, Indexed indexed) {
  constexpr reg::Field kCountIsInMemory{30, 1}, kSetsDrawIndex{31, 1};
  const uint32_t draws = kCountIsInMemory.get(body[3]) ? std::min(body[4], queue.load(body.address_at(5))) : body[4];
  for (uint32_t i = 0; i < draws; ++i) {
    if (kSetsDrawIndex.get(body[3])) set_user_data(queue, body[3], i);
    launch_from_memory(queue, body, queue.indirect_base + body[0] + uint64_t{i} * body[7], indexed);
  }
}

}  // namespace kiln::sim::amdgpu
