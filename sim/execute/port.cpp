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

void check_alignment(uint64_t address, unsigned bytes) {
  if (address & (bytes - 1)) fail_alignment(address, bytes);
}
// The reader is another stage, which may run anywhere. The tessellator does not even look into the L2.
void check_store_scope(const Rings& rings, const Ring& ring, enc::Scope scope) {
  const bool is_for_tessellator = &ring == &rings.factors;
  if (scope < (is_for_tessellator ? enc::Scope::System : enc::Scope::Device))
    throw Fault(
        fmt::format("a store to the {} ring needs {}", ring.name, is_for_tessellator ? "SCOPE_SYS" : "SCOPE_DEV"));
}

bool is_scratch(uint64_t address) { return (address & kAddressMask) - kScratchRing < kScratchRingBytes; }

bool is_ordinary(uint64_t address, unsigned bytes) {
  return (address & (bytes - 1)) == 0 && address != kOutOfBounds && !is_scratch(address) && !Rings::contain(address);
}

// The addresses around one lane's at which an access of the same size lies in the same mapping, and starts in the same
// aligned block. The next lanes mostly stay within it, and then need no look-up.
class Stretch {
 public:
  // Throws a Fault if this access is not mapped.
  Stretch(const Memory& memory, uint64_t address, unsigned bytes, uint64_t block) {
    uint8_t* const place = memory.at(address, bytes);
    const Allocation& mapping = memory.mapping_near(address);
    const uint64_t in_block = address % block, in_mapping = (address & kAddressMask) - mapping.address;
    const uint64_t before = std::min(in_block, in_mapping);
    first_ = address - before;
    size_ = before + std::min(block - in_block, mapping.bytes.size() - in_mapping - (bytes - 1));
    bytes_ = place - before;
  }

  // Visits lanes, from the lowest on, for as long as they are within it. Returns those that are left.
  LaneMask visit_lanes(const LaneAddresses& addresses, LaneMask lanes, auto visit) const {
    for (; lanes != 0; lanes &= lanes - 1) {
      const size_t lane = std::countr_zero(lanes);
      const uint64_t address = addresses[lane];
      if (address - first_ >= size_) break;
      visit(lane, address, bytes_ + (address - first_));
    }
    return lanes;
  }

 private:
  uint64_t first_, size_;
  uint8_t* bytes_;
};

// Asks the host for the bytes and marks that a wave is about to write, so that its cache misses overlap.
void prefetch(const Memory& memory, Coherence& coherence, const LaneAddresses& addresses, LaneMask lanes) {
  constexpr LaneMask kSomeLanes = 0x8080808080808080;
  for_each_lane(lanes & kSomeLanes, [&](unsigned lane) {
    __builtin_prefetch(memory.find(addresses[lane], 1), 1);
    __builtin_prefetch(coherence.page(addresses[lane]).marks_at(addresses[lane], 1).data(), 1);
  });
}

template <unsigned kBytes>
uint32_t read_piece(const uint8_t* bytes) {
  uint32_t piece = 0;
  std::memcpy(&piece, bytes, std::min(kBytes, 4u));
  return piece;
}

// Returns whether the bytes were different.
template <unsigned kBytes>
bool replace(uint8_t* bytes, const void* with) {
  const bool differs = std::memcmp(bytes, with, kBytes) != 0;
  std::memcpy(bytes, with, kBytes);
  return differs;
}

// Calls the function with the size of a piece or a texel as a constant.
template <unsigned... kSizes>
void with_size(unsigned bytes, auto function) {
  ((bytes == kSizes ? function(std::integral_constant<unsigned, kSizes>()) : void()), ...);
}

Halves halves_loaded(const Access& access) {
  if (!access.d16 || access.channels > 1) return Halves::Both;
  return access.high_half ? Halves::High : Halves::Low;
}

// The guide lets a nearer cache carry out an atomic of a narrower scope, and LLVM names the scope. Mesa 26 does not.
void check_atomic_scope(const Gpu& gpu, const Step& step) {
  if (gpu.hardware.has(Trait::CacheScopes) && gpu.options.unconfirmed_errata &&
      step.instruction.memory.scope < enc::Scope::Device)
    throw Fault("other workgroups may not see this atomic: needs scope:SCOPE_DEV");
}

// Issues an instruction, and gives the Writer::sequence of its stores.
uint32_t issue(Wave& wave, const Step& step, Event event) {
  if (step.op->has(enc::kStore | enc::kAtomic)) require_defined(wave.read_mask(enc::kExec), "which lanes write memory");
  if (step.op->has(enc::kAtomic)) {
    check_atomic_scope(wave.gpu, step);
    wave.gpu.coherence.signal(wave);
  }
  wave.waits.issue(event, step.loads, wave.exec(), halves_loaded(step.access));
  if (step.access.atomic >= Atomic::FloatCompareSwap)
    wave.history.denorm_mode_allowed_at = wave.executed + 1 + kWaitStatesAfterFloatAtomic;
  // Programs read the counters that others update atomically without any ordering, so those are not judged.
  return step.op->has(enc::kAtomic) ? 0 : wave.waits.issued_stores();
}

}  // namespace

