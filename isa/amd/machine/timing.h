// How long instructions take, by the rough figures of the chip's table. The scheduler and the statistics use it.
#pragma once

#include <algorithm>

#include "isa/amd/machine/program.h"

namespace kiln::amd {

struct Timing {
  uint16_t issue = 1;    // Cycles until the next instruction can start.
  uint16_t latency = 1;  // Cycles until the result can be read.
};

/// On every chip that has them, by the models of Mesa and LLVM.
inline constexpr uint16_t kScalarFloatLatency = 4;

inline bool is_scalar_float(const enc::OpcodeInfo& info) {
  return info.unit == enc::Unit::Salu && (info.sources[0].is_float() || info.destinations[0].is_float());
}

Timing timing_of_any(const Program& program, const Instr& instr);

/// Most instructions are ordinary arithmetic on floats, and need no call.
[[gnu::always_inline]] inline Timing timing_of(const Program& program, const Instr& instr) {
  const enc::OpcodeInfo& info = instr.info();
  const bool is_ordinary = info.unit == enc::Unit::Valu && info.sources[0].type == enc::OperandType::F32 &&
                           info.destinations[0].type != enc::OperandType::F64 && !info.has(enc::kTranscendental);
  if (!is_ordinary || instr.has(mark::kLeadsPair)) return timing_of_any(program, instr);
  return {1, static_cast<uint16_t>(1 + program.chip->timings.vector_pipeline)};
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
