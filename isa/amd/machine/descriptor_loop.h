// An instruction takes its descriptors from SGPRs, and so has the same for all lanes. Where lanes name different ones,
// it runs in a loop, each trip of which serves the lanes that agree with the first that is still waiting.
//
// Up to the pass `descriptor-loops` that loop is a single instruction with mark::kEachDescriptor, so that it is
// scheduled, allocated and awaited as the one access that each lane makes. It differs from other accesses in this:
//
//  - Its descriptor operands come from `reserve` and hold nothing. The loop loads them.
//  - Further sources follow its own: any that it only keeps alive, and then those of DescriptorLoop.
//  - Its results lie apart from all its sources, which later trips still read, in a quad also from other lanes.
//  - It overwrites SCC, and writes EXEC on the way.
#pragma once

#include <array>
#include <cstdint>
#include <span>

#include "isa/amd/machine/program.h"

namespace kiln::amd {

/// Where the descriptor of one source is. For a source that is no such descriptor, all three are absent.
struct LaneDescriptor {
  Operand address;  // The low half, in a VGPR.
  Operand offset;   // A constant.
  Operand edits;    // A constant: see lower/descriptor_edits.h.
};

struct DescriptorLoop {
  static constexpr size_t kSourceCount = 10;

  std::array<LaneDescriptor, 2> descriptors;  // For sources 0 and 1.
  Operand window;                             // An SGPR pair with the high half of the addresses, and a low half of 0.
  Operand masks;                              // Four reserved SGPRs, for two lane masks.
  Operand chosen;                             // A reserved SGPR, for the address that a trip serves.
  Operand own_count;                          // A constant: how many sources the access itself has.

  static DescriptorLoop of(const Program& program, const Instr& instr) {
    const std::span<const Operand> at = program.sources(instr).last(kSourceCount);
    return {{{{at[0], at[1], at[2]}, {at[3], at[4], at[5]}}}, at[6], at[7], at[8], at[9]};
  }
  [[nodiscard]] std::array<Operand, kSourceCount> sources() const {
    const auto& [a, b] = descriptors;
    return {a.address, a.offset, a.edits, b.address, b.offset, b.edits, window, masks, chosen, own_count};
  }
};

/// The instruction without the sources of its loop, if it has one.
inline Instr without_loop(const Program& program, Instr instr) {
  if (!instr.has(mark::kEachDescriptor)) return instr;
  instr.source_count = program.sources(instr).back().id;
  instr.marks &= ~mark::kEachDescriptor;
  return instr;
}

}  // namespace kiln::amd