MemoryPort::MemoryPort(Wave& wave, const Step& step, Event load_event, Event store_event)
    : wave_(wave),
      step_(step),
      lanes_(wave.exec()),
      bypass_(wave.gpu.hardware, step.instruction.memory),
      sequence_(issue(wave, step, step.loads.count > 0 ? load_event : store_event)),
      coherence_(wave.gpu.coherence),
      guard_(wave.gpu.guard) {}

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
    return int{is_scratch(addresses[lane])} & ((addresses[lane] & (bytes - 1)) == 0);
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

void MemoryPort::check_writers(LaneMask lanes, LaneMask undefined) const {
  for_each_lane(lanes & (undefined | wave_.helper_lanes), [&](unsigned lane) {
    if (undefined >> lane & 1) wave_.gpu.report_undefined_output(fmt::format("memory from lane {}", lane));
    if (wave_.helper_lanes >> lane & 1)
      throw Fault(fmt::format("helper lane {} writes memory: needs exact mode", lane));
  });
}

void MemoryPort::judge_load(uint64_t address, unsigned bytes) {
  Coherence::Page& page = coherence_.page(address);
  page.note_load(address);
  if (page.marks.empty()) return;
  for (const Coherence::Mark mark : page.marks_at(address, bytes)) coherence_.check_visible(wave_, mark, bypass_);
}

template <unsigned kBytes>
[[gnu::flatten, gnu::noinline]] void MemoryPort::read_lanes(const LaneAddresses& addresses, LaneMask lanes,
                                                            auto visit) {
  if (guard_) guard_->read(addresses, lanes, kBytes);
  // What a sampler reads is not judged.
  const bool is_cached = !step_.op->has(enc::kSampler), is_judged = is_cached && coherence_.may_fault(wave_, bypass_);
  // Neighbours mostly have the same mark.
  Coherence::Mark visible = 0;
  const auto judge = [&](Coherence::Mark mark) {
    if (mark != visible) coherence_.check_visible(wave_, visible = mark, bypass_);
  };
  while (lanes != 0) {
    const uint64_t first = addresses[std::countr_zero(lanes)];
    const Stretch stretch(wave_.gpu.memory, first, kBytes, is_cached ? Coherence::kPageBytes : kAddressMask + 1);
    if (!is_cached) {
      lanes = stretch.visit_lanes(addresses, lanes,
                                  [=](size_t lane, uint64_t, const uint8_t* bytes) { visit(lane, bytes); });
      continue;
    }
    Coherence::Page* const page = &coherence_.page(first);
    const LaneMask left =
        stretch.visit_lanes(addresses, lanes, [=](size_t lane, uint64_t address, const uint8_t* bytes) {
          page->note_load(address);
          visit(lane, bytes);
        });
    const LaneMask judged = is_judged && !page->marks.empty() ? lanes & ~left : 0;
    if (page->is_by_dword()) {
      const Coherence::Mark* const marks = page->marks.data();
      for_each_lane(judged, [&](unsigned lane) { judge(marks[addresses[lane] % Coherence::kPageBytes / 4]); });
    } else {
      for_each_lane(judged, [&](unsigned lane) {
        for (const Coherence::Mark mark : page->marks_at(addresses[lane], std::min(kBytes, 4u))) judge(mark);
      });
    }
    lanes = left;
  }
}

template <unsigned kBytes>
[[gnu::flatten, gnu::noinline]] void MemoryPort::write_lanes(const LaneAddresses& addresses, LaneMask lanes,
                                                             auto visit) {
  if (lanes == 0) return;
  if (guard_) guard_->write(addresses, lanes, kBytes);
  prefetch(wave_.gpu.memory, coherence_, addresses, lanes);
  const Coherence::Mark store = coherence_.begin_store(wave_, sequence_);
  while (lanes != 0) {
    const uint64_t first = addresses[std::countr_zero(lanes)];
    const Stretch stretch(wave_.gpu.memory, first, kBytes, Coherence::kPageBytes);
    Coherence::Page* const page = &coherence_.page(first);
    if (page->marks.empty()) coherence_.make_room(*page, 4);
    if (kBytes >= 4 && page->is_by_dword()) {
      Coherence::Mark* const marks = page->marks.data();
      lanes = stretch.visit_lanes(addresses, lanes, [=, this](size_t lane, uint64_t address, uint8_t* bytes) {
        const bool changes_value = visit(lane, bytes);
#pragma GCC unroll 4
        for (unsigned offset = 0; offset < kBytes; offset += 4) {
          const uint64_t place = address % Coherence::kPageBytes + offset;
          if (place < Coherence::kPageBytes) [[likely]]
            marks[place / 4] = page->overwritten(marks[place / 4], store, place, changes_value);
          else
            coherence_.vector_store(address + offset, 4, store, changes_value);
        }
      });
      continue;
    }
    lanes = stretch.visit_lanes(addresses, lanes, [&](size_t lane, uint64_t address, uint8_t* bytes) {
      const bool changes_value = visit(lane, bytes);
      for (unsigned offset = 0; offset < kBytes; offset += 4)
        coherence_.vector_store(address + offset, std::min(kBytes, 4u), store, changes_value);
    });
  }
}

