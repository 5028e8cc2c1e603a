// The contract between the spiller and the allocator. Allocation succeeds if, at each instruction, what is live before
// it and its footprint's extra registers are together no more than `fillable_registers`. repack.h shows how.
#pragma once

#include <algorithm>
#include <span>

#include "isa/amd/machine/limits.h"

namespace kiln::amd {

/// All that the allocator may hand out: the limit, less the spare register and the reserved VGPRs.
inline int32_t usable_registers(const Program& program, const Limits& limits, Bank bank) {
  return limits.most[bank] - 1 - (bank == Bank::Vector ? static_cast<int32_t>(program.reserved_vgprs()) : 0);
}

/// The alignment of SGPRs can leave one that nothing fits into.
inline int32_t fillable_registers(const Program& program, const Limits& limits, Bank bank) {
  return usable_registers(program, limits, bank) - (bank == Bank::Scalar ? 1 : 0);
}

[[noreturn]] void refuse_limit(Bank bank);

/// Whether the instruction may read its sources again when its results in the bank are partly written.
inline bool writes_early(const Program& program, const Instr& instr, Bank bank) {
  const enc::Unit unit = instr.info().unit;
  // A wave64 compares in two halves, and writes the first half of the mask before it reads the second time.
  if (unit == enc::Unit::Valu) return bank == Bank::Scalar && program.wave_size == 64;
  if (instr.has(mark::kEachDescriptor)) return true;
  return (unit == enc::Unit::Smem || unit == enc::Unit::Vmem) && program.chip->has(enc::Feature::ReplaysClauses);
}

/// What the results of an instruction need in one bank.
struct Footprint {
  /// No instruction has more words of results, but for a launch, before which nothing is live.
  static constexpr int32_t kMostResults = 16;

  int32_t results = 0;   // Those that are not tied to a source.
  int32_t reusable = 0;  // The registers of sources that the results are sure to be able to take.

  [[nodiscard]] int32_t extra() const { return std::max(results - reusable, 0); }
};

Footprint footprint_of(const Program& program, const Instr& instr, Bank bank);

/// Whether the source dies, and with it all of its group, so that no survivor keeps it from lying under a tuple.
bool is_reusable(std::span<const Operand> sources, const Operand& source);

}  // namespace kiln::amd
