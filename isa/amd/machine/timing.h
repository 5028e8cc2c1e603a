// How long instructions take, by the rough figures of the chip's table. The scheduler and the statistics use it.
#pragma once

#include <algorithm>

#include "isa/amd/machine/program.h"

namespace kiln::amd {

struct Timing {
  uint16_t issue = 1;    // Cycles until the next instruction can start.
  uint16_t latency = 1;  // Cycles until the result can be read.
};

inline Timing timing_of(const Program& program, const Instr& instr) {
  const enc::Timings& cycles = program.chip->timings;
  if (instr.is(Pseudo::Nop) || instr.is(Opcode::s_delay_alu)) return {0, 0};
  const enc::OpcodeInfo& info = instr.info();
  switch (info.unit) {
    case enc::Unit::Smem: return {1, cycles.scalar_load};
    case enc::Unit::Lds: return {1, cycles.lds};
    case enc::Unit::Vmem: return {1, cycles.vector_memory};
    case enc::Unit::Valu: {
      const bool wide =
          info.sources[0].type == enc::OperandType::F64 || info.destinations[0].type == enc::OperandType::F64;
      const bool slow = info.has(enc::kTranscendental) || instr.opcode == Opcode::v_mul_lo_u32 ||
                        instr.opcode == Opcode::v_mul_hi_u32 || instr.opcode == Opcode::v_mul_hi_i32;
      const uint16_t plain_issue = instr.has(mark::kLeadsPair) ? 0 : 1;
      const uint16_t issue = wide ? cycles.double_issue : slow ? cycles.slow_issue : plain_issue;
      return {issue, static_cast<uint16_t>(issue + cycles.vector_pipeline)};
    }
    default: {
      const bool vector_copy = instr.is(Pseudo::Copy) && program.results(instr)[0].bank == Bank::Vector;
      return {1, static_cast<uint16_t>(vector_copy ? 1 + cycles.vector_pipeline : cycles.scalar_alu)};
    }
  }
}

/// Whether, with the right registers, it could be one of a pair that issues together.
inline bool may_issue_in_pair(const Instr& instr) {
  using enum Opcode;
  constexpr std::array kOpcodes{v_fma_f32, v_mul_f32,     v_add_f32,    v_mov_b32,     v_max_f32,
                                v_min_f32, v_cndmask_b32, v_add_nc_u32, v_lshlrev_b32, v_and_b32};
  return (instr.marks & ~mark::kLeadsPair) == 0 && instr.absolute == 0 && instr.output_modifier == 0 &&
         std::ranges::find(kOpcodes, instr.opcode) != kOpcodes.end();
}

}  // namespace kiln::amd
