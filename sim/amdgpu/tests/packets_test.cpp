// The command processor, and the packets that launch no work.
#include "sim/amdgpu/tests/queue_fixture.h"

namespace kiln::sim::amdgpu {
namespace {

class Packets : public QueueTest {
 protected:
  Words write(uint32_t index, uint32_t value) const {
    return packet(0x37, Words{5 << 8} + halves(data_ + uint64_t{4} * index) + Words{value});
  }
  Words call(const Words& commands, uint32_t flags = 0) {
    return packet(0x3f, halves(upload(commands)) + Words{uint32_t(commands.size()) | flags});
  }
  uint32_t get(uint32_t address) const { return queue_.registers.get(address); }

  static constexpr uint32_t kChained = 1 << 20;
  const uint64_t data_ = upload(Words(4));
};

TEST_F(Packets, SetRegistersInRunsPairsAndFromMemory) {
  run(set(0xb900, {1, 2}) + packet(0xb8, {0x105, 3, 0x107, 4}) + packet(0xbb, {2, 0x242 | 0x245 << 16, 5, 6}) +
      packet(0x63, halves(upload({7, 8})) + Words{0x246, 2}) + packet(0x7a, {0x242 | 1 << 28, 9}));
  EXPECT_THAT((Words{get(0xb900), get(0xb904), get(0x28414), get(0x2841c), get(0xb908), get(0xb914), get(0xb918),
                     get(0xb91c), get(0x30908)}),
              ElementsAre(1, 2, 3, 4, 5, 6, 7, 8, 9));
}

TEST_F(Packets, ClearStateClearsOnlyContextRegisters) {
  run(set(0xb900, {1}) + set(0x28414, {2}) + set(0x30908, {3}) + packet(0x12, {0}));
  EXPECT_THAT((Words{get(0xb900), get(0x28414), get(0x30908)}), ElementsAre(1, 0, 3));
}

TEST_F(Packets, ACallReturnsAndAChainDoesNot) {
  const Words padding = {0xffff1000};
  run(call(write(0, 1)) + padding + write(1, 2) + call(write(2, 3), kChained) + write(3, 4));
  EXPECT_THAT(download(data_, 4), ElementsAre(1, 2, 3, 0));
  EXPECT_THAT(submit(call(call(padding))), HasSubstr("can only chain"));
}

TEST_F(Packets, AChainThatLoopsStops) {
  const Words loop = packet(0x3f, halves(data_) + Words{4 | kChained});
  std::memcpy(device_.gpu.memory.at(data_, 16), loop.data(), 16);
  EXPECT_THAT(submit(loop), HasSubstr("does not end"));
}

TEST_F(Packets, ConditionsAndPredicatesSkip) {
  const auto skip_unless = [&](uint32_t value) { return packet(0x22, halves(upload({value})) + Words{0, 5}); };
  const auto predicated = [&](uint32_t value, Words words) {
    words[0] |= 1;
    return packet(0x20, Words{4 << 16 | 1 << 8} + halves(upload({value}))) + words;
  };
  run(skip_unless(0) + write(0, 1) + skip_unless(1) + write(1, 2) + predicated(0, write(2, 3)) +
      predicated(1, write(3, 4)));
  EXPECT_THAT(download(data_, 4), ElementsAre(0, 2, 0, 4));
}

TEST_F(Packets, CopyAndFill) {
  const auto transfer = [&](uint32_t control, uint64_t source, uint64_t offset, uint32_t bytes) {
    return packet(0x50, Words{control} + halves(source) + halves(data_ + offset) + Words{bytes});
  };
  const uint64_t source = upload({0x11223344, 6});
  run(transfer(2 << 29, 7, 0, 16) + transfer(0, source + 1, 4, 2) + transfer(2 << 20, source, 0, 4) +
      packet(0x40, Words{1 | 5 << 8 | 1 << 16} + halves(source) + halves(data_ + 8)));
  EXPECT_THAT(download(data_, 4), ElementsAre(7, 0x2233, 0x11223344, 6));
}

TEST_F(Packets, AWaitSeesAnEarlierSignalOrStops) {
  const Words wait_for_five = packet(0x3c, Words{3 | 1 << 4} + halves(data_) + Words{5, 0xff, 4});
  EXPECT_THAT(submit(wait_for_five), HasSubstr("WAIT_REG_MEM: it would wait for ever"));
  run(packet(0x49, Words{0x528, 1 << 29} + halves(data_) + Words{0x105, 9, 0}) + wait_for_five);
  EXPECT_THAT(download(data_, 2), ElementsAre(0x105, 0));
}

TEST_F(Packets, WhatIsNotModelledStopsWithItsName) {
  EXPECT_EQ(submit(packet(0x4e, {1, 1, 1, 0})), "DISPATCH_MESH_DIRECT: the packet is not modelled");
  EXPECT_THAT(submit(packet(0xfe, {0})), HasSubstr("opcode 0xfe"));
  EXPECT_THAT(submit(set(0x28b94, {1})), HasSubstr("VGT_STRMOUT_*CONFIG"));
  EXPECT_THAT(submit(set(0x28230, {0})), HasSubstr("PA_SC_EDGERULE"));
  EXPECT_THAT(submit(set(0x28840, {1})), HasSubstr("0x28840 is not known"));
  run(set(0x28b94, {0}) + set(0x28840, {0}));
}

TEST_F(Packets, MalformedOnesStop) {
  EXPECT_THAT(submit({0x12345678}), HasSubstr("not the header of a packet"));
  EXPECT_THAT(submit({packet(0x10, {0, 0})[0], 0}), HasSubstr("beyond the end"));
  EXPECT_THAT(submit(packet(0x15, {1, 1})), HasSubstr("DISPATCH_DIRECT: the packet is too short"));
  EXPECT_THAT(submit(packet(0xb9, {4, 0, 0, 0})), HasSubstr("agree with the packet's length"));
  EXPECT_THAT(submit(packet(0x37, {5 << 8, 64, 0, 1})), HasSubstr("not mapped"));
}

}  // namespace
}  // namespace kiln::sim::amdgpu
