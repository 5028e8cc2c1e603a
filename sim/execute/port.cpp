// Alignment, scratch, helper lanes, undefined data and coherence, for each access of a lane.
#include "sim/execute/port.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>
#include <utility>

namespace kiln::sim {
namespace {

constexpr unsigned kWaitStatesAfterFloatAtomic = 3;

// Visits each ring to which these lanes go, with the lanes that do.
void for_each_ring(Rings& rings, const LaneAddresses& addresses, LaneMask lanes, auto visit) {
  while (lanes != 0) {
    const uint64_t first = addresses[std::countr_zero(lanes)];
    const LaneMask users =
        lanes_where(lanes, [&](size_t lane) { return static_cast<uint32_t>(addresses[lane] ^ first) < kRingBytes; });
    visit(rings.at(first), users);
    lanes &= ~users;
  }
}

// The places of addresses in the running group's part of their ring.
LaneValues locate(const Ring& ring, const LaneAddresses& addresses, LaneMask lanes) {
  const uint32_t start = ring.offset, size = ring.bytes.size();
  LaneValues offsets;
  const auto is_outside = [&](size_t lane) {
    return (offsets[lane] = static_cast<uint32_t>(addresses[lane] % kRingBytes) - start) >= size;
  };
  if (lanes_where(lanes, is_outside))
    throw Fault(fmt::format("the address lies outside the group's {} bytes of the {} ring", size, ring.name));
  return offsets;
}

[[noreturn, gnu::noinline]] void fail_alignment(uint64_t address, unsigned bytes) {
  throw Fault(fmt::format("address {:#x} is misaligned for {} bytes", address & kAddressMask, bytes));
}
[[noreturn, gnu::noinline]] void fail_scratch(const Wave& wave) {
  throw Fault(fmt::format("the address lies outside the wave's {} bytes of scratch", wave.scratch.size()));
}
[[noreturn, gnu::noinline]] void fail_helper(unsigned lane) {
  throw Fault(fmt::format("helper lane {} writes memory: needs exact mode", lane));
}

void check_alignment(uint64_t address, unsigned bytes) {
  if (address & (bytes - 1)) fail_alignment(address, bytes);
}
bool is_scratch(uint64_t address) { return (address & kAddressMask) - kScratchRing < kScratchRingBytes; }

// Calls the function with a texel's size as a constant.
void with_texel_size(unsigned bytes, auto function) {
  const auto try_sizes = [&]<unsigned... kSizes>(std::integer_sequence<unsigned, kSizes...>) {
    ((bytes == kSizes ? function(std::integral_constant<unsigned, kSizes>()) : void()), ...);
  };
  try_sizes(std::integer_sequence<unsigned, 1, 2, 4, 8, 12, 16>());
}

// Issues an instruction, and gives the Write::sequence of its stores.
uint32_t issue(Wave& wave, const Step& step, Event event) {
  if (step.op->has(enc::kStore | enc::kAtomic)) require_defined(wave.read_mask(enc::kExec), "which lanes write memory");
  if (step.op->has(enc::kAtomic)) wave.gpu.coherence.signal(wave);
  wave.waits.issue(event, step.loads, wave.exec());
  if (step.access.atomic >= Atomic::FloatCompareSwap)
    wave.history.denorm_mode_allowed_at = wave.executed + 1 + kWaitStatesAfterFloatAtomic;
  // Programs read the counters that others update atomically without any ordering, so those are not judged.
  return step.op->has(enc::kAtomic) ? 0 : wave.waits.issued_stores();
}

}  // namespace

// The addresses around one lane's that lie in the same mapping and the same page of the coherence record. The next
// lanes mostly stay within it, and then need no look-up.
class MemoryPort::Stretch {
 public:
  Stretch() = default;
  // For accesses of that many bytes. Throws a Fault if this one is not mapped.
  Stretch(Gpu& gpu, uint64_t address, unsigned bytes) : page_(&gpu.coherence.page(address)) {
    uint8_t* const memory = gpu.memory.at(address, bytes);
    const Allocation& mapping = gpu.memory.mapping_near(address);
    const uint64_t in_page = address % Coherence::kPageBytes, in_mapping = (address & kAddressMask) - mapping.address;
    const uint64_t before = std::min(in_page, in_mapping);
    first_ = address - before;
    size_ = before + std::min(Coherence::kPageBytes - in_page, mapping.bytes.size() - in_mapping - (bytes - 1));
    bytes_ = memory - before;
  }

