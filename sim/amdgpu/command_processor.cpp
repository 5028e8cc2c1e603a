#include "sim/amdgpu/command_processor.h"

#include <fmt/core.h>

#include "sim/amdgpu/packets.h"

namespace kiln::sim::amdgpu {
namespace {

constexpr reg::Field kPacketType{30, 2}, kLastBodyWord{16, 14}, kOpcode{8, 8}, kPredicated{0, 1};
constexpr uint32_t kPaddingWords[] = {0xffff1000, 0x80000000};

/// Far beyond what a driver records, so that a chain which leads back to itself stops.
constexpr uint32_t kMaxChainedBuffers = 1 << 16;

/// Walks one buffer of packets. A buffer of the submission may call another, which may call no further.
class Stream {
 public:
  Stream(Queue& queue, bool may_call) : queue_(queue), may_call_(may_call) {}

  void run(uint64_t address, uint32_t dwords) {
    for (jump(address, dwords); !words_.empty();) {
      const uint32_t header = take(1)[0];
      if (std::ranges::count(kPaddingWords, header)) continue;
      if (kPacketType.get(header) != 3) throw Fault(fmt::format("{:#010x} is not the header of a packet", header));
      const Packet& packet = find_packet(kOpcode.get(header));
      try {
        const Body body = take(kLastBodyWord.get(header) + 1);
        if (!kPredicated.get(header) || queue_.predicate) execute(packet, body);
      } catch (const Fault& fault) {
        throw Fault(fmt::format("{}: {}", packet.name, fault.what()));
      }
    }
  }

 private:
  void jump(uint64_t address, uint32_t dwords) {
    if (++buffers_ > kMaxChainedBuffers) throw Fault("the chain of command buffers does not end");
    if (address % 4 != 0) throw Fault("a command buffer is misaligned");
    const uint8_t* bytes = dwords ? queue_.device.gpu.memory.at(address, uint64_t{dwords} * 4) : nullptr;
    words_ = {reinterpret_cast<const uint32_t*>(bytes), dwords};
  }

  Body take(size_t count) {
    if (count > words_.size()) throw Fault("it reaches beyond the end of its command buffer");
    const Body taken = {words_.first(count)};
    words_ = words_.subspan(count);
    return taken;
  }

  void execute(const Packet& packet, Body body) {
    if (body.size() < packet.least_words) throw Fault("the packet is too short");
    if (packet.opcode == kIndirectBuffer) return enter(body);
    if (packet.opcode == kConditionalExecute) return skip_unless_set(body);
    if (!packet.execute) throw Fault("the packet is not modelled");
    packet.execute(queue_, body);
  }

  void enter(Body body) {
    constexpr reg::Field kDwords{0, 20}, kChain{20, 1};
    if (kChain.get(body[2])) return jump(body.address_at(0), kDwords.get(body[2]));
    if (!may_call_) throw Fault("a command buffer that was called can only chain to another");
    Stream(queue_, false).run(body.address_at(0), kDwords.get(body[2]));
  }

  void skip_unless_set(Body body) {
    constexpr reg::Field kDwords{0, 14};
    if (queue_.load(body.address_at(0)) == 0) take(kDwords.get(body[3]));
  }

  Queue& queue_;
  const bool may_call_;
  std::span<const uint32_t> words_;
  uint32_t buffers_ = 0;
};

}  // namespace

void execute_commands(Queue& queue, uint64_t address, uint32_t dwords) { Stream(queue, true).run(address, dwords); }

}  // namespace kiln::sim::amdgpu
