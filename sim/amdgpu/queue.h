// What the packets of one submission share, and a function for each kind of packet. Each throws a Fault for a variant
// that is not modelled. Work finishes at once, and the next packet sees all that it wrote.
#pragma once

#include <cstring>
#include <span>

#include "sim/amdgpu/device.h"

namespace kiln::sim::amdgpu {

/// Nothing carries over from an earlier submission, since another program may have run in between.
struct Queue {
  explicit Queue(Device& device) : device(device) {}

  template <class T = uint32_t>
  T load(uint64_t address) const {
    T value;
    std::memcpy(&value, device.gpu.memory.at(address, sizeof value), sizeof value);
    return value;
  }
  void store(uint64_t address, auto value) const {
    std::memcpy(device.gpu.memory.at(address, sizeof value), &value, sizeof value);
  }
  /// Throws a Fault for a register that the stand-in does not know.
  void set_register(uint32_t address, uint32_t value);

  Device& device;
  RegisterFile registers;
  uint64_t indirect_base = 0;  // Of the arguments of indirect draws and dispatches.
  uint64_t index_base = 0;
  uint32_t index_limit = 0;
  uint32_t instances = 1;
  bool predicate = true;  // Whether packets that ask for it run.
};

/// The words that follow a packet's header.
struct Body : std::span<const uint32_t> {
  uint64_t address_at(size_t word) const { return uint64_t{(*this)[word + 1]} << 32 | (*this)[word]; }
};

/// The byte addresses from which packets count each kind of register.
enum class RegisterSpace : uint32_t { Sh = 0xb000, Context = 0x28000, UserConfig = 0x30000 };

inline uint32_t register_address(RegisterSpace space, uint32_t number) {
  return static_cast<uint32_t>(space) + 4 * (number & 0xffff);
}

// register_packets.cpp
void set_registers(Queue& queue, Body body, RegisterSpace space);
void set_register_pairs(Queue& queue, Body body, RegisterSpace space);
void set_packed_register_pairs(Queue& queue, Body body, RegisterSpace space);
void load_registers(Queue& queue, Body body, RegisterSpace space);
void clear_context_registers(Queue& queue, Body body);

// memory_packets.cpp
void write_data(Queue& queue, Body body);
void copy_data(Queue& queue, Body body);
void transfer_data(Queue& queue, Body body);

// event_packets.cpp
void write_event(Queue& queue, Body body);
void write_sample_counts(Queue& queue, Body body);
void release_memory(Queue& queue, Body body);
void wait_for_memory(Queue& queue, Body body);
void set_predicate(Queue& queue, Body body);

// dispatch_packets.cpp
void set_indirect_base(Queue& queue, Body body);
void dispatch_direct(Queue& queue, Body body);
void dispatch_indirect(Queue& queue, Body body);

// draw_packets.cpp
enum class Indexed : bool { No, Yes };
void draw_vertices(Queue& queue, Body body);
void draw_indices(Queue& queue, Body body);
void draw_indirect(Queue& queue, Body body, Indexed indexed);
void draw_indirect_many(Queue& queue, Body body, Indexed indexed);

}  // namespace kiln::sim::amdgpu
