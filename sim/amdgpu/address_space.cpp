#include "sim/amdgpu/address_space.h"

#include <vector>

namespace kiln::sim::amdgpu {

void AddressSpace::map(uint64_t address, std::span<uint8_t> bytes, uint32_t buffer) {
  unmap(address, bytes.size());
  insert(address & kAddressMask, {bytes, buffer});
}

void AddressSpace::unmap(uint64_t address, uint64_t size) {
  const uint64_t begin = address & kAddressMask, end = begin + size;
  images_.forget(begin, end);
  // From the last mapping that starts in or before the range, downwards.
  for (auto above = mappings_.lower_bound(end); above != mappings_.begin(); above = mappings_.lower_bound(end)) {
    const auto [start, mapping] = *std::prev(above);
    const uint64_t stop = start + mapping.bytes.size();
    if (stop <= begin) break;
    mappings_.erase(start);
    memory_.release(start);
    if (start < begin) insert(start, {mapping.bytes.first(begin - start), mapping.buffer});
    if (stop > end) insert(end, {mapping.bytes.last(stop - end), mapping.buffer});
  }
}

void AddressSpace::unmap_buffer(uint32_t buffer) {
  std::vector<std::pair<uint64_t, uint64_t>> ranges;
  for (const auto& [address, mapping] : mappings_)
    if (mapping.buffer == buffer) ranges.emplace_back(address, mapping.bytes.size());
  for (const auto& [address, size] : ranges) unmap(address, size);
}

void AddressSpace::insert(uint64_t address, const Mapping& mapping) {
  mappings_[address] = mapping;
  memory_.map_at(address, mapping.bytes);
}

}  // namespace kiln::sim::amdgpu
