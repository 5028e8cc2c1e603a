// The packets with which the command processor itself writes and copies memory.
#include <fmt/core.h>

#include "sim/amdgpu/queue.h"

namespace kiln::sim::amdgpu {
namespace {

/// The values of SRC_SEL and DST_SEL in WRITE_DATA and COPY_DATA. As a destination, Immediate is memory too.
enum class Place : uint8_t { Register = 0, Memory = 1, Cache = 2, Immediate = 5, Clock = 9 };

constexpr reg::Field kCopySource{0, 4}, kCopyDestination{8, 4};

void put_word(Queue& queue, uint32_t control, uint64_t address, uint32_t index, uint32_t value) {
  switch (static_cast<Place>(kCopyDestination.get(control))) {
    case Place::Register: return queue.set_register(4 * (static_cast<uint32_t>(address) + index), value);
    case Place::Memory:
    case Place::Cache:
    case Place::Immediate: return queue.store(address + uint64_t{4} * index, value);
    default: throw Fault(fmt::format("DST_SEL {} is not modelled", kCopyDestination.get(control)));
  }
}

uint32_t get_word(const Queue& queue, uint32_t control, uint64_t source, uint32_t index) {
  switch (static_cast<Place>(kCopySource.get(control))) {
    case Place::Memory:
    case Place::Cache: return queue.load(source + uint64_t{4} * index);
    case Place::Immediate: return static_cast<uint32_t>(source >> 32 * index);
    case Place::Clock: return static_cast<uint32_t>(queue.device.clock() >> 32 * index);
    default: throw Fault(fmt::format("SRC_SEL {} is not modelled", kCopySource.get(control)));
  }
}

}  // namespace

// Control, the destination, then the values.
void write_data(Queue& queue, Body body) {
  constexpr reg::Field kOneAddress{16, 1};
  for (uint32_t i = 0; i < body.size() - 3; ++i)
    put_word(queue, body[0], body.address_at(1), kOneAddress.get(body[0]) ? 0 : i, body[3 + i]);
}

// Control, the source and the destination.
void copy_data(Queue& queue, Body body) {
  constexpr reg::Field kTwoWords{16, 1};
  for (uint32_t i = 0; i <= kTwoWords.get(body[0]); ++i)
    put_word(queue, body[0], body.address_at(3), i, get_word(queue, body[0], body.address_at(1), i));
}

// Control, the source or a word to fill with, the destination, and the size. A copy to nowhere is a prefetch.
void transfer_data(Queue& queue, Body body) {
  constexpr reg::Field kTarget{20, 2}, kSource{29, 2}, kBytes{0, 26}, kRegistersOrFixedAddresses{26, 4};
  constexpr uint32_t kGds = 1, kNowhere = 2, kFill = 2;
  const uint32_t target = kTarget.get(body[0]), source = kSource.get(body[0]), size = kBytes.get(body[5]);
  if (target == kGds || source == kGds) throw Fault("GDS is not modelled");
  if (kRegistersOrFixedAddresses.get(body[5])) throw Fault("SAS, DAS, SAIC and DAIC are not modelled");
  if (target == kNowhere || size == 0) return;

  const Memory& memory = queue.device.gpu.memory;
  uint8_t* destination = memory.at(body.address_at(3), size);
  if (source == kFill) {
    for (uint32_t i = 0; i < size; ++i) destination[i] = static_cast<uint8_t>(body[1] >> i % 4 * 8);
  } else {
    std::memmove(destination, memory.at(body.address_at(1), size), size);
  }
}

}  // namespace kiln::sim::amdgpu
