// The rules that one instruction must obey. Each function gives the rule that is broken, or null.
#include "isa/amd/encoding/check.h"

#include <algorithm>
#include <bit>

#include "isa/amd/encoding/encode.h"
#include "isa/amd/encoding/immediates.h"
#include "isa/amd/encoding/layouts.h"

namespace kiln::enc {
namespace {

using Error = const char*;

bool is_condition(Operand operand) { return operand.code >= code::kVccz && operand.code <= code::kScc; }

bool fits_kind(Operand operand, OperandKind kind) {
  switch (kind) {
    case OperandKind::None: return false;
    case OperandKind::Vgpr: return operand.is_vgpr();
    case OperandKind::Sgpr:
    case OperandKind::LaneMask: return operand.is_scalar_register();
    case OperandKind::Literal: return operand.is_literal();
    case OperandKind::Any:
      if (operand.is_vgpr()) return true;
      [[fallthrough]];
    case OperandKind::Scalar: return operand.is_scalar_register() || operand.is_constant() || is_condition(operand);
  }
  return false;
}

Error check_operand(const Chip& chip, Operand operand, OperandKind kind, unsigned dwords) {
  if (!fits_kind(operand, kind)) return "an operand is of the wrong kind";
  if ((operand.code == code::kVccz || operand.code == code::kExecz) && !chip.has(Feature::ZeroFlagSources))
    return "the chip lacks VCCZ and EXECZ as operands";
  if (operand.is_vgpr()) return operand.vgpr_index() + dwords > chip.max_vgprs ? "a VGPR is out of range" : nullptr;
  if (!operand.is_scalar_register() || (operand == kNull && dwords <= 2)) return nullptr;
  if (operand.code % std::min(std::bit_ceil(dwords), 4u) != 0) return "an SGPR tuple is misaligned";
  // Where VCC follows the last SGPR, a tuple may run on into it.
  if (operand.code + dwords <= chip.max_sgprs + (chip.max_sgprs == code::kVccLo ? 2u : 0u)) return nullptr;
  if (chip.has(Feature::FlatScratchSgprs) && operand.code >= code::kFlatScratch &&
      operand.code + dwords <= code::kFlatScratch + 2u)
    return nullptr;
  if (operand.is_trap_register() && dwords == 1 && chip.has(Feature::GroupIdsInTrapRegisters)) return nullptr;
  if (operand == kVcc || operand == kExec) return dwords > 2 ? "an SGPR is out of range" : nullptr;
  return dwords == 1 && (operand == kVccHi || operand == kExecHi || operand == kM0) ? nullptr
                                                                                    : "an SGPR is out of range";
}

// Whether the source's presence is for the format's own check to judge.
bool is_optional_source(const OpcodeInfo& op, unsigned index) {
  const OperandShape shape = op.sources[index];
  if (shape.kind == OperandKind::None || op.unit == Unit::Export || static_cast<int>(index) == op.tied_source)
    return true;
  return op.unit == Unit::Vmem && shape.dwords == 0 && index < 2;
}

// Where there is no such register, null still stands for a scalar load's missing offset.
bool names_null(const Instruction& instruction, const OpcodeInfo& op) {
  return std::ranges::count(instruction.dst, kNull) + std::ranges::count(instruction.src, kNull) >
         (op.unit == Unit::Smem && instruction.src[1] == kNull);
}

Error check_operands(const Chip& chip, unsigned wave_size, const Instruction& instruction, const OpcodeInfo& op) {
  const bool returns_nothing = op.unit == Unit::Vmem && op.has(kAtomic) && !instruction.memory.glc;
  for (unsigned i = 0; i < kMaxDestinations; ++i) {
    const bool expected = i < op.destination_count && !returns_nothing;
    if (instruction.dst[i].is_none() == expected)
      return expected ? "a destination is missing" : "too many destinations";
    if (!expected) continue;
    if (instruction.dst[i].is_trap_register()) return "only a trap handler may write a trap register";
    const unsigned dwords = destination_dwords(instruction, i, wave_size);
    if (Error error = check_operand(chip, instruction.dst[i], op.destinations[i].kind, dwords)) return error;
  }
  const Operand* first_literal = nullptr;
  for (unsigned i = 0; i < kMaxSources; ++i) {
    const Operand& source = instruction.src[i];
    if (source.is_none()) {
      if (is_optional_source(op, i)) continue;
      return "a source is missing";
    }
    if (Error error = check_operand(chip, source, op.sources[i].kind, source_dwords(instruction, i, wave_size)))
      return error;
    if (static_cast<int>(i) == op.tied_source && source != instruction.dst[0])
      return "a tied source is not the destination";
    if (!source.is_literal()) continue;
    if (op.unit != Unit::Salu && op.unit != Unit::Valu) return "a memory instruction takes no literal";
    if (first_literal && *first_literal != source) return "two different literals";
    first_literal = &source;
  }
  return nullptr;
}

Error check_constant_bus(const Chip& chip, unsigned wave_size, const Instruction& instruction, const OpcodeInfo& op) {
  std::array<unsigned, kMaxSources> values;
  unsigned count = 0;
  for (unsigned i = 0; i < op.source_count; ++i) {
    const Operand source = instruction.src[i];
    if (source.code >= code::kFirstVgpr || source.is_inline_constant() || source == kNull) continue;
    // v_writelane may always take M0 for one of its two scalars.
    if (source == kM0 && instruction.opcode == Opcode::v_writelane_b32) continue;
    const unsigned value = source.code | source_dwords(instruction, i, wave_size) << 16;
    if (std::count(values.begin(), values.begin() + count, value) == 0) values[count++] = value;
  }
  return count > constant_bus_limit(chip, instruction.opcode) ? "too many scalar values on the constant bus" : nullptr;
}

bool overlaps(Operand a, unsigned a_dwords, Operand b, unsigned b_dwords) {
  return a.code < b.code + b_dwords && b.code < a.code + a_dwords;
}

Error check_overlaps(const Chip& chip, unsigned wave_size, const Instruction& instruction, const OpcodeInfo& op) {
  const unsigned last = op.destination_count - 1;
  const bool writes_mask_in_halves = wave_size == 64 && chip.has(Feature::Wave32) && op.destination_count > 0 &&
                                     op.destinations[last].kind == OperandKind::LaneMask &&
                                     instruction.dst[last] != kNull;
  if (!writes_mask_in_halves && !op.has(kEarlyClobber)) return nullptr;
  const unsigned dwords = destination_dwords(instruction, last, wave_size);
  for (unsigned i = 0; i < op.source_count; ++i) {
    if (op.sources[i].kind == OperandKind::LaneMask) continue;
    if (overlaps(instruction.dst[last], dwords, instruction.src[i], source_dwords(instruction, i, wave_size))) {
      return writes_mask_in_halves ? "in wave64 a lane mask result may not overlap a scalar source"
                                   : "the destination overlaps a source";
    }
  }
  return nullptr;
}

bool is_dpp16_control(const Chip& chip, uint32_t control) {
  if (control <= 0xff || control == dpp::kRowMirror || control == dpp::kRowHalfMirror) return true;
  const uint32_t kind = control & ~0xfu;
  if (kind >= dpp::kRowShiftLeft && kind <= dpp::kRowRotateRight) return control != kind;
  if (!chip.has(Feature::DppAcrossRows)) return kind == dpp::kRowShare || kind == dpp::kRowXorMask;
  return (kind == dpp::kWaveShiftLeft && control % 4 == 0) || control == dpp::kRowBroadcast15 ||
         control == dpp::kRowBroadcast31;
}

Error check_dpp(const Chip& chip, const Instruction& instruction, const OpcodeInfo& op) {
  if (!instruction.src[0].is_vgpr()) return "DPP's source 0 must be a VGPR";
  const bool takes_scalar = is_wide(instruction.form) && chip.has(Feature::ScalarSourceWithDpp);
  if (op.source_count > 1 && !instruction.src[1].is_vgpr() && !takes_scalar) return "source 1 must be a VGPR";
  return is_dpp8(instruction.form) || is_dpp16_control(chip, instruction.dpp.control) ? nullptr
                                                                                      : "an unknown DPP control";
}

// In the 32-bit encodings, op_sel takes the top bit of a VGPR's number.
Error check_half_registers(const Instruction& instruction, const OpcodeInfo& op) {
  for (unsigned i = 0; i < 4; ++i) {
    const Operand operand = i == 3 ? instruction.dst[0] : instruction.src[i];
    const bool is_half = operand.is_vgpr() && (i == 3 ? op.destinations[0] : op.sources[i]).is_16_bit();
    if (is_half && operand.vgpr_index() >= 128) return "a 16-bit operand of this form must lie in v0-v127";
    if (!is_half && instruction.modifiers.op_sel >> i & 1) return "op_sel on an operand that has none";
  }
  return nullptr;
}

// The rules of the forms that are built on the 32-bit encodings.
Error check_short_form(const Chip& chip, const Instruction& instruction, const OpcodeInfo& op, Format format) {
  const Form form = instruction.form;
  const Modifiers& modifiers = instruction.modifiers;
  if (op.sources[2].kind == OperandKind::LaneMask && instruction.src[2] != kVcc) return "the lane mask must be VCC";
  if (op.destinations[1].kind == OperandKind::LaneMask && instruction.dst[1] != kVcc) return "the carry must be VCC";
  if (form == Form::Sdwa) {
    const SdwaFields& sdwa = instruction.sdwa;
    if (std::max({sdwa.source[0], sdwa.source[1], sdwa.destination}) > SdwaSelect::Dword ||
        sdwa.unused > SdwaUnused::Preserve)
      return "an unknown SDWA selector";
    const Modifiers allowed =
        format == Format::Vopc
            ? Modifiers{.neg = modifiers.neg, .abs = modifiers.abs}
            : Modifiers{.neg = modifiers.neg, .abs = modifiers.abs, .clamp = modifiers.clamp, .omod = modifiers.omod};
    return modifiers == allowed ? nullptr : "a modifier that this form lacks";
  }
  if (format == Format::Vopc && !writes_only_exec(chip, op) && instruction.dst[0] != kVcc)
    return "the result must be VCC";
  const unsigned second = op.sources[1].kind == OperandKind::Literal ? 2 : 1;
  if (format != Format::Vop1 && !instruction.src[second].is_vgpr()) return "source 1 must be a VGPR";
  Modifiers allowed = form == Form::Dpp16 ? Modifiers{.neg = modifiers.neg, .abs = modifiers.abs} : Modifiers{};
  if (chip.has(Feature::HalfRegisters)) {
    if (Error error = check_half_registers(instruction, op)) return error;
    allowed.op_sel = modifiers.op_sel;
  }
  return modifiers == allowed ? nullptr : "a modifier that this form lacks";
}

template <class Predicate>
unsigned sources_where(const OpcodeInfo& op, Predicate predicate) {
  unsigned mask = 0;
  for (unsigned i = 0; i < op.source_count; ++i) {
    if (static_cast<int>(i) != op.tied_source && predicate(op.sources[i])) mask |= 1u << i;
  }
  return mask;
}

unsigned selectable_halves(const Chip& chip, const Instruction& instruction, const OpcodeInfo& op, Format format) {
  if (is_permlane(instruction.opcode)) return 0b11;
  if (format == Format::Vop3p) return (1u << op.source_count) - 1;
  if (format != Format::Vop3 && !chip.has(Feature::HalfRegisters)) return 0;
  if (is_pseudo_scalar(op)) return 0;
  return sources_where(op, [](OperandShape shape) { return shape.is_16_bit(); }) | op.destinations[0].is_16_bit() << 3;
}

Error check_modifiers(const Chip& chip, const Instruction& instruction, const OpcodeInfo& op, Format format) {
  const Modifiers& modifiers = instruction.modifiers;
  if (format == Format::Vintrp) return "a modifier that this form lacks";
  if (format == Format::Vinterp && (modifiers.abs || modifiers.omod != OutputModifier::None))
    return "a modifier that this form lacks";
  const unsigned negated = modifiers.neg & (op.has(kSignsInNeg) ? ~0b11u : ~0u);
  if ((modifiers.abs | negated | modifiers.neg_hi) & ~float_sources(instruction, op))
    return "neg or abs on a source that is no float";
  if (modifiers.op_sel & ~selectable_halves(chip, instruction, op, format)) return "op_sel on an operand that has none";
  if (modifiers.clamp && !op.has(kSaturates) && !op.destinations[0].is_float() && !op.sources[0].is_float())
    return "clamp on an opcode that has none";
  if (modifiers.omod != OutputModifier::None && (!op.destinations[0].is_float() || format == Format::Vop3p))
    return "omod on an opcode that has none";
  const bool packed = format == Format::Vop3p && !op.has(kMixed);
  const bool carries = op.destination_count == 2 && (instruction.form == Form::Native || is_wide(instruction.form));
  const unsigned high_selectors = format == Format::Vop3p ? (1u << op.source_count) - 1 : 0;
  if ((modifiers.abs && (packed || carries)) || (modifiers.neg_hi && !packed) ||
      (modifiers.op_sel_hi & ~high_selectors))
    return "a modifier that this form lacks";
  return nullptr;
}

Error check_valu(const Chip& chip, unsigned wave_size, const Instruction& instruction, const OpcodeInfo& op) {
  const Format format = chip.format(instruction.opcode);
  if (instruction.form >= Form::Sdwa && std::ranges::any_of(instruction.src, &Operand::is_literal))
    return "SDWA and DPP take no literal";
  if (is_dpp(instruction.form)) {
    if (Error error = check_dpp(chip, instruction, op)) return error;
  }
  if (is_short_valu(format) && !is_wide(instruction.form)) {
    if (Error error = check_short_form(chip, instruction, op, format)) return error;
  } else if (!chip.has(Feature::Vop3Literal) && std::ranges::any_of(instruction.src, &Operand::is_literal)) {
    return "VOP3 takes no literal";
  }
  if (instruction.modifiers != Modifiers{}) {
    if (Error error = check_modifiers(chip, instruction, op, format)) return error;
  }
  if (writes_only_exec(chip, op) && instruction.dst[0] != kExec) return "v_cmpx writes EXEC";
  if (op.source_count == 4 && instruction.src[3] != kVcc) return "the lane mask must be VCC";
  if (is_swap(instruction.opcode) && instruction.dst[1] != instruction.src[0])
    return "a tied source is not the destination";
  if (op.has(kIgnoresExec) && instruction.src[1].is_literal()) return "a lane number may not be a literal";
  if (is_pseudo_scalar(op) && instruction.dst[0].code >= code::kVccLo && instruction.dst[0] != kNull)
    return "the result must be an ordinary SGPR";
  if (op.has(kInterpolates)) {
    const InterpolationFields& fields = instruction.interpolation;
    if (fields.attribute > 32 || fields.parameter > InterpolationParameter::P0) return "an attribute is out of range";
  }
  if (Error error = check_overlaps(chip, wave_size, instruction, op)) return error;
  return check_constant_bus(chip, wave_size, instruction, op);
}

Error check_offset(OffsetRange range, const Instruction& instruction) {
  return range.contains(instruction.memory.offset) ? nullptr : "the offset is out of range";
}

Error check_image(const Chip& chip, const Instruction& instruction, const OpcodeInfo& op) {
  const ImageFields& image = instruction.image;
  if (!instruction.src[0].is_none()) return "an image's addresses belong in image.addresses";
  if (image.address_count != image_address_count(instruction.opcode, image.dim, image.a16))
    return "the number of image addresses does not fit the opcode and dimension";
  if (!has_consecutive_addresses(image, chip.max_scattered_addresses - 1)) return "too many scattered image addresses";
  if (image.dmask == 0) return "dmask is empty";
  if (op.has(kGather) && std::popcount(image.dmask) != 1) return "a gather needs exactly one bit of dmask";
  const bool is_narrow_or_wide =
      image.dmask == 3 || image.dmask == (is_image_compare_swap(instruction.opcode) ? 15 : 1);
  if (op.has(kAtomic) && !is_narrow_or_wide) return "dmask does not fit the atomic";
  if (image.d16 && (op.has(kAtomic | kNoCoordinates) || instruction.opcode == Opcode::image_get_lod))
    return "d16 on an opcode that has none";
  if (image.dim >= ImageDim::D2Msaa && op.has(kSampler | kLod) && !op.has(kNoCoordinates))
    return "the dimension does not fit the opcode";
  return nullptr;
}

Error check_flat(const Chip& chip, const Instruction& instruction, Format format) {
  const bool vector = !instruction.src[0].is_none(), scalar = !instruction.src[1].is_none();
  const bool fits_scratch =
      vector != scalar || (vector ? chip.has(Feature::TwoScratchAddresses) : !chip.has(Feature::FlatScratchSgprs));
  if (format == Format::Scratch ? !fits_scratch : !vector) return "the address operands do not fit the address space";
  if (format == Format::Scratch && scalar && instruction.memory.offset < 0 &&
      chip.has(Feature::NegativeScratchOffsetErratum))
    return "a scratch access with a scalar address takes no negative offset";
  if (scalar && (format == Format::Flat || instruction.src[1] == kNull || instruction.src[1] == kExecHi))
    return "an operand is of the wrong kind";
  if (instruction.memory.tfe) return "a modifier that this form lacks";
  const bool is_unsigned = format == Format::Flat && !chip.instruction_set->flat.has_negative_flat_offsets;
  return check_offset({is_unsigned ? 0 : chip.global_offsets.min, chip.global_offsets.max}, instruction);
}

Error check_vmem(const Chip& chip, const Instruction& instruction, const OpcodeInfo& op) {
  const MemoryFields& memory = instruction.memory;
  const Format format = chip.format(instruction.opcode);
  if (memory.dlc && op.has(kStore | kAtomic) && chip.has(Feature::DlcBypassesL1)) return "dlc on a store or an atomic";
  if ((memory.tfe || instruction.image.lwe) && !op.has(kLoad)) return "tfe on an instruction that loads nothing";
  const TemporalHint last_hint = op.source_count == 0 ? TemporalHint::Regular
                                 : op.has(kAtomic)    ? TemporalHint::NonTemporal
                                                      : TemporalHint::NearNonTemporalFarHighPriority;
  if (memory.temporal > last_hint) return "a temporal hint that this opcode lacks";
  if (op.source_count == 0) return nullptr;
  if (format >= Format::Global) return check_flat(chip, instruction, format);
  if (op.has(kAtomic) && memory.glc && instruction.dst[0] != instruction.src[3])
    return "an atomic returns into its data registers";
  if (instruction.src[1] == kNull || (op.has(kSampler) && instruction.src[2] == kNull))
    return "an operand is of the wrong kind";
  if (format == Format::Mimg) return check_image(chip, instruction, op);
  if (instruction.src[0].is_none() == (memory.offen || memory.idxen)) return "the address does not fit offen and idxen";
  if (!instruction.src[2].is_scalar_register() && !chip.has(Feature::ConstantBufferOffsets))
    return "the scalar offset must be a register or null";
  return check_offset(chip.buffer_offsets, instruction);
}

Error check_smem(const Chip& chip, const Instruction& instruction, const OpcodeInfo& op) {
  const Operand result = instruction.dst[0];
  if (result == kM0 || result == kExec || result == kExecHi || instruction.src[0] == kNull)
    return "an operand is of the wrong kind";
  const bool has_descriptor = op.sources[0].dwords == 4;
  return check_offset({has_descriptor ? 0 : chip.smem_offsets.min, chip.smem_offsets.max}, instruction);
}

bool has_export_target(const Chip& chip, unsigned to) {
  using namespace target;
  if (to >= kParameter0) return to < kParameter0 + 32 && !chip.has(Feature::AttributeRing);
  if (to == kDualSource0 || to == kDualSource1) return chip.has(Feature::DualSourceTargets);
  if (to == kPrimitive || to == kPosition0 + 4) return chip.has(Feature::Ngg);
  return to == target::kNull ? chip.has(Feature::ExportFlags) : to <= kDepth || to - kPosition0 < 4;
}

Error check_lds(const Chip& chip, const Instruction& instruction) {
  if (instruction.opcode != Opcode::lds_param_load) return check_offset(chip.lds_offsets, instruction);
  return instruction.interpolation.attribute > 32 ? "an attribute is out of range" : nullptr;
}

Error check_barrier(const Instruction& instruction) {
  const bool signals_another =
      instruction.opcode == Opcode::s_barrier_signal && instruction.src[0] != constant(kWorkgroupBarrier);
  const bool awaits_another =
      instruction.opcode == Opcode::s_barrier_wait && instruction.immediate != static_cast<uint16_t>(kWorkgroupBarrier);
  return signals_another || awaits_another ? "a shader has no barrier but the workgroup's, which is number -1"
                                           : nullptr;
}

Error check_export(const Chip& chip, const Instruction& instruction) {
  if (!has_export_target(chip, instruction.exp.target)) return "an unknown export target";
  const bool has_upper_sources = !instruction.src[2].is_none() || !instruction.src[3].is_none();
  return instruction.exp.compressed && has_upper_sources ? "a compressed export has two sources" : nullptr;
}

}  // namespace

unsigned float_sources(const Instruction& instruction, const OpcodeInfo& op) {
  if (instruction.opcode == Opcode::v_cndmask_b32 || instruction.opcode == Opcode::v_cndmask_b16) return 0b11;
  return sources_where(op, [](OperandShape shape) { return shape.is_float(); });
}

bool has_form(const Chip& chip, Opcode opcode, Form form) {
  if (form == Form::Native || !chip.has(opcode)) return chip.has(opcode);
  const Format format = chip.format(opcode);
  const OpcodeInfo& op = info(opcode);
  const bool can_be_wide =
      is_short_valu(format) ? !op.has(kNativeOnly | kNoVop3) : format == Format::Vop3 || format == Format::Vop3p;
  if (form == Form::Vop3) return can_be_wide;
  if (is_wide(form) ? !can_be_wide || !chip.has(Feature::Vop3Dpp) : !is_short_valu(format) || op.has(kNativeOnly))
    return false;
  if (op.destinations[0].dwords > 1 || op.sources[0].dwords > 1) return false;
  if (form == Form::Sdwa) return chip.has(Feature::Sdwa) && !op.has(kNoSdwa);
  return !op.has(kNoDpp) && (!is_dpp8(form) || chip.has(Feature::Dpp8));
}

unsigned constant_bus_limit(const Chip& chip, Opcode opcode) {
  return info(opcode).has(kOneScalarSource) ? 1 : chip.constant_bus_limit;
}

const char* check(const Chip& chip, unsigned wave_size, const Instruction& instruction) {
  const OpcodeInfo& op = info(instruction.opcode);
  if (!has_form(chip, instruction.opcode, instruction.form))
    return chip.has(instruction.opcode) ? "the opcode lacks this form" : "the chip lacks this opcode";
  if (wave_size == 32 && !chip.has(Feature::Wave32)) return "the chip lacks wave32";
  if (!chip.has(Feature::NullRegister) && names_null(instruction, op)) return "the chip lacks the null register";
  if (Error error = check_operands(chip, wave_size, instruction, op)) return error;
  if (op.unit != Unit::Valu && instruction.modifiers != Modifiers{}) return "a modifier that this form lacks";
  switch (op.unit) {
    case Unit::Valu: return check_valu(chip, wave_size, instruction, op);
    case Unit::Smem: return check_smem(chip, instruction, op);
    case Unit::Vmem: return check_vmem(chip, instruction, op);
    case Unit::Lds: return check_lds(chip, instruction);
    case Unit::Export: return check_export(chip, instruction);
    case Unit::Salu:
    case Unit::Control: return check_barrier(instruction);
  }
  return nullptr;
}

}  // namespace kiln::enc
