// Buffers, addresses and submissions, as a program asks for them.
#include "sim/amdgpu/kernel_driver.h"

#include <sys/mman.h>

#include "sim/amdgpu/tests/queue_fixture.h"

namespace kiln::sim::amdgpu {
namespace {

using enum abi::AddressOperation;

constexpr uint64_t kPage = 65536, kAddress = 0xffff'8001'0000'0000;

/// One buffer of three pages, which both the program and the GPU have mapped. Its first page holds commands.
class Kernel : public testing::Test {
 protected:
  void SetUp() override {
    handle_ = uint32_t(ask(abi::Request::CreateBuffer, 3 * kPage));
    const auto offset = off_t(ask(abi::Request::FindMapOffset, handle_));
    ASSERT_TRUE(BufferStore::is_map_offset(offset));
    void* mapped = mmap(nullptr, 3 * kPage, PROT_READ | PROT_WRITE, MAP_SHARED, driver_.buffer_file(), offset);
    ASSERT_NE(mapped, MAP_FAILED);
    words_ = static_cast<uint32_t*>(mapped);
    change(Map, kAddress, 0, 3 * kPage);
  }
  void TearDown() override { munmap(words_, 3 * kPage); }

  uint64_t ask(abi::Request request, uint64_t argument) {
    driver_.answer(request, &argument);
    return argument;
  }
  void change(abi::AddressOperation operation, uint64_t address, uint64_t offset, uint64_t bytes) {
    abi::AddressChange request = {handle_, 0, operation, 0, address, offset, bytes};
    driver_.answer(abi::Request::ChangeAddresses, &request);
  }
  /// Has the GPU write a word.
  std::string write(uint64_t address, uint32_t value) {
    const Words commands = packet(0x37, Words{5 << 8} + halves(address) + Words{value});
    std::ranges::copy(commands, words_);
    const abi::CommandChunk buffer = {.address = kAddress, .bytes = uint32_t(4 * commands.size())};
    const abi::Chunk chunk = {abi::kCommandChunk, sizeof buffer / 4, &buffer}, *chunks = &chunk;
    abi::Submission submission = {.chunk_count = 1, .chunks = &chunks};
    return fault_of([&] { driver_.answer(abi::Request::Submit, &submission); });
  }

  KernelDriver driver_{enc::kGfx1030};
  uint32_t handle_ = 0;
  uint32_t* words_ = nullptr;
};

TEST_F(Kernel, UnmappingTheMiddleLeavesBothEnds) {
  change(Clear, kAddress + kPage, 0, kPage);
  EXPECT_THAT(write(kAddress + kPage, 1), HasSubstr("not mapped"));
  EXPECT_EQ(write(kAddress + 2 * kPage + 4, 7), "");
  EXPECT_EQ(words_[2 * kPage / 4 + 1], 7u);
}

TEST_F(Kernel, AMappingReplacesSeveral) {
  change(Replace, kAddress + 3 * kPage, 0, kPage);
  change(Replace, kAddress + 2 * kPage, kPage, 2 * kPage);
  EXPECT_EQ(write(kAddress + 3 * kPage, 7), "");
  EXPECT_EQ(words_[2 * kPage / 4], 7u);
}

TEST_F(Kernel, RefusesBadRequests) {
  EXPECT_THAT(fault_of([&] { change(Map, kAddress, kPage, 3 * kPage); }), HasSubstr("beyond its buffer"));
  EXPECT_THROW(ask(abi::Request::CreateBuffer, ~uint64_t{0}), std::bad_alloc);
  ask(abi::Request::CloseBuffer, handle_);
  EXPECT_THAT(write(kAddress, 1), HasSubstr("not mapped"));
  EXPECT_THAT(fault_of([&] { ask(abi::Request::CloseBuffer, handle_); }), HasSubstr("no buffer"));
}

TEST(TiledStorage, HasRoomForEveryLayerAndGoesWithItsAddresses) {
  Memory memory;
  TiledImages images(memory);
  AddressSpace addresses(memory, images);
  const ImageLayout layout = {.width = 32, .height = 32};
  std::vector<uint8_t> five_layers(size_t{5} * 4096);
  addresses.map(kAddress, five_layers, 1);

  // A driver spreads images over the memory channels by the low bits of their bases.
  const uint64_t storage = images.locate(kAddress + 0x300, layout);
  EXPECT_NE(memory.find(storage, 5 * layout.layer_pitch()), nullptr);
  EXPECT_EQ(images.locate(kAddress + 0x300, layout), storage);
  addresses.unmap_buffer(1);
  EXPECT_EQ(memory.find(storage, 1), nullptr);
}

}  // namespace
}  // namespace kiln::sim::amdgpu
