#include "isa/amd/schedule/estimate.h"

#include <algorithm>

namespace kiln::amd::schedule {

inline void PressureEstimate::read(const Program& program, const Operand& source, uint32_t position, uint32_t loop) {
  Temp& temp = temps[source.id];
  ++temp.readers;
  if (position < temp.dies_at) return;
  temp.dies_at = position;
  for (; loop != 0; loop = program.loops[loop].parent) {
    const Interval blocks = program.loops[loop].blocks;
    if (program.blocks[blocks.first].code.first <= temp.defined_at) break;
    temp.dies_at = program.blocks[blocks.last - 1].code.last;
  }
}

void PressureEstimate::note_reads(const Program& program, const Block& block) {
  for (uint32_t at = block.code.first; at < block.code.last; ++at) {
    const Instr& instr = program.code[at];
    for (const Operand& result : program.results(instr)) {
      if (result.is_temp()) temps[result.id] = {at, at + 1};
    }
    if (instr.is(Pseudo::Phi)) continue;
    for (const Operand& source : program.sources(instr)) {
      if (source.is_temp()) read(program, source, at, block.loop);
    }
  }
}

/// A phi reads each source at the end of a predecessor.
void PressureEstimate::note_phi_reads(const Program& program, const Block& block) {
  for (const Instr& phi : program.phis(block)) {
    for (uint32_t n = 0; n < phi.source_count; ++n) {
      const Operand& source = program.sources(phi)[n];
      if (!source.is_temp()) continue;
      const Block& from = program.blocks[program.predecessors_of(block, source.bank)[n]];
      read(program, source, from.code.last, from.loop);
    }
  }
}

void PressureEstimate::compute(const Program& program) {
  temps.assign(program.temps.size(), {});
  for (const Block& block : program.blocks) note_reads(program, block);
  for (const Block& block : program.blocks) note_phi_reads(program, block);
  changes_.assign(program.code.size() + 1, {});
  for (size_t n = 0; n < temps.size(); ++n) {
    const TempInfo& info = program.temps[n];
    changes_[temps[n].defined_at][info.bank] += info.size;
    changes_[temps[n].dies_at][info.bank] -= info.size;
  }
  peaks.clear();
  Pressure live;
  for (const Block& block : program.blocks) {
    Pressure peak = live;
    for (const Pressure& change : slice(changes_, block.code)) {
      peak[Bank::Scalar] = std::max(peak[Bank::Scalar], live[Bank::Scalar] += change[Bank::Scalar]);
      peak[Bank::Vector] = std::max(peak[Bank::Vector], live[Bank::Vector] += change[Bank::Vector]);
    }
    peaks.push_back(peak);
  }
}

}  // namespace kiln::amd::schedule
