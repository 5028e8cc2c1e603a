// What the chip would run, but LLVM 22's assembler could not reproduce from our text.
#include <algorithm>

#include "isa/amd/encoding/check.h"
#include "isa/amd/encoding/layouts.h"

namespace kiln::enc {
namespace {

using Error = const char*;

bool runs_into_vcc(Operand operand, OperandShape shape) {
  return operand.code < code::kVccLo && operand.code + shape.dwords > code::kVccLo;
}

Error check_assemblable_constant(Operand source, OperandShape shape) {
  const bool integer_halves = shape.type == OperandType::B16 || shape.type == OperandType::B16x2;
  if (source.is_inline_constant())
    return integer_halves && source.code >= code::kFirstFloat ? "a float constant in a 16-bit integer operand"
                                                              : nullptr;
  if (shape.is_16_bit() && source.literal > 0xffff) return "a literal is wider than its operand";
  if (shape.kind != OperandKind::Literal && inline_constant(source.literal, shape.type))
    return "a literal has an inline code";
  return nullptr;
}

// LLVM takes the shift count of these for a 16-bit operand where registers have halves.
bool has_wide_shift_count(const Instruction& instruction) {
  if (instruction.opcode != Opcode::v_alignbit_b32 && instruction.opcode != Opcode::v_alignbyte_b32) return false;
  const Operand count = instruction.src[2];
  if (count.is_literal()) return count.literal > 0xffff || inline_constant(count.literal, OperandType::F16);
  return count.is_inline_constant() && count.code >= code::kFirstFloat;
}

bool lacks_half_selectors(const Instruction& instruction, const OpcodeInfo& op, Format format) {
  const Modifiers& modifiers = instruction.modifiers;
  const bool is_dot_of_words = format == Format::Vop3p && op.sources[0].type == OperandType::B32;
  if (is_dot_of_words) return modifiers.op_sel != 0 || modifiers.op_sel_hi != 0b111;
  if (instruction.opcode != Opcode::v_cndmask_b16 && instruction.opcode != Opcode::v_fmac_f16) return false;
  const auto is_high_scalar = [&](unsigned i) { return (modifiers.op_sel >> i & 1) && !instruction.src[i].is_vgpr(); };
  return is_high_scalar(0) || is_high_scalar(1);
}

}  // namespace

bool assembler_lacks(const Chip& chip, const Instruction& instruction) {
  const OpcodeInfo& op = info(instruction.opcode);
  const Format format = chip.format(instruction.opcode);
  const MemoryFields& memory = instruction.memory;
  if (op.unit == Unit::Vmem) {
    // LLVM mistakes these bits for the hint that bypasses the caches.
    const bool looks_like_bypass =
        memory.glc && memory.temporal == TemporalHint::NonTemporal && memory.scope == Scope::System;
    return looks_like_bypass || (format >= Format::Global && instruction.src[1] == kExec);
  }
  if (op.unit != Unit::Valu) return false;
  if (op.has(kIgnoresExec) && instruction.dst[0] == kM0) return true;
  // From RDNA3 on, this opcode reads an inline constant in both halves, which LLVM's syntax cannot say.
  if (instruction.opcode == Opcode::v_pk_fmac_f16 && chip.has(Feature::HalfRegisters))
    return instruction.src[0].is_inline_constant();
  if (op.has(kMixed) && is_dpp(instruction.form) && !instruction.src[1].is_vgpr()) return true;
  return (chip.has(Feature::HalfRegisters) && has_wide_shift_count(instruction)) ||
         lacks_half_selectors(instruction, op, format);
}

const char* check_assemblable(const Chip& chip, const Instruction& instruction) {
  const OpcodeInfo& op = info(instruction.opcode);
  if (runs_into_vcc(instruction.dst[0], op.destinations[0])) return "LLVM has no tuples that end in VCC";
  for (unsigned i = 0; i < op.source_count; ++i) {
    if (runs_into_vcc(instruction.src[i], op.sources[i])) return "LLVM has no tuples that end in VCC";
    if (!instruction.src[i].is_constant()) continue;
    if (Error error = check_assemblable_constant(instruction.src[i], op.sources[i])) return error;
    const bool modified = (instruction.modifiers.neg | instruction.modifiers.abs) >> i & 1;
    if (instruction.src[i].is_literal() && (op.has(kMixed) || (modified && op.sources[i].dwords == 2)))
      return "LLVM takes no literal here";
  }
  const Format format = chip.format(instruction.opcode);
  const bool lacks_tfe = format == Format::Mtbuf || (op.has(kGather) && instruction.image.d16);
  if (instruction.memory.tfe ? lacks_tfe : instruction.image.lwe) return "LLVM has no such status result";
  const bool waits_for_one_counter =
      instruction.opcode == Opcode::s_waitcnt_vscnt || instruction.opcode == Opcode::s_waitcnt_vmcnt ||
      instruction.opcode == Opcode::s_waitcnt_expcnt || instruction.opcode == Opcode::s_waitcnt_lgkmcnt;
  const bool counts_in_sgpr = waits_for_one_counter && instruction.src[0] != kNull;
  if (counts_in_sgpr && !chip.has(Feature::ZeroFlagSources)) return "LLVM takes no count in an SGPR on this chip";
  if (op.unit != Unit::Valu) return nullptr;
  if (op.has(kInterpolates) && instruction.modifiers.omod != OutputModifier::None)
    return "LLVM has no omod for this opcode";
  if (instruction.opcode == Opcode::v_writelane_b32 && instruction.src[0] == kM0 &&
      instruction.src[1].is_scalar_register() && chip.constant_bus_limit == 1)
    return "LLVM counts M0 here";
  const bool implies_vcc = op.source_count == 4 || (instruction.form == Form::Sdwa && op.source_count == 3);
  if (implies_vcc && std::ranges::count(instruction.src, kVcc) > 1) return "LLVM counts VCC twice here";
  if (format == Format::Vopc && is_dpp(instruction.form) && !chip.has(Feature::Vop3Dpp))
    return "LLVM has no DPP comparisons on this chip";
  if (instruction.modifiers.clamp && format == Format::Vopc && !op.sources[1].is_float())
    return "LLVM has no clamp for this opcode";
  const bool has_op_sel = format == Format::Vop3p || (op.has(kOpSel) && !is_short_valu(format));
  if (instruction.modifiers.op_sel && !has_op_sel && !names_halves(chip, instruction))
    return "LLVM has no op_sel for this opcode";
  if (instruction.form == Form::Sdwa && (instruction.sdwa.sign_extend & float_sources(instruction, op)))
    return "sext on a float source";
  return nullptr;
}

}  // namespace kiln::enc
