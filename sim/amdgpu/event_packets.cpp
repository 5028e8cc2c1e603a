// The packets that signal, wait and report.
#include <fmt/core.h>

#include "sim/amdgpu/queue.h"
#include "sim/format/compare.h"

namespace kiln::sim::amdgpu {
namespace {

// Each render backend reports in a slot of its own, and marks its count as present. The first has all the samples.
void report_samples(const Queue& queue, uint64_t address) {
  constexpr uint64_t kPresent = uint64_t{1} << 63, kSlotBytes = 16;
  for (uint32_t backend = 0; backend < queue.device.family.render_backends; ++backend)
    queue.store(address + backend * kSlotBytes, kPresent | (backend == 0 ? queue.device.passed_samples : 0));
}

}  // namespace

// An event without an address only flushes or waits.
void write_event(Queue& queue, Body body) {
  constexpr reg::Field kEvent{0, 6};
  constexpr uint32_t kZpassDone = 0x15, kPixelPipeStatControl = 0x38, kPixelPipeStatDump = 0x39;
  const uint32_t event = kEvent.get(body[0]);
  if (body.size() < 3 || event == kPixelPipeStatControl) return;
  if (event != kZpassDone && event != kPixelPipeStatDump)
    throw Fault(fmt::format("event {:#x} is not modelled: of the queries, only occlusion and timestamps are", event));
  report_samples(queue, body.address_at(1));
}

void write_sample_counts(Queue& queue, Body body) { report_samples(queue, body.address_at(0)); }

// An event, what to write after it, the address and the value.
void release_memory(Queue& queue, Body body) {
  constexpr reg::Field kData{29, 3};
  enum Data : uint32_t { kNothing, kOneWord, kTwoWords, kClock };
  switch (kData.get(body[1])) {
    case kNothing: return;
    case kOneWord: return queue.store(body.address_at(2), body[4]);
    case kTwoWords: return queue.store(body.address_at(2), body.address_at(4));
    case kClock: return queue.store(body.address_at(2), queue.device.clock());
    default: throw Fault(fmt::format("DATA_SEL {} is not modelled", kData.get(body[1])));
  }
}

// The comparison, the address, a reference and a mask.
void wait_for_memory(Queue& queue, Body body) {
  using enum CompareOp;
  constexpr CompareOp kComparisons[] = {Always, Less, LessOrEqual, Equal, NotEqual, GreaterOrEqual, Greater, Never};
  constexpr reg::Field kComparison{0, 3}, kIsMemory{4, 1};
  if (!kIsMemory.get(body[0])) throw Fault("waiting for a register is not modelled");
  const uint32_t value = queue.load(body.address_at(1)) & body[4];
  if (!passes(kComparisons[kComparison.get(body[0])], value, body[3]))
    throw Fault(fmt::format("it would wait for ever, with {:#x} in memory and a reference of {:#x}", value, body[3]));
}

// The operation, and the address of a boolean.
void set_predicate(Queue& queue, Body body) {
  constexpr reg::Field kRunsIfTrue{8, 1}, kOperation{16, 3};
  constexpr uint32_t kClear = 0, kBoolean64 = 3, kBoolean32 = 4;
  const uint32_t operation = kOperation.get(body[0]);
  queue.predicate = true;
  if (operation == kClear) return;
  if (operation != kBoolean64 && operation != kBoolean32) throw Fault("predicates from queries are not modelled");
  const uint64_t address = body.address_at(1);
  const bool value = operation == kBoolean64 ? queue.load<uint64_t>(address) != 0 : queue.load(address) != 0;
  queue.predicate = value == (kRunsIfTrue.get(body[0]) != 0);
}

}  // namespace kiln::sim::amdgpu
