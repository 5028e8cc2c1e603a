// The packets that set registers.
#include <fmt/core.h>

#include <algorithm>
#include <optional>

#include "sim/amdgpu/known_registers.h"
#include "sim/amdgpu/queue.h"

namespace kiln::sim::amdgpu {
namespace {

/// Gives each field of a chip's register to the register that names it. Returns whether there was any.
bool set_moved_fields(RegisterFile& registers, std::span<const reg::MovedField> moves, uint32_t address,
                      uint32_t value) {
  bool is_moved = false;
  for (const auto& [named, on_chip, count] : moves) {
    const std::optional<uint32_t> index = on_chip.index_of(address, count);
    if (!index) continue;
    const uint32_t field = on_chip.bits.get(value), place = named.address + *index * named.stride;
    if (named.bits.get(named.bits(field)) != field)
      throw Fault(fmt::format("{:#x} in the register at {:#x} is beyond the sizes that are modelled", value, address));
    registers.set(place, (registers.get(place) & ~named.bits.mask()) | named.bits(field));
    is_moved = true;
  }
  return is_moved;
}

}  // namespace

void Queue::set_register(uint32_t address, uint32_t value) {
  const std::span<const reg::MovedField> moves = device.family.moves;
  if (set_moved_fields(registers, moves, address, value)) return;
  if (!moves.empty() && is_passed_over_on_rdna4(address)) return;
  const auto has_left = [&](const reg::MovedField& move) {
    return move.named.index_of(address, move.count).has_value();
  };
  if (std::ranges::any_of(moves, has_left)) return require_unused_register(address, value);
  require_known_register(address, value);
  registers.set(address, value);
}

// The first register's number, then the values.
void set_registers(Queue& queue, Body body, RegisterSpace space) {
  for (uint32_t i = 1; i < body.size(); ++i) queue.set_register(register_address(space, body[0] + i - 1), body[i]);
}

// A number and a value, any number of times.
void set_register_pairs(Queue& queue, Body body, RegisterSpace space) {
  if (body.size() % 2 != 0) throw Fault("a register has no value");
  for (size_t i = 0; i < body.size(); i += 2) queue.set_register(register_address(space, body[i]), body[i + 1]);
}

// A count of registers; then two numbers in one word and their two values, any number of times.
void set_packed_register_pairs(Queue& queue, Body body, RegisterSpace space) {
  if (body[0] % 2 != 0 || body.size() != 1 + uint64_t{body[0]} / 2 * 3)
    throw Fault("the count of registers must be even, and agree with the packet's length");
  for (size_t i = 1; i < body.size(); i += 3) {
    queue.set_register(register_address(space, body[i]), body[i + 1]);
    queue.set_register(register_address(space, body[i] >> 16), body[i + 2]);
  }
}

// The address of the values, the first register's number, and a count.
void load_registers(Queue& queue, Body body, RegisterSpace space) {
  constexpr reg::Field kAddressIsOffset{0, 2}, kMemoryHoldsPairs{31, 1}, kCount{0, 14};
  if (kAddressIsOffset.get(body[0]) || kMemoryHoldsPairs.get(body[2]))
    throw Fault("only plain values at a direct address are modelled");
  for (uint32_t i = 0; i < kCount.get(body[3]); ++i)
    queue.set_register(register_address(space, body[2] + i), queue.load(body.address_at(0) + uint64_t{4} * i));
}

// A register that is not set reads as its default.
void clear_context_registers(Queue& queue, Body) {
  queue.registers.clear(register_address(RegisterSpace::Context, 0), register_address(RegisterSpace::UserConfig, 0));
}

}  // namespace kiln::sim::amdgpu
