// Code that needs the inactive lanes turns the whole wave on. Inactive lanes of allocated VGPRs hold the values of
// other paths, so such a stretch works only in two VGPRs that the allocator never sees.
#pragma once

#include "isa/amd/encoding/instruction.h"
#include "isa/amd/select/emit.h"

namespace kiln::amd::whole_wave {

inline constexpr Operand kTotal = Operand::fixed(kWholeWaveVgprs, 1, Bank::Vector);
inline constexpr Operand kOther = Operand::fixed(kWholeWaveVgprs + 1, 1, Bank::Vector);

inline constexpr uint32_t kInPlace = enc::dpp::quad_perm(0, 1, 2, 3);
// Rows of 16 lanes that an instruction skips.
inline constexpr uint8_t kLowRows = 0b0011;
inline constexpr uint8_t kHighRows = 0b1100;
inline constexpr uint8_t kEvenRows = 0b0101;

/// The pattern of ds_swizzle_b32 by which each lane reads the one whose index differs in these bits.
constexpr int32_t swizzle_by_xor(uint32_t distance) { return static_cast<int32_t>(distance << 10 | 0x1f); }

inline Instr& emit_in_place(const Emission& e, Opcode opcode, Operand result, Operands sources) {
  e.code.program().uses_whole_wave_vgprs = true;
  Instr& instr = e.code.emit(opcode, {result}, sources);
  instr.marks = mark::kWholeWaveVgprs;
  return instr;
}

inline void emit_across(const Emission& e, Opcode opcode, uint32_t control, Operand result, Operands sources,
                        uint8_t skipped_rows = 0) {
  Instr& instr = emit_in_place(e, opcode, result, sources);
  instr.marks |= mark::kDpp;
  instr.immediate = static_cast<int32_t>(control);
  instr.skipped_rows = skipped_rows;
}

inline Operand read_in_place(const Emission& e, Opcode opcode, Operands sources) {
  const Operand result = e.code.new_temp(opcode == Opcode::v_readlane_b32 ? Bank::Scalar : Bank::Vector);
  emit_in_place(e, opcode, result, sources);
  return result;
}

/// Returns the lanes that were active.
inline Operand enter_whole_wave(const Emission& e) {
  return e.code.compute_mask(masks::kSaveOr, {Operand::constant(UINT32_MAX, e.code.program().mask_size())});
}

}  // namespace kiln::amd::whole_wave
