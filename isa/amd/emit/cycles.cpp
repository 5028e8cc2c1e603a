// The `cycles` statistic: one wave going through all the code, and through each loop as often as it is known to run.
#include <algorithm>
#include <vector>

#include "isa/amd/emit/clock.h"
#include "isa/amd/emit/emit.h"

namespace kiln::amd {
namespace {

constexpr uint64_t kMostCycles = UINT32_MAX;

/// The loop whose header has that label, or 0.
uint32_t loop_at(const Program& program, uint32_t label) {
  if (label >= program.blocks.size()) return 0;
  const uint32_t loop = program.blocks[label].loop;
  return program.loops[loop].blocks.first == label ? loop : 0;
}

}  // namespace

uint32_t estimate_cycles(const Program& program, const FlatCode& flat) {
  struct Repeat {
    int32_t header;
    uint64_t cycles_before;
  };
  std::vector<Repeat> open;
  Clock clock;
  uint64_t cycles = 0;
  for (const Instr& instr : flat.code) {
    if (instr.is(Pseudo::Label)) {
      // A header keeps its label only if its one back edge is there.
      if (loop_at(program, instr.immediate) != 0) open.push_back({instr.immediate, cycles});
      continue;
    }
    const uint32_t before = clock.now();
    clock.run(program, instr);
    cycles = std::min(cycles + (clock.now() - before), kMostCycles);
    if (!is_branch(instr) || open.empty() || instr.immediate != open.back().header) continue;
    const uint32_t trips = program.loops[loop_at(program, instr.immediate)].trips;
    cycles = std::min(open.back().cycles_before + (cycles - open.back().cycles_before) * trips, kMostCycles);
    open.pop_back();
  }
  return static_cast<uint32_t>(cycles);
}

}  // namespace kiln::amd
