// From what a Machine instruction means to the fields that the encoder takes. The registers are known by now, so this
// is also where an opcode gives way to a twin with a shorter encoding.
#include "isa/amd/emit/convert.h"

#include <algorithm>
#include <memory>
#include <utility>

#include "isa/amd/encoding/encode.h"
#include "isa/amd/encoding/instruction_set.h"

namespace kiln::amd {
namespace {

using enum Opcode;

/// Of the operands from the constant on, the second may be its upper word.
[[gnu::noinline]] enc::Operand convert_constant(std::span<const Operand> rest, enc::OperandShape shape) {
  const Operand& first = rest[0];
  if (group_length(rest, 0) == 1) return enc::constant(first.id, first.size == 2 ? enc::OperandType::B32 : shape.type);
  return enc::constant64(first.id | uint64_t{rest[1].id} << 32, shape.type).value_or(enc::Operand{});
}

/// A group is named by its first member.
[[gnu::always_inline]] inline void convert_operands(std::span<const Operand> operands,
                                                    std::span<const enc::OperandShape> shapes,
                                                    std::span<enc::Operand> into) {
  size_t slot = 0;
  for (const Operand& operand : operands) {
    if (operand.continues && slot != 0) continue;
    into[slot].code = operand.location;
    if (operand.is_constant()) into[slot] = convert_constant({&operand, std::to_address(operands.end())}, shapes[slot]);
    ++slot;
  }
}

void convert_image(const enc::Chip& chip, const Instr& instr, std::span<const Operand> sources, enc::Instruction& out) {
  for (size_t n = 0; n < 3; ++n) out.src[n + 1] = {sources[n].location};
  for (const Operand& address : sources.subspan(2 + group_length(sources, 2))) {
    out.image.addresses.at(out.image.address_count++) = static_cast<uint8_t>(address.location);
  }
  out.image.dmask = instr.image_channels;
  out.image.d16 = instr.has(mark::kCompressed);
  out.image.dim = static_cast<enc::ImageDim>(instr.image_dim);
  out.image.unorm = !instr.info().has(enc::kSampler) && chip.instruction_set->mimg.unorm != enc::kNoField;
}

struct FloatForms {
  Opcode add, subtract, fma, accumulate, fma_constant_addend, fma_constant_factor;
};
constexpr std::array kFloatForms{FloatForms{v_add_f32, v_sub_f32, v_fma_f32, v_fmac_f32, v_fmaak_f32, v_fmamk_f32},
                                 FloatForms{v_add_f32, v_sub_f32, v_mad_f32, v_mac_f32, v_madak_f32, v_madmk_f32},
                                 FloatForms{v_add_f16, v_sub_f16, v_fma_f16, v_fmac_f16, v_fmaak_f16, v_fmamk_f16}};

/// With Feature::HalfRegisters, the 32-bit encodings reach the halves of only the first 128 VGPRs.
bool has_short_halves(const enc::Chip& chip, const enc::Instruction& out) {
  if (!chip.has(enc::Feature::HalfRegisters)) return true;
  const enc::OpcodeInfo& info = enc::info(out.opcode);
  const auto fits = [](enc::Operand operand, enc::OperandShape shape) {
    return !shape.is_16_bit() || !operand.is_vgpr() || operand.vgpr_index() < 128;
  };
  return fits(out.dst[0], info.destinations[0]) && std::ranges::equal(out.src, info.sources, fits);
}

void shorten_fma(const FloatForms& forms, enc::Instruction& out) {
  auto& [a, b, addend, unused] = out.src;
  if (!b.is_vgpr()) std::swap(a, b);
  if (!b.is_vgpr() && !(addend.is_vgpr() && (a.is_literal() || b.is_literal()))) return;
  if (b.is_vgpr() && addend == out.dst[0]) {
    out.opcode = forms.accumulate;
  } else if (b.is_vgpr() && addend.is_literal()) {
    out.opcode = forms.fma_constant_addend;
  } else if (addend.is_vgpr() && (a.is_literal() || b.is_literal())) {
    if (a.is_literal()) std::swap(a, b);
    out.opcode = forms.fma_constant_factor;
  }
}

/// Some opcodes have a twin that fits the 32-bit encoding where they do not.
void shorten_vector(const enc::Chip& chip, enc::Instruction& out) {
  const uint8_t negated = out.modifiers.neg;
#pragma GCC unroll 3
  for (const FloatForms& forms : kFloatForms) {
    if (out.opcode == forms.add && (negated == 1 || negated == 2) && out.modifiers == enc::Modifiers{.neg = negated}) {
      if (negated == 1) std::swap(out.src[0], out.src[1]);
      out.opcode = forms.subtract;
      out.modifiers.neg = 0;
    } else if (out.opcode == forms.fma && out.modifiers == enc::Modifiers{} && chip.has(forms.accumulate) &&
               has_short_halves(chip, out)) {
      shorten_fma(forms, out);
    }
  }
  if (out.opcode == v_dot4_i32_i8 && out.src[2] == out.dst[0] && out.src[1].is_vgpr()) out.opcode = v_dot4c_i32_i8;
  if (out.opcode == v_dot4_i32_i8 || out.opcode == v_dot4_u32_u8 || out.opcode == v_dot4_i32_iu8)
    out.modifiers.op_sel_hi = 0b111;
  // The bits that would negate its sources say that they are signed.
  if (out.opcode == v_dot4_i32_iu8) out.modifiers.neg = 0b11;
  enc::choose_shortest_form(chip, out);
  if (!has_short_halves(chip, out)) out.form = enc::Form::Vop3;
}

void shorten_scalar(enc::Instruction& out) {
  const auto short_literal = [](enc::Operand operand) {
    return operand.is_literal() && static_cast<int32_t>(operand.literal) == static_cast<int16_t>(operand.literal);
  };
  if (out.opcode == s_mov_b32 && short_literal(out.src[0])) {
    out.opcode = s_movk_i32;
    out.immediate = static_cast<int16_t>(std::exchange(out.src[0], {}).literal);
  } else if (out.opcode == s_add_i32 && out.dst[0] == out.src[0] && short_literal(out.src[1])) {
    out.opcode = s_addk_i32;
    out.immediate = static_cast<int16_t>(std::exchange(out.src[1], {}).literal);
  }
}

/// An opcode that has a 32-bit encoding selects halves by SDWA if the chip has that, and the others by op_sel.
void select_high_halves(const enc::Chip& chip, uint8_t sources, enc::Instruction& out) {
  if (!enc::has_form(chip, out.opcode, enc::Form::Sdwa)) {
    out.modifiers.op_sel = sources;
    enc::choose_shortest_form(chip, out);
    return;
  }
  out.form = enc::Form::Sdwa;
  for (size_t n = 0; n < 2; ++n) {
    if ((sources >> n & 1) != 0) out.sdwa.source[n] = enc::SdwaSelect::Word1;
  }
}

void select_parts(const Instr& instr, enc::Instruction& out) {
  out.form = enc::Form::Sdwa;
  for (size_t n = 0; n < 2; ++n) {
    const Part part = instr.parts[n];
    if (part.bytes == 1) out.sdwa.source[n] = static_cast<enc::SdwaSelect>(part.first_byte);
    if (part.bytes == 2) out.sdwa.source[n] = part.first_byte == 0 ? enc::SdwaSelect::Word0 : enc::SdwaSelect::Word1;
    out.sdwa.sign_extend |= (part.is_signed ? 1 : 0) << n;
  }
}

void convert_vector_fields(const enc::Chip& chip, const Instr& instr, enc::Instruction& out) {
  out.modifiers = {.neg = instr.negated,
                   .abs = instr.absolute,
                   .op_sel_hi = instr.halves,
                   .clamp = instr.has(mark::kClamp),
                   .omod = static_cast<enc::OutputModifier>(instr.output_modifier)};
  if (instr.info().has(enc::kInterpolates)) {
    out.interpolation = {static_cast<uint8_t>(instr.immediate), instr.attribute_channel};
  } else if (chip.format(instr.opcode) == enc::Format::Vinterp) {
    out.interpolation.wait = instr.wait_count;
  } else if (instr.has(mark::kDpp)) {
    out.form = has_short_halves(chip, out) ? enc::Form::Dpp16 : enc::Form::Vop3Dpp16;
    const auto rows = static_cast<uint8_t>(~instr.skipped_rows & 0xf);
    out.dpp = {.control = static_cast<uint32_t>(instr.immediate), .row_mask = rows};
    out.dpp.fetch_inactive = !chip.has(enc::Feature::DppAcrossRows);
    // Where an inactive lane cannot be read, it gives 0.
    out.dpp.bound_ctrl = !out.dpp.fetch_inactive && !instr.has(mark::kWholeWaveVgprs);
  } else if (const enc::OperandType type = instr.info().sources[0].type;
             type == enc::OperandType::F16x2 || type == enc::OperandType::B16x2) {
    out.modifiers.op_sel = instr.high_halves;
    out.modifiers.neg_hi = std::exchange(out.modifiers.abs, 0);
  } else if (instr.parts[0].bytes != 0 || instr.parts[1].bytes != 0) {
    select_parts(instr, out);
  } else if (instr.high_halves != 0) {
    select_high_halves(chip, instr.high_halves, out);
  } else {
    shorten_vector(chip, out);
  }
}

/// The one place that knows how a chip spells coherence.
void set_cache_bits(const enc::Chip& chip, const Instr& instr, enc::MemoryFields& fields) {
  const enc::OpcodeInfo& info = instr.info();
  const bool has_scopes = chip.has(enc::Feature::CacheScopes);
  if (info.has(enc::kAtomic)) {
    // An atomic always works in L2. There the bit asks for the old value, which LDS does by another opcode.
    fields.glc = info.unit == enc::Unit::Vmem && instr.result_count != 0;
    if (has_scopes && info.unit == enc::Unit::Vmem) fields.scope = enc::Scope::Device;
  } else if (instr.scope != Scope::Invocation && has_scopes) {
    fields.scope = instr.scope == Scope::System ? enc::Scope::System : enc::Scope::Device;
  } else if (instr.scope != Scope::Invocation) {
    const bool stores = info.has(enc::kStore);
    fields.glc = !stores || !chip.has(enc::Feature::CoherentStores);
    fields.dlc = !stores && chip.has(enc::Feature::DlcBypassesL1);
  }
}

/// The only constant that selection gives as a buffer's scalar offset is 0.
void drop_constant_offset(const enc::Chip& chip, enc::Instruction& out) {
  if (chip.has(enc::Feature::ConstantBufferOffsets)) return;
  const enc::Format format = chip.format(out.opcode);
  const bool is_buffer = format == enc::Format::Mubuf || format == enc::Format::Mtbuf;
  if (is_buffer && out.src[2].code == enc::code::kZero) out.src[2] = enc::kNull;
}

}  // namespace

/// To copy this takes a few moves. Were it a constant, GCC would clear the record with a string instruction instead,
/// which takes longer than all the rest of a conversion.
constinit enc::Instruction blank_instruction;

enc::Instruction convert(const Program& program, const Instr& instr) {
  const enc::OpcodeInfo& info = instr.info();
  enc::Instruction out = blank_instruction;
  out.opcode = instr.opcode;
  convert_operands(program.results(instr), info.destinations, out.dst);
  if (program.chip->format(instr.opcode) == enc::Format::Mimg) {
    convert_image(*program.chip, instr, program.sources(instr), out);
  } else {
    convert_operands(program.sources(instr), info.sources, out.src);
  }
  if (instr.is(v_fma_mixhi_f16)) out.src[3] = {};
  switch (info.unit) {
    case enc::Unit::Valu: convert_vector_fields(*program.chip, instr, out); break;
    case enc::Unit::Salu:
    case enc::Unit::Control:
      out.immediate = instr.immediate;
      shorten_scalar(out);
      break;
    case enc::Unit::Export: {
      const bool done = instr.has(mark::kDone);
      const auto target = static_cast<uint8_t>(instr.immediate);
      out.exp = {target, instr.has(mark::kCompressed), done, done && program.stage == Stage::Fragment};
      if (!program.chip->has(enc::Feature::ExportFlags))
        out.exp = {.target = target == enc::target::kNull ? enc::target::kMrt0 : target, .done = done};
      break;
    }
    case enc::Unit::Smem:
    case enc::Unit::Lds:
    case enc::Unit::Vmem:
      if (instr.is(lds_param_load)) {
        out.interpolation = {.attribute = static_cast<uint8_t>(instr.immediate),
                             .channel = instr.attribute_channel,
                             .wait = instr.wait_count};
        break;
      }
      out.memory = {.offset = instr.immediate,
                    .second_offset = instr.second_offset,
                    .offen = instr.has(mark::kOffsetInVgpr),
                    .idxen = instr.has(mark::kIndexInVgpr),
                    .format = instr.buffer_format};
      set_cache_bits(*program.chip, instr, out.memory);
      drop_constant_offset(*program.chip, out);
  }
  return out;
}

}  // namespace kiln::amd
