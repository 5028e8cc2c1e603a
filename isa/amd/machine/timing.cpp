#include "isa/amd/machine/timing.h"

namespace kiln::amd {

Timing timing_of_any(const Program& program, const Instr& instr) {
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
      // One that gives an SGPR works on a single lane, and takes as long without holding up the next instruction.
      if (slow && info.has(enc::kIgnoresExec))
        return {1, static_cast<uint16_t>(cycles.slow_issue + cycles.vector_pipeline)};
      const uint16_t plain_issue = instr.has(mark::kLeadsPair) ? 0 : 1;
      const uint16_t issue = wide ? cycles.double_issue : slow ? cycles.slow_issue : plain_issue;
      return {issue, static_cast<uint16_t>(issue + cycles.vector_pipeline)};
    }
    default: {
      if (is_scalar_float(info)) return {1, kScalarFloatLatency};
      const bool vector_copy = instr.is(Pseudo::Copy) && program.results(instr)[0].bank == Bank::Vector;
      return {1, static_cast<uint16_t>(vector_copy ? 1 + cycles.vector_pipeline : cycles.scalar_alu)};
    }
  }
}

}  // namespace kiln::amd