void MemoryPort::load(const LaneAddresses& addresses, unsigned bytes, Row& pieces) {
  const Routes routes = route(addresses, bytes);
  pieces.fill({}, lanes_);
  if (routes.scratch) wave_.scratch.gather(scratch_offsets(addresses, routes.scratch), routes.scratch, bytes, pieces);
  if (routes.rings) load_rings(addresses, routes.rings, bytes, pieces);
  with_size<1, 2, 4>(bytes, [&]<class Size>(Size) {
    read_lanes<Size::value>(addresses, routes.memory,
                            [values = pieces.values.data()](size_t lane, const uint8_t* piece) {
                              values[lane] = read_piece<Size::value>(piece);
                            });
  });
}

void MemoryPort::store(const LaneAddresses& addresses, unsigned bytes, const Row& pieces) {
  const Routes routes = route(addresses, bytes);
  if (routes.scratch) wave_.scratch.scatter(scratch_offsets(addresses, routes.scratch), routes.scratch, bytes, pieces);
  if (routes.rings) store_rings(addresses, routes.rings, bytes, pieces);
  check_writers(routes.memory, pieces.undefined);
  with_size<1, 2, 4>(bytes, [&]<class Size>(Size) {
    write_lanes<Size::value>(addresses, routes.memory, [values = pieces.values.data()](size_t lane, uint8_t* piece) {
      return replace<Size::value>(piece, &values[lane]);
    });
  });
}

bool MemoryPort::load_common(uint64_t address, unsigned bytes, Row& pieces) {
  if (!is_ordinary(address, bytes)) return false;
  if (guard_) guard_->read_one(address, bytes);
  const uint8_t* piece = wave_.gpu.memory.at(address, bytes);
  with_size<1, 2, 4>(bytes, [&]<class Size>(Size) { pieces.fill({read_piece<Size::value>(piece)}, lanes_); });
  judge_load(address, bytes);
  return true;
}

// The last lane wins, but any of them may change the value for a moment.
bool MemoryPort::store_common(uint64_t address, unsigned bytes, const Row& pieces) {
  if (!is_ordinary(address, bytes)) return false;
  check_writers(lanes_, pieces.undefined);
  if (guard_) guard_->write({&address, 1}, 1, bytes);
  uint8_t* piece = wave_.gpu.memory.at(address, bytes);
  const uint32_t last = pieces.values[std::bit_width(lanes_) - 1];
  bool changes_value = lanes_where(lanes_, [&](size_t lane) { return pieces.values[lane] != last; }) != 0;
  with_size<1, 2, 4>(bytes, [&]<class Size>(Size) { changes_value |= replace<Size::value>(piece, &last); });
  coherence_.vector_store(address, bytes, coherence_.begin_store(wave_, sequence_), changes_value);
  return true;
}

template <class Value>
void MemoryPort::update(const LaneAddresses& addresses, LaneMask lanes, const Row* data) {
  constexpr unsigned kDwords = sizeof(Value) / 4;
  Row* const results = wave_.workspace.results.data();
  const auto operand = [](const Row* rows, size_t lane) {
    return static_cast<Value>(rows[0].values[lane] | uint64_t{rows[kDwords - 1].values[lane]} << 32);
  };
  const auto apply = [&](auto function) {
    write_lanes<sizeof(Value)>(addresses, lanes, [=](size_t lane, uint8_t* bytes) {
      Value old;
      std::memcpy(&old, bytes, sizeof old);
      const auto updated = static_cast<Value>(function(old, operand(data, lane), lane));
      std::memcpy(bytes, &updated, sizeof updated);
      for (unsigned dword = 0; dword < kDwords; ++dword) results[dword].values[lane] = dword_of({old}, dword).value;
      return updated != old;
    });
  };
  const Atomic kind = step_.access.atomic;
  if (kind == Atomic::Swap) return apply([](Value, Value given, size_t) { return given; });
  if (kind == Atomic::Add) return apply([](Value old, Value given, size_t) { return old + given; });
  // In memory, a float sum flushes its inputs whatever the mode, unless the chip flushes nothing there.
  FloatMode mode = kind == Atomic::FloatAdd ? FloatMode{FloatMode::kKeepsOutputDenormals} : wave_.mode;
  if (wave_.gpu.hardware.has(Trait::DenormalsInAtomics)) mode = {FloatMode::kKeepsAllDenormals};
  const Row* expected = takes_two_operands(kind) ? data + kDwords : data;
  apply([=](Value old, Value given, size_t lane) {
    return apply_atomic(kind, kDwords, old, given, operand(expected, lane), mode);
  });
}

