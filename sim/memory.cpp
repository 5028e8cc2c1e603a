// Mapping and finding GPU addresses.
#include "sim/memory.h"

#include <fmt/format.h>

#include <algorithm>
#include <new>

#include "sim/fault.h"

namespace kiln::sim {
namespace {

struct Range {
  uint64_t begin;
  uint64_t end;
};

// By Window. General starts just below a multiple of 4 GiB, so that addresses need both of their halves.
constexpr uint64_t kShortPointerBase = (uint64_t{kPointerHigh} << 32) & kAddressMask;
constexpr Range kWindows[] = {{0x12'ffff'0000, 0xff'0000'0000},
                              {kShortPointerBase + 0x10000, kShortPointerBase + 0xffff'0000}};

// The first page after a mapping and its guard page.
uint64_t after(uint64_t address, uint64_t size) {
  return (address + size + 2 * Memory::kPageBytes - 1) / Memory::kPageBytes * Memory::kPageBytes;
}

}  // namespace

Allocation Memory::allocate(uint64_t size, Window window) {
  std::unique_ptr<uint8_t, Free> owned(static_cast<uint8_t*>(std::calloc(std::max<uint64_t>(size, 1), 1)));
  if (!owned) throw std::bad_alloc();
  const std::span<uint8_t> bytes(owned.get(), size);
  const uint64_t address = map(bytes, window);
  mappings_[address].owned = std::move(owned);
  return {address, bytes};
}

uint64_t Memory::map(std::span<uint8_t> bytes, Window window) {
  const Range range = kWindows[static_cast<size_t>(window)];
  uint64_t& next = next_[static_cast<size_t>(window)];
  uint64_t address = find_gap(std::max(next, range.begin), range.end, bytes.size());
  if (address == 0) address = find_gap(range.begin, range.end, bytes.size());
  if (address == 0) throw std::bad_alloc();
  next = after(address, bytes.size());
  mappings_[address].bytes = bytes;
  return address;
}

void Memory::release(uint64_t address) {
  mappings_.erase(address & kAddressMask);
  recent_ = {};
}

bool Memory::owns_all_bytes() const {
  return std::ranges::all_of(mappings_, [](const auto& entry) { return entry.second.owned != nullptr; });
}

uint64_t Memory::find_gap(uint64_t from, uint64_t end, uint64_t size) const {
  auto mapping = mappings_.lower_bound(from);
  if (mapping != mappings_.begin()) --mapping;
  for (; mapping != mappings_.end() && mapping->first < after(from, size); ++mapping) {
    from = std::max(from, after(mapping->first, mapping->second.bytes.size()));
  }
  return after(from, size) <= end ? from : 0;
}

[[gnu::noinline]] Allocation Memory::search(uint64_t address) const {
  if (lender_) return lender_->search(address);
  auto mapping = mappings_.upper_bound(address);
  if (mapping == mappings_.begin()) return {};
  --mapping;
  return {mapping->first, mapping->second.bytes};
}

uint8_t* Memory::page_fault(uint64_t address, uint64_t size) {
  throw Fault(fmt::format("{} bytes at {:#x} are not mapped", size, address & kAddressMask));
}

}  // namespace kiln::sim