  bool holds(uint64_t address) const { return address - first_ < size_; }
  uint8_t* at(uint64_t address) const { return bytes_ + (address - first_); }
  Coherence::Page& page() const { return *page_; }

  template <class Value>
  Value read(uint64_t address) const {
    Value value;
    std::memcpy(&value, at(address), sizeof value);
    return value;
  }
  template <class Value>
  void write(uint64_t address, Value value, const Coherence::Stores& stores) const {
    const bool changes_value = read<Value>(address) != value;
    std::memcpy(at(address), &value, sizeof value);
    for (size_t offset = 0; offset < sizeof value; offset += 4)
      stores.record(*page_, address + offset, std::min<size_t>(sizeof value, 4), changes_value);
  }

 private:
  uint64_t first_ = 0, size_ = 0;
  uint8_t* bytes_ = nullptr;
  Coherence::Page* page_ = nullptr;
};

MemoryPort::MemoryPort(Wave& wave, const Step& step, Event load_event, Event store_event)
    : wave_(wave),
      step_(step),
      lanes_(wave.exec()),
      bypass_(wave.gpu.hardware, step.instruction.memory),
      loads_(wave.gpu.coherence, wave, bypass_),
      stores_(wave.gpu.coherence, wave, issue(wave, step, step.loads.count > 0 ? load_event : store_event)) {}

MemoryPort::Routes MemoryPort::route(const LaneAddresses& addresses, unsigned bytes) const {
  // Scratch and the rings lie side by side, so one test finds the usual case, in which no lane is special.
  constexpr uint32_t kOwnHigh = kScratchRing >> 32;
  static_assert(kScratchRingBytes == uint64_t{1} << 32 && kFactorRing >> 32 == (kOwnHigh | 1));
  const LaneMask special = lanes_where(lanes_, [&](size_t lane) {
    const auto low = static_cast<uint32_t>(addresses[lane]), high = static_cast<uint32_t>(addresses[lane] >> 32);
    return ((low & (bytes - 1)) != 0) | ((high & 0xfffe) == kOwnHigh) | (high >> 31);
  });
  Routes routes = {.memory = lanes_ & ~special};
  const auto is_in_scratch = [&](size_t lane) {
    return is_scratch(addresses[lane]) & ((addresses[lane] & (bytes - 1)) == 0);
  };
  routes.scratch = lanes_where(special, is_in_scratch);
  for_each_lane(special & ~routes.scratch, [&](unsigned lane) {
    check_alignment(addresses[lane], bytes);
    if (addresses[lane] != kOutOfBounds)
      (Rings::contain(addresses[lane]) ? routes.rings : routes.memory) |= lane_bit(lane);
  });
  return routes;
}

LaneValues MemoryPort::scratch_offsets(const LaneAddresses& addresses, LaneMask lanes) const {
  const uint32_t start = wave_.scratch_offset(), size = wave_.scratch.size();
  LaneValues offsets;
  const auto is_outside = [&](size_t lane) {
    return (offsets[lane] = static_cast<uint32_t>(addresses[lane]) - start) >= size;
  };
  if (lanes_where(lanes, is_outside)) fail_scratch(wave_);
  return offsets;
}

void MemoryPort::check_writer(unsigned lane) const {
  if (wave_.helper_lanes >> lane & 1) fail_helper(lane);
}

[[gnu::noinline]] void MemoryPort::report_undefined(unsigned lane) {
  wave_.gpu.report_undefined_output(fmt::format("memory from lane {}", lane));
}

template <class Piece>
[[gnu::flatten]] void MemoryPort::load_pieces(const LaneAddresses& addresses, LaneMask lanes, Row& pieces) {
  Stretch stretch;
  Coherence::Loads loads = loads_;
  for_each_lane(lanes, [&](unsigned lane) {
    const uint64_t address = addresses[lane];
    if (!stretch.holds(address)) [[unlikely]]
      stretch = {wave_.gpu, address, sizeof(Piece)};
    pieces.values[lane] = stretch.read<Piece>(address);
    loads.check(stretch.page(), address, sizeof(Piece));
  });
}

template <class Piece>
[[gnu::flatten]] void MemoryPort::store_pieces(const LaneAddresses& addresses, LaneMask lanes, const Row& pieces) {
  const Coherence::Stores stores = stores_;
  Stretch stretch;
  for_each_lane(lanes, [&](unsigned lane) {
    const uint64_t address = addresses[lane];
    if (!stretch.holds(address)) [[unlikely]]
      stretch = {wave_.gpu, address, sizeof(Piece)};
    stretch.write(address, static_cast<Piece>(pieces.values[lane]), stores);
  });
}

template <class Value>
[[gnu::flatten]] void MemoryPort::update(const LaneAddresses& addresses, const Row* data) {
  constexpr unsigned kBytes = sizeof(Value), kDwords = kBytes / 4;
  const Atomic kind = step_.access.atomic;
  const Row* expected = takes_two_operands(kind) ? data + kDwords : data;
  // In memory, a float sum flushes its inputs whatever the mode.
  const FloatMode mode = kind == Atomic::FloatAdd ? FloatMode{.bits = 0xa0} : wave_.mode;
  const LaneMask undefined =
      data[0].undefined | data[kDwords - 1].undefined | expected[0].undefined | expected[kDwords - 1].undefined;
  const LaneMask suspect = undefined | wave_.helper_lanes;
  const uint64_t acquired_at = step_.loads.count > 0 ? wave_.gpu.coherence.tick() : wave_.group.last_acquire;
  const Coherence::Stores stores = stores_;
  Row* results = wave_.workspace.results.data();
  for (unsigned dword = 0; dword < kDwords; ++dword) results[dword].fill({}, lanes_);

  Stretch stretch;
  for_each_lane(lanes_, [&](unsigned lane) {
    const uint64_t address = addresses[lane];
    if (!stretch.holds(address) || (suspect >> lane & 1) || address % kBytes != 0) {
      if (address == kOutOfBounds) return;
      if (undefined >> lane & 1) report_undefined(lane);
      check_alignment(address, kBytes);
      stretch = {wave_.gpu, address, kBytes};
      check_writer(lane);
      wave_.group.last_acquire = acquired_at;
    }
    const Value old = stretch.read<Value>(address);
    const uint64_t updated = apply_atomic(kind, kDwords, old, read_rows(data, kDwords, lane).value,
                                          read_rows(expected, kDwords, lane).value, mode);
    stretch.write(address, static_cast<Value>(updated), stores);
    for (unsigned dword = 0; dword < kDwords; ++dword) results[dword].values[lane] = dword_of({old}, dword).value;
  });
}

void MemoryPort::load(const LaneAddresses& addresses, unsigned bytes, Row& pieces) {
  const auto [memory, scratch, rings] = route(addresses, bytes);
  pieces.fill({}, lanes_);
  if (scratch) wave_.scratch.gather(scratch_offsets(addresses, scratch), scratch, bytes, pieces);
  if (rings) load_rings(addresses, rings, bytes, pieces);
  if (bytes == 4) return load_pieces<uint32_t>(addresses, memory, pieces);
  bytes == 2 ? load_pieces<uint16_t>(addresses, memory, pieces) : load_pieces<uint8_t>(addresses, memory, pieces);
}

void MemoryPort::store(const LaneAddresses& addresses, unsigned bytes, const Row& pieces) {
  const auto [memory, scratch, rings] = route(addresses, bytes);
  if (scratch) wave_.scratch.scatter(scratch_offsets(addresses, scratch), scratch, bytes, pieces);
  if (rings) store_rings(addresses, rings, bytes, pieces);
  for_each_lane(memory & (pieces.undefined | wave_.helper_lanes), [&](unsigned lane) {
    if (pieces.undefined >> lane & 1) report_undefined(lane);
    check_writer(lane);
  });
  if (bytes == 4) return store_pieces<uint32_t>(addresses, memory, pieces);
  bytes == 2 ? store_pieces<uint16_t>(addresses, memory, pieces) : store_pieces<uint8_t>(addresses, memory, pieces);
}

void MemoryPort::atomic(const LaneAddresses& addresses, const Row* data, unsigned dwords) {
  dwords == 2 ? update<uint64_t>(addresses, data) : update<uint32_t>(addresses, data);
}

[[gnu::flatten]] void MemoryPort::load_rings(const LaneAddresses& addresses, LaneMask lanes, unsigned bytes,
                                             Row& pieces) {
  for_each_ring(wave_.gpu.rings, addresses, lanes, [&](const Ring& ring, LaneMask users) {
    const LaneValues offsets = locate(ring, addresses, users);
    if (!bypass_.l0 || !bypass_.l1)
      throw Fault(fmt::format("a cache may hold what an earlier group left in this ring: needs {}",
                              coherent_load_flags(wave_.gpu.hardware)));
    for_each_lane(ring.writer_is_running ? users : 0, [&](unsigned lane) {
      loads_.check(wave_.gpu.coherence.page(addresses[lane]), addresses[lane], bytes);
    });
    for_each_lane(users, [&](unsigned lane) { pieces.set(lane, ring.bytes.read(offsets[lane], bytes)); });
  });
}

[[gnu::flatten]] void MemoryPort::store_rings(const LaneAddresses& addresses, LaneMask lanes, unsigned bytes,
                                              const Row& pieces) {
  wave_.history.last_ring_store = wave_.waits.issued_stores();
  for_each_ring(wave_.gpu.rings, addresses, lanes, [&](Ring& ring, LaneMask users) {
    if (!ring.writer_is_running) throw Fault(fmt::format("only {} writes the {} ring", ring.writer, ring.name));
    ring.bytes.scatter(locate(ring, addresses, users), users, bytes, pieces);
    for_each_lane(users, [&](unsigned lane) {
      stores_.record(wave_.gpu.coherence.page(addresses[lane]), addresses[lane], bytes, true);
    });
  });
}

template <unsigned kBytes>
[[gnu::flatten]] void MemoryPort::read_texels(const LaneAddresses& addresses, LaneMask lanes, TexelRows& words) {
  const auto copy = [&](unsigned lane, const uint8_t* texel) {
    for (size_t offset = 0; offset < kBytes; offset += 4) {
      uint32_t word = 0;
      std::memcpy(&word, texel + offset, std::min(kBytes, 4u));
      words[offset / 4][lane] = word;
    }
  };
  // What a sampler reads is not judged, so all that counts is the mapping.
  if (step_.op->has(enc::kSampler)) {
    uint64_t first = 0, size = 0;
    const uint8_t* bytes = nullptr;
    return for_each_lane(lanes, [&](unsigned lane) {
      const uint64_t address = addresses[lane];
      if (address - first >= size) [[unlikely]] {
        const uint8_t* texel = wave_.gpu.memory.at(address, kBytes);
        const std::span<uint8_t> mapped = wave_.gpu.memory.mapping_near(address).bytes;
        bytes = mapped.data();
        first = address - (texel - bytes);
        size = mapped.size() - (kBytes - 1);
      }
      copy(lane, bytes + (address - first));
    });
  }
  Stretch stretch;
  Coherence::Loads loads = loads_;
  for_each_lane(lanes, [&](unsigned lane) {
    const uint64_t address = addresses[lane];
    if (!stretch.holds(address)) [[unlikely]]
      stretch = {wave_.gpu, address, kBytes};
    copy(lane, stretch.at(address));
    loads.check(stretch.page(), address, std::min(kBytes, 4u));
  });
}

template <unsigned kBytes>
[[gnu::flatten]] void MemoryPort::write_texels(const LaneAddresses& addresses, LaneMask lanes, const TexelRows& words) {
  for_each_lane(lanes & wave_.helper_lanes, fail_helper);
  const Coherence::Stores stores = stores_;
  Stretch stretch;
  for_each_lane(lanes, [&](unsigned lane) {
    const uint64_t address = addresses[lane];
    if (!stretch.holds(address)) [[unlikely]]
      stretch = {wave_.gpu, address, kBytes};
    const Texel texel = texel_of(words, lane);
    const bool changes_value = std::memcmp(stretch.at(address), texel.data(), kBytes) != 0;
    std::memcpy(stretch.at(address), texel.data(), kBytes);
    stores.record(stretch.page(), address, std::min(kBytes, 4u), changes_value);
    for (uint64_t rest = address + 4; kBytes > 4 && rest < address + kBytes; rest += 4)
      stores.record(wave_.gpu.coherence.page(rest), rest, 4, changes_value);
  });
}

void MemoryPort::read(const LaneAddresses& addresses, LaneMask lanes, unsigned bytes, TexelRows& words) {
  with_texel_size(bytes, [&](auto size) { read_texels<size>(addresses, lanes, words); });
}

void MemoryPort::write(const LaneAddresses& addresses, LaneMask lanes, unsigned bytes, const TexelRows& words) {
  with_texel_size(bytes, [&](auto size) { write_texels<size>(addresses, lanes, words); });
}

}  // namespace kiln::sim
