// The GPU's address space: 48 bits, of which only allocations are mapped. Bits 63:48 of an address are ignored.
#pragma once

#include <array>
#include <cstdint>
#include <cstdlib>
#include <map>
#include <memory>
#include <span>

namespace kiln::sim {

inline constexpr uint64_t kAddressMask = (uint64_t{1} << 48) - 1;

// The high half that shaders give to their 32-bit pointers.
inline constexpr uint32_t kPointerHigh = 0xffff8000;

// The scratch ring, which the simulator keeps itself so that it can track undefined values. A driver hands this
// address to shaders, and sets WAVESIZE in *_TMPRING_SIZE.
inline constexpr uint64_t kScratchRing = 0xc000'0000'0000;
inline constexpr uint64_t kScratchRingBytes = uint64_t{1} << 32;

// ShortPointers is the 4 GiB whose high half is kPointerHigh.
enum class Window : uint8_t { General, ShortPointers };

struct Allocation {
  uint64_t address = 0;
  std::span<uint8_t> bytes;
};

// Not safe for threads, even to look up: each needs its own, and can borrow another's mappings.
class Memory {
 public:
  static constexpr uint64_t kPageBytes = 4096;

  // Zero-filled, aligned to 4 KiB, with unmapped addresses on both sides. Throws std::bad_alloc.
  Allocation allocate(uint64_t size, Window window = Window::General);
  // Gives an address to bytes that the caller owns.
  uint64_t map(std::span<uint8_t> bytes, Window window = Window::General);
  // The same, at an address that the caller has chosen and where nothing is mapped.
  void map_at(uint64_t address, std::span<uint8_t> bytes) { mappings_[address & kAddressMask].bytes = bytes; }
  // Undoes any of these.
  void release(uint64_t address);
  // From now on, look-ups find the other's mappings, which must stay as they are.
  void borrow_mappings(const Memory& lender) { lender_ = &lender; }
  // If so, no byte has two addresses.
  bool owns_all_bytes() const;

  // The mapping that holds an address, if any does; else perhaps another, or an empty one.
  const Allocation& mapping_near(uint64_t address) const {
    address &= kAddressMask;
    Allocation& recent = recent_[address / kPageBytes % recent_.size()];
    if (address - recent.address >= recent.bytes.size()) recent = search(address);
    return recent;
  }
  // Null unless the whole range lies in one mapping.
  uint8_t* find(uint64_t address, uint64_t size) const {
    const auto& [start, bytes] = mapping_near(address);
    const uint64_t offset = (address & kAddressMask) - start;
    return offset <= bytes.size() && size <= bytes.size() - offset ? bytes.data() + offset : nullptr;
  }
  // The same, but throws a Fault.
  uint8_t* at(uint64_t address, uint64_t size) const {
    uint8_t* bytes = find(address, size);
    return bytes ? bytes : page_fault(address, size);
  }

 private:
  struct Free {
    void operator()(uint8_t* bytes) const { std::free(bytes); }
  };
  struct Mapping {
    std::span<uint8_t> bytes;
    std::unique_ptr<uint8_t, Free> owned;
  };

  uint64_t find_gap(uint64_t from, uint64_t end, uint64_t size) const;
  Allocation search(uint64_t address) const;
  [[noreturn]] static uint8_t* page_fault(uint64_t address, uint64_t size);

  std::map<uint64_t, Mapping> mappings_;
  const Memory* lender_ = nullptr;
  uint64_t next_[2] = {};                       // By window. Addresses are reused late, so that a stale pointer faults.
  mutable std::array<Allocation, 251> recent_;  // By page. A prime, as mappings lie at even distances.
};

}  // namespace kiln::sim
