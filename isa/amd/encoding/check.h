// What the files of this folder share with the checks.
#pragma once

#include "isa/amd/encoding/chip.h"
#include "isa/amd/encoding/instruction.h"
#include "isa/amd/encoding/instruction_set.h"

namespace kiln::enc {

// Why LLVM's assembler would not give this instruction's words back for its text, or null.
const char* check_assemblable(const Chip& chip, const Instruction& instruction);

// Whether LLVM refuses the text of an instruction or a pair that encodes, and that the chip runs as written.
bool assembler_lacks(const Chip& chip, const Instruction& instruction);
bool assembler_lacks_pair(const Chip& chip, const Instruction& first, const Instruction& second);

// A bit for each source that takes neg and abs.
unsigned float_sources(const Instruction& instruction, const OpcodeInfo& op);

constexpr bool has_consecutive_addresses(const ImageFields& image, unsigned from = 0) {
  for (unsigned i = from + 1; i < image.address_count; ++i) {
    if (image.addresses[i] != image.addresses[i - 1] + 1) return false;
  }
  return true;
}

constexpr bool is_image_compare_swap(Opcode opcode) {
  return opcode == Opcode::image_atomic_cmpswap || opcode == Opcode::image_atomic_fcmpswap;
}

constexpr bool is_permlane(Opcode opcode) {
  return opcode == Opcode::v_permlane16_b32 || opcode == Opcode::v_permlanex16_b32;
}

constexpr bool is_swap(Opcode opcode) { return opcode == Opcode::v_swap_b32 || opcode == Opcode::v_swap_b16; }

// Whether it is one of RDNA4's v_s_* transcendentals, which the VALU computes once for the wave, into an SGPR.
constexpr bool is_pseudo_scalar(const OpcodeInfo& op) { return op.has(kTranscendental) && op.has(kIgnoresExec); }

// Whether the text names its 16-bit VGPRs by halves, as v0.l and v0.h. It does so only where op_sel cannot say the
// same, since LLVM takes such names for RDNA4 only with -mattr=+real-true16.
inline bool names_halves(const Chip& chip, const Instruction& instruction) {
  const Opcode opcode = instruction.opcode;
  if (opcode == Opcode::v_mov_b16 || opcode == Opcode::v_swap_b16) return true;
  return instruction.modifiers.op_sel != 0 && chip.has(Feature::HalfRegisters) && !info(opcode).has(kOpSel) &&
         chip.format(opcode) != Format::Vop3p;
}

// Whether it is a v_cmpx that has no destination field.
inline bool writes_only_exec(const Chip& chip, const OpcodeInfo& op) {
  return op.has(kWritesExec) && !chip.has(Feature::CmpxWritesDestination);
}

// The source that stands in that place of a DS instruction's words and text.
inline unsigned lds_source_at(const Chip& chip, const OpcodeInfo& op, unsigned place) {
  const bool exchanged = chip.instruction_set->ds.expected_value_last && op.name.starts_with("ds_cmpst");
  return exchanged && place > 0 ? 3 - place : place;
}

// Gives the operands that the words only imply: lane masks, tied sources, and literals, whose value is left 0.
void fill_implied_operands(const Chip& chip, Instruction& instruction);

}  // namespace kiln::enc
