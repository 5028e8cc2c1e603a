#include "sim/hazards/alu_waits.h"

#include <algorithm>

namespace kiln::sim {

Sgprs sgprs_in(std::span<const RegisterRange> ranges) {
  Sgprs set;
  for (const RegisterRange range : ranges) {
    for (unsigned i = 0; !range.is_vgpr() && i < range.count; ++i) set.set(range.first + i);
  }
  return set;
}

uint16_t waits_of(const Step& step) {
  using enum enc::Opcode;
  using namespace enc::depctr;
  using enc::Unit;
  switch (step.op->unit) {
    case Unit::Vmem: return kValuResults | kValuSgprs | kValuVcc;
    case Unit::Smem: return kValuSgprs | kValuVcc;
    case Unit::Export: return kValuResults | kMemorySources;
    case Unit::Valu: return kMemorySources;
    case Unit::Lds: {
      if (step.instruction.opcode != lds_param_load) return kValuResults;
      const enc::InterpolationFields& fields = step.instruction.interpolation;
      return (fields.wait == 0 ? kValuResults : 0) | (fields.waits_for_memory_sources ? kMemorySources : 0);
    }
    case Unit::Salu: {
      const Sgprs named = sgprs_in(step.reads) | sgprs_in(step.writes);
      return ((named & kVccPair).any() ? kValuVcc : 0) |
             ((named << (named.size() - enc::code::kVccLo)).any() ? kValuSgprs : 0);
    }
    case Unit::Control: break;
  }
  if (step.op->has(enc::kReadsVcc)) return kValuVcc;
  uint16_t fields = 0;
  for (const uint16_t field : {kValuResults, kValuSgprs, kMemorySources, kValuVcc, kSaluResults}) {
    if (step.instruction.opcode == s_waitcnt_depctr && !(step.instruction.immediate & field)) fields |= field;
  }
  return fields;
}

bool waits_for_salu_results(const Step& step) {
  using enum enc::Opcode;
  using enc::Unit;
  constexpr enc::Opcode kBranches[] = {s_cbranch_scc0, s_cbranch_scc1, s_cbranch_vccz, s_cbranch_vccnz};
  const Unit unit = step.op->unit;
  if (unit == Unit::Valu) return sgprs_in(step.writes).any();
  return unit == Unit::Vmem || unit == Unit::Smem || std::ranges::count(kBranches, step.instruction.opcode) != 0;
}

}  // namespace kiln::sim