void MemoryPort::atomic(const LaneAddresses& addresses, const Row* data, unsigned dwords) {
  const Routes routes = route(addresses, 4 * dwords);
  LaneMask lanes = routes.memory | routes.scratch | routes.rings;
  LaneMask undefined = 0;
  for (unsigned i = 0; i < dwords * (takes_two_operands(step_.access.atomic) ? 2 : 1); ++i)
    undefined |= data[i].undefined;
  check_writers(lanes, undefined);
  for (unsigned dword = 0; dword < dwords; ++dword) wave_.workspace.results[dword].fill({}, lanes_);
  if (lanes != 0 && step_.loads.count > 0) wave_.group.last_acquire = coherence_.tick();
  if (guard_ && dwords == 1 && step_.loads.count == 0)
    lanes &= ~guard_->defer(addresses, lanes, step_.access.atomic, data->values);
  dwords == 2 ? update<uint64_t>(addresses, lanes, data) : update<uint32_t>(addresses, lanes, data);
}

void MemoryPort::load_rings(const LaneAddresses& addresses, LaneMask lanes, unsigned bytes, Row& pieces) {
  for_each_ring(wave_.gpu.rings, addresses, lanes, [&](const Ring& ring, LaneMask users) {
    const LaneValues offsets = locate(ring, addresses, users);
    if (!bypass_.l0 || !bypass_.l1)
      throw Fault(fmt::format("a cache may hold what an earlier group left in this ring: needs {}",
                              coherent_load_flags(wave_.gpu.hardware)));
    for_each_lane(ring.writer_is_running ? users : 0, [&](unsigned lane) { judge_load(addresses[lane], bytes); });
    for_each_lane(users, [&](unsigned lane) { pieces.set(lane, ring.bytes.read(offsets[lane], bytes)); });
  });
}

[[gnu::flatten]] void MemoryPort::store_rings(const LaneAddresses& addresses, LaneMask lanes, unsigned bytes,
                                              const Row& pieces) {
  wave_.history.last_ring_store = sequence_;
  const Coherence::Mark store = coherence_.begin_store(wave_, sequence_);
  for_each_ring(wave_.gpu.rings, addresses, lanes, [&](Ring& ring, LaneMask users) {
    if (!ring.writer_is_running) throw Fault(fmt::format("only {} writes the {} ring", ring.writer, ring.name));
    if (wave_.gpu.hardware.has(Trait::CacheScopes))
      check_store_scope(wave_.gpu.rings, ring, step_.instruction.memory.scope);
    ring.bytes.scatter(locate(ring, addresses, users), users, bytes, pieces);
    for_each_lane(users, [&](unsigned lane) { coherence_.vector_store(addresses[lane], bytes, store, true); });
  });
}

void MemoryPort::read(const LaneAddresses& addresses, LaneMask lanes, unsigned bytes, TexelRows& words) {
  with_size<1, 2, 4, 8, 12, 16>(bytes, [&]<class Size>(Size) {
    read_lanes<Size::value>(addresses, lanes, [rows = words.data()](size_t lane, const uint8_t* texel) {
#pragma GCC unroll 4
      for (size_t offset = 0; offset < Size::value; offset += 4)
        rows[offset / 4][lane] = read_piece<Size::value>(texel + offset);
    });
  });
}

const uint8_t* MemoryPort::read_common(uint64_t address, unsigned bytes) {
  if (guard_) guard_->read_one(address, bytes);
  const uint8_t* element = wave_.gpu.memory.at(address, bytes);
  judge_load(address, std::min(bytes, 4u));
  return element;
}

void MemoryPort::write(const LaneAddresses& addresses, LaneMask lanes, unsigned bytes, const TexelRows& words) {
  check_writers(lanes, 0);
  with_size<1, 2, 4, 8, 12, 16>(bytes, [&]<class Size>(Size) {
    write_lanes<Size::value>(addresses, lanes, [&words](size_t lane, uint8_t* texel) {
      return replace<Size::value>(texel, texel_of(words, lane).data());
    });
  });
}

}  // namespace kiln::sim
