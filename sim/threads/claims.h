// Keeps the workgroups of a dispatch apart while helpers run them. A dword of memory may be read by any number of
// groups, or belong to one, or take atomics of one commutative kind from any number. A group claims a dword before it
// touches it, so no two threads ever race for its bytes.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <mutex>
#include <unordered_map>

#include "sim/memory.h"
#include "sim/threads/guard.h"

namespace kiln::sim {

// What all helpers share.
class Claims {
 public:
  // As many as a claim can tell apart.
  static constexpr uint64_t kMostGroups = uint64_t{1} << 30;

  struct Page {
    static constexpr unsigned kDwords = Memory::kPageBytes / 4;

    std::array<std::atomic<uint32_t>, kDwords> claims{};
    std::array<uint32_t, kDwords> originals{};  // Of the dwords that were written.
  };

  Page& page(uint64_t number);
  // Undoes all writes, once the helpers have stopped.
  void roll_back(const Memory& memory) const;

 private:
  std::mutex mutex_;
  std::unordered_map<uint64_t, Page> pages_;
};

// One helper's way to them.
class Claimant final : public AccessGuard {
 public:
  Claimant(Claims& claims, const Memory& memory) : claims_(claims) { memory_.borrow_mappings(memory); }

  void begin_group(uint64_t number);
  // Carries out the atomics that it has put off, once all helpers have got through.
  void apply_deferred() const;

  void read(Addresses addresses, LaneMask lanes, unsigned bytes) override;
  void write(Addresses addresses, LaneMask lanes, unsigned bytes) override;
  LaneMask defer(Addresses addresses, LaneMask lanes, Atomic atomic, const LaneValues& operands) override;

 private:
  struct RecentPage {
    uint64_t number = ~uint64_t{0};
    Claims::Page* page = nullptr;
  };
  struct Deferred {
    Atomic atomic;
    uint32_t operand;  // All that were given, combined.
  };

  // A dword is named by its address divided by 4.
  Claims::Page& page_of(uint64_t dword);
  std::atomic<uint32_t>& claim_of(uint64_t dword) { return page_of(dword).claims[dword % Claims::Page::kDwords]; }
  void claim_to_read(uint64_t dword);
  void claim_to_write(uint64_t dword);

  Claims& claims_;
  Memory memory_;
  uint32_t as_reader_ = 0, as_writer_ = 0;  // The claims of the running group.
  std::array<RecentPage, 1021> recent_;
  std::unordered_map<uint8_t*, Deferred> deferred_;
};

}  // namespace kiln::sim
