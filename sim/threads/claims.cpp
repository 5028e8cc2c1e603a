#include "sim/threads/claims.h"

#include <algorithm>
#include <cstring>

#include "sim/execute/access.h"
#include "sim/fault.h"

namespace kiln::sim {
namespace {

// A claim is one of these, or kFirstAtomic plus an Atomic, or from kFirstGroup on two for each group: it has read the
// dword, and it has written it.
constexpr uint32_t kUnclaimed = 0, kReadByMany = 1, kFirstAtomic = 2, kFirstGroup = 1024;

// No bytes pass from one thread to another through a claim, so it needs to order nothing else.
constexpr auto kRelaxed = std::memory_order_relaxed;

constexpr Atomic kCommutativeAtomics[] = {Atomic::Add,       Atomic::MinSigned,   Atomic::MinUnsigned,
                                          Atomic::MaxSigned, Atomic::MaxUnsigned, Atomic::And,
                                          Atomic::Or,        Atomic::Xor};

bool is_of_one_reader(uint32_t claim) { return claim >= kFirstGroup && claim % 2 == 0; }
bool is_of_writer(uint32_t claim) { return claim >= kFirstGroup && claim % 2 == 1; }

[[noreturn]] void fail_claim() { throw Fault("workgroups share a dword that one of them writes"); }

void for_each_dword(AccessGuard::Addresses addresses, LaneMask lanes, unsigned bytes, auto visit) {
  for_each_lane(lanes, [&](unsigned lane) {
    const uint64_t address = addresses[lane] & kAddressMask;
    for (uint64_t dword = address / 4; 4 * dword < address + bytes; ++dword) visit(dword);
  });
}

uint32_t combine(Atomic atomic, uint32_t old, uint32_t operand) {
  return static_cast<uint32_t>(apply_atomic(atomic, 1, old, operand, 0, {}));
}

}  // namespace

Claims::Page& Claims::page(uint64_t number) {
  const std::scoped_lock lock(mutex_);
  return pages_[number];
}

void Claims::roll_back(const Memory& memory) const {
  for (const auto& [number, page] : pages_) {
    for (uint64_t i = 0; i < Page::kDwords; ++i) {
      if (is_of_writer(page.claims[i].load(kRelaxed)))
        std::memcpy(memory.at(number * Memory::kPageBytes + 4 * i, 4), &page.originals[i], 4);
    }
  }
}

void Claimant::begin_group(uint64_t number) {
  as_reader_ = kFirstGroup + 2 * static_cast<uint32_t>(number);
  as_writer_ = as_reader_ + 1;
}

Claims::Page& Claimant::page_of(uint64_t dword) {
  const uint64_t number = dword / Claims::Page::kDwords;
  RecentPage& recent = recent_[number % recent_.size()];
  if (recent.number != number) recent = {number, &claims_.page(number)};
  return *recent.page;
}

void Claimant::claim_to_read(uint64_t dword) {
  std::atomic<uint32_t>& claim = claim_of(dword);
  for (uint32_t held = claim.load(kRelaxed); held != kReadByMany && held != as_reader_ && held != as_writer_;) {
    if (held != kUnclaimed && !is_of_one_reader(held)) fail_claim();
    if (claim.compare_exchange_weak(held, held == kUnclaimed ? as_reader_ : kReadByMany, kRelaxed)) return;
  }
}

void Claimant::claim_to_write(uint64_t dword) {
  std::atomic<uint32_t>& claim = claim_of(dword);
  uint32_t held = claim.load(kRelaxed);
  if (held == as_writer_) return;
  // This throws for an unmapped dword before there is a claim that could not be rolled back.
  const uint8_t* const bytes = memory_.at(4 * dword, 4);
  if ((held != kUnclaimed && held != as_reader_) || !claim.compare_exchange_strong(held, as_writer_, kRelaxed))
    fail_claim();
  std::memcpy(&page_of(dword).originals[dword % Claims::Page::kDwords], bytes, 4);
}

[[gnu::flatten]] void Claimant::read(Addresses addresses, LaneMask lanes, unsigned bytes) {
  for_each_dword(addresses, lanes, bytes, [this](uint64_t dword) { claim_to_read(dword); });
}

void Claimant::write(Addresses addresses, LaneMask lanes, unsigned bytes) {
  for_each_dword(addresses, lanes, bytes, [this](uint64_t dword) { claim_to_write(dword); });
}

// A dword that is claimed in any other way is left to `write`, which allows it if it is the group's own.
LaneMask Claimant::defer(Addresses addresses, LaneMask lanes, Atomic atomic, const LaneValues& operands) {
  if (std::ranges::count(kCommutativeAtomics, atomic) == 0) return 0;
  const uint32_t wanted = kFirstAtomic + static_cast<uint32_t>(atomic);
  LaneMask taken = 0;
  for_each_lane(lanes, [&](unsigned lane) {
    std::atomic<uint32_t>& claim = claim_of((addresses[lane] & kAddressMask) / 4);
    uint32_t held = claim.load(kRelaxed);
    if (held == kUnclaimed && claim.compare_exchange_strong(held, wanted, kRelaxed)) held = wanted;
    if (held != wanted) return;
    const auto [entry, is_new] =
        deferred_.try_emplace(memory_.at(addresses[lane], 4), Deferred{atomic, operands[lane]});
    if (!is_new) entry->second.operand = combine(atomic, entry->second.operand, operands[lane]);
    taken |= lane_bit(lane);
  });
  return taken;
}

void Claimant::apply_deferred() const {
  for (const auto& [bytes, deferred] : deferred_) {
    uint32_t value;
    std::memcpy(&value, bytes, sizeof value);
    value = combine(deferred.atomic, value, deferred.operand);
    std::memcpy(bytes, &value, sizeof value);
  }
}

}  // namespace kiln::sim
