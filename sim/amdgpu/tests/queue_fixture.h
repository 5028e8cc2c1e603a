// Sends packets that tests write word by word to a simulated chip.
#pragma once

#include "sim/amdgpu/command_processor.h"
#include "sim/tests/machine.h"

namespace kiln::sim::amdgpu {

using namespace sim::test;
using testing::ElementsAre;
using Words = std::vector<uint32_t>;

inline Words operator+(Words first, const Words& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

inline Words packet(uint32_t opcode, const Words& body) {
  return Words{3u << 30 | uint32_t(body.size() - 1) << 16 | opcode << 8} + body;
}
inline Words halves(uint64_t value) { return {uint32_t(value), uint32_t(value >> 32)}; }

/// Sets consecutive registers, with the packet for their kind.
inline Words set(uint32_t address, const Words& values) {
  const auto [opcode, base] = address >= 0x30000   ? std::pair(0x79, 0x30000)
                              : address >= 0x28000 ? std::pair(0x69, 0x28000)
                                                   : std::pair(0x76, 0xb000);
  return packet(opcode, Words{(address - base) / 4} + values);
}

/// The message of the Fault that it throws, or nothing.
std::string fault_of(auto action) {
  try {
    action();
  } catch (const Fault& fault) {
    return fault.what();
  }
  return "";
}

class QueueTest : public testing::Test {
 protected:
  explicit QueueTest(const enc::Chip& chip = enc::kGfx1030) : device_(chip) {}

  uint64_t upload(const Words& words) {
    const Allocation allocation = device_.gpu.memory.allocate(4 * words.size());
    std::memcpy(allocation.bytes.data(), words.data(), allocation.bytes.size());
    return allocation.address;
  }
  Words download(uint64_t address, size_t count) const {
    Words words;
    for (size_t i = 0; i < count; ++i) words.push_back(queue_.load(address + 4 * i));
    return words;
  }
  /// The values of a pair of PGM_LO and PGM_HI registers.
  Words upload_program(const Program& program) {
    return halves(upload(assemble(program, 64, device_.gpu.chip) + Words(64, enc::kCodeEndWord)) >> 8);
  }

  std::string submit(const Words& words) {
    return fault_of([&] { execute_commands(queue_, upload(words), words.size()); });
  }
  void run(const Words& words) { ASSERT_EQ(submit(words), ""); }

  Device device_;
  Queue queue_{device_};
};

}  // namespace kiln::sim::amdgpu
