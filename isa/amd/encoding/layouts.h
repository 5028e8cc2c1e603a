// Where each field lies in the instruction words, stated once for the encoder and the decoder.
//
// A layout is a function of a Codec, which either writes the fields that it is shown or reads into them. Positions
// count bits from the start of the first word; those that vary come from the InstructionSet. A Codec has:
//   field(position, width, value)          an unsigned value, a bool or an enumerator
//   optional(position, width, value)       the same, but the position may be kNoField
//   cleared_by(position, value)            an optional bit that is set unless the value is
//   signed_field(position, width, value)
//   bit_of(position, mask, index)          one bit of a mask
//   operand(position, width, operand)      a source code, of which the field holds the low bits
//   vgpr(position, operand), tuple(position, width, shift, operand)
//   fixed(position, width, value)          written, and ignored when read
//   unsupported(position)                  a bit that we never set, and refuse to read
// and one function for each of the few fields whose presence depends on another.
#pragma once

#include "isa/amd/encoding/check.h"
#include "isa/amd/encoding/instruction_set.h"

namespace kiln::enc {

constexpr bool is_short_valu(Format format) { return format >= Format::Vop2 && format <= Format::Vopc; }

// The opcode number that a VOP2, VOP1 or VOPC opcode has in the VOP3 format.
inline unsigned promoted_number(const Chip& chip, Format format, unsigned number) {
  return number + (format == Format::Vop2   ? 0x100
                   : format == Format::Vop1 ? chip.instruction_set->first_promoted_vop1
                                            : 0);
}

// Source 0's code when a second word holds the real one.
inline constexpr uint16_t kDpp8Marker = 233, kDpp8FetchInactiveMarker = 234, kSdwaMarker = 249, kDpp16Marker = 250;

namespace layout {

// Shows the codec only those operands that the opcode has and the words hold.
template <class Codec, class InstructionType>
class Fields {
 public:
  Fields(const Chip& chip, Codec& codec, InstructionType& instruction)
      : chip_(chip), set_(*chip.instruction_set), c_(codec), i_(instruction), op_(info(instruction.opcode)) {}

  // `format` is Vop3 for a promoted instruction, and may be Vsample.
  void transfer(Format format) {
    switch (format) {
      case Format::Sop2:
      case Format::Sop1:
      case Format::Sopc: return scalar_arithmetic();
      case Format::Sopk:
      case Format::Sopp: return scalar_immediate();
      case Format::Smem: return smem();
      case Format::Vop2:
      case Format::Vop1:
      case Format::Vopc: return short_valu(format);
      case Format::Vintrp: return vintrp();
      case Format::Vop3: return op_.has(kInterpolates) ? vop3_interpolation() : vop3();
      case Format::Vop3p: return vop3p();
      case Format::Vinterp: return vinterp();
      case Format::Ldsdir: return ldsdir();
      case Format::Ds: return ds();
      case Format::Mubuf:
      case Format::Mtbuf: return buffer(format);
      case Format::Mimg:
      case Format::Vsample: return mimg(set_.image(format));
      case Format::Global:
      case Format::Scratch:
      case Format::Flat: return flat();
      case Format::Exp: return exp();
    }
  }

 private:
  bool holds_source(unsigned index) const {
    const OperandKind kind = op_.sources[index].kind;
    return kind != OperandKind::None && kind != OperandKind::Literal && static_cast<int>(index) != op_.tied_source;
  }
  void source(unsigned position, unsigned width, unsigned index) {
    if (holds_source(index)) c_.operand(position, width, i_.src[index]);
  }
  void vgpr_source(unsigned position, unsigned index) {
    if (holds_source(index)) c_.vgpr(position, i_.src[index]);
  }
  void destination(unsigned position, unsigned scalar_width = 8) {
    if (op_.destinations[0].kind == OperandKind::Vgpr) {
      c_.vgpr(position, i_.dst[0]);
    } else if (op_.destination_count > 0) {
      c_.operand(position, scalar_width, i_.dst[0]);
    }
  }
  // Buffers and images have one field for what they load or store.
  void data(unsigned position) { op_.has(kLoad) ? destination(position) : vgpr_source(position, 3); }

  void scalar_arithmetic() {
    source(0, 8, 0);
    source(8, 8, holds_source(1) ? 1 : 2);
    destination(16, 7);
    if (op_.has(kImmediate)) c_.field(0, 8, i_.immediate);  // A message, in place of the source.
  }

  void scalar_immediate() {
    destination(16, 7);
    source(16, 7, 0);
    if (op_.has(kSignedImmediate)) {
      c_.signed_field(0, 16, i_.immediate);
    } else if (op_.has(kImmediate)) {
      c_.field(0, 16, i_.immediate);
    }
  }

  void smem() {
    destination(6, 7);
    if (!op_.has(kLoad)) return;
    c_.tuple(0, 6, 1, i_.src[0]);
    cache_bits(set_.smem.cache);
    set_.smem.immediate_enable == kNoField ? scalar_offsets() : c_.enabled_scalar_offsets(i_);
  }

  void scalar_offsets() {
    c_.signed_field(32, set_.smem.offset_width, i_.memory.offset);
    source(57, 7, 1);
  }

  void cache_bits(CacheBits at) {
    // The lowest bit of an atomic's temporal hint asks for the old value, as glc does elsewhere.
    const bool has_scope = at.scope != kNoField, hint_has_glc = has_scope && op_.has(kAtomic);
    const unsigned hint_width = op_.unit == Unit::Smem || hint_has_glc ? 2 : 3;
    c_.optional(at.scope, 2, i_.memory.scope);
    c_.optional(has_scope ? at.scope + 2 + hint_has_glc : kNoField, hint_width, i_.memory.temporal);
    c_.optional(hint_has_glc ? at.scope + 2 : at.glc, 1, i_.memory.glc);
    c_.optional(at.slc, 1, i_.memory.slc);
    c_.optional(at.dlc, 1, i_.memory.dlc);
  }

  void short_valu(Format format) {
    if (format != Format::Vopc) destination(17);
    if (i_.form == Form::Sdwa) return sdwa(format);
    const unsigned second = holds_source(1) ? 1 : 2;
    if (format != Format::Vop1) vgpr_source(9, second);
    i_.form == Form::Native ? source(0, 9, 0) : dpp(0, 32);
    if (i_.form == Form::Dpp16) dpp_modifiers();
    if (!chip_.has(Feature::HalfRegisters)) return;
    // The top bit of a 16-bit operand's VGPR number selects the half.
    if (op_.destinations[0].is_16_bit()) c_.half(24, i_.dst[0], i_.modifiers.op_sel, 3);
    if (op_.sources[0].is_16_bit()) c_.half(i_.form == Form::Native ? 7 : 39, i_.src[0], i_.modifiers.op_sel, 0);
    if (format != Format::Vop1 && op_.sources[second].is_16_bit())
      c_.half(16, i_.src[second], i_.modifiers.op_sel, second);
  }

  void sdwa(Format format) {
    c_.fixed(0, 9, kSdwaMarker);
    for (unsigned index = 0; index < (format == Format::Vop1 ? 1 : 2); ++index) {
      const unsigned at = 48 + 8 * index;
      c_.sdwa_source(index == 0 ? 32 : 9, at + 7, i_.src[index]);
      c_.field(at, 3, i_.sdwa.source[index]);
      c_.bit_of(at + 3, i_.sdwa.sign_extend, index);
      c_.bit_of(at + 4, i_.modifiers.neg, index);
      c_.bit_of(at + 5, i_.modifiers.abs, index);
    }
    if (format == Format::Vopc) {
      if (!writes_only_exec(chip_, op_)) c_.sdwa_mask(40, i_.dst[0]);
      return;
    }
    c_.field(40, 3, i_.sdwa.destination);
    c_.field(43, 2, i_.sdwa.unused);
    c_.field(45, 1, i_.modifiers.clamp);
    c_.field(46, 2, i_.modifiers.omod);
  }

  // A marker takes the place of source 0, which moves to the word at `at`.
  void dpp(unsigned marker, unsigned at) {
    vgpr_source(at, 0);
    if (is_dpp8(i_.form)) {
      c_.fixed(marker, 9, i_.dpp.fetch_inactive ? kDpp8FetchInactiveMarker : kDpp8Marker);
      return c_.field(at + 8, 24, i_.dpp.control);
    }
    c_.fixed(marker, 9, kDpp16Marker);
    c_.field(at + 8, 9, i_.dpp.control);
    c_.optional(chip_.has(Feature::DppAcrossRows) ? kNoField : at + 18, 1, i_.dpp.fetch_inactive);
    c_.field(at + 19, 1, i_.dpp.bound_ctrl);
    c_.field(at + 24, 4, i_.dpp.bank_mask);
    c_.field(at + 28, 4, i_.dpp.row_mask);
  }

  void dpp_modifiers() {
    for (unsigned index = 0; index < 2; ++index) {
      c_.bit_of(52 + 2 * index, i_.modifiers.neg, index);
      c_.bit_of(53 + 2 * index, i_.modifiers.abs, index);
    }
  }

  void vintrp() {
    op_.source_count == 0 ? c_.field(0, 8, i_.interpolation.parameter) : vgpr_source(0, 0);
    c_.field(8, 2, i_.interpolation.channel);
    c_.field(10, 6, i_.interpolation.attribute);
    destination(18);
  }

  void wide_operands() {
    destination(0);
    c_.field(15, 1, i_.modifiers.clamp);
    is_dpp(i_.form) ? dpp(32, 64) : source(32, 9, 0);
    source(41, 9, 1);
    source(50, 9, 2);
    c_.field(61, 3, i_.modifiers.neg);
  }

  void vop3() {
    wide_operands();
    c_.field(59, 2, i_.modifiers.omod);
    if (op_.destination_count == 2) return c_.operand(8, 7, i_.dst[1]);
    c_.field(8, 3, i_.modifiers.abs);
    c_.field(11, 4, i_.modifiers.op_sel);
  }

  // The attribute takes the place of the first source, and the others move up.
  void vop3_interpolation() {
    destination(0);
    c_.bit_of(14, i_.modifiers.op_sel, 3);
    c_.field(15, 1, i_.modifiers.clamp);
    c_.field(32, 6, i_.interpolation.attribute);
    c_.field(38, 2, i_.interpolation.channel);
    c_.field(40, 1, i_.interpolation.high);
    source(41, 9, 0);
    source(50, 9, 1);
    c_.field(9, 2, i_.modifiers.abs);
    c_.field(59, 2, i_.modifiers.omod);
    c_.field(62, 2, i_.modifiers.neg);
  }

  void vop3p() {
    wide_operands();
    c_.field(8, 3, op_.has(kMixed) ? i_.modifiers.abs : i_.modifiers.neg_hi);
    c_.field(11, 3, i_.modifiers.op_sel);
    c_.bit_of(59, i_.modifiers.op_sel_hi, 0);
    c_.bit_of(60, i_.modifiers.op_sel_hi, 1);
    op_.source_count == 3 ? c_.bit_of(14, i_.modifiers.op_sel_hi, 2) : c_.fixed(14, 1, 1);
  }

  void vinterp() {
    wide_operands();
    c_.field(8, 3, i_.interpolation.wait);
    c_.field(11, 4, i_.modifiers.op_sel);
  }

  void ldsdir() {
    destination(0);
    c_.field(8, 2, i_.interpolation.channel);
    c_.field(10, 6, i_.interpolation.attribute);
    c_.field(16, 4, i_.interpolation.wait);
    c_.cleared_by(set_.ds.skips_source_wait, i_.interpolation.waits_for_memory_sources);
  }

  void ds() {
    c_.field(0, op_.has(kTwoOffsets) ? 8 : 16, i_.memory.offset);
    if (op_.has(kTwoOffsets)) c_.field(8, 8, i_.memory.second_offset);
    c_.unsupported(set_.ds.gds);
    for (unsigned place = 0; place < 3; ++place) vgpr_source(32 + 8 * place, lds_source_at(chip_, op_, place));
    destination(56);
  }

  void buffer(Format format) {
    if (op_.source_count == 0) return;
    const BufferPositions& at = format == Format::Mtbuf ? set_.mtbuf : set_.mubuf;
    c_.field(at.offset, at.offset_width, i_.memory.offset);
    c_.field(at.offen, 1, i_.memory.offen);
    c_.field(at.idxen, 1, i_.memory.idxen);
    c_.field(at.tfe, 1, i_.memory.tfe);
    cache_bits(at.cache);
    format == Format::Mtbuf ? c_.field(at.format, 7, i_.memory.format) : c_.unsupported(at.lds);
    if (format == Format::Mubuf && at.untyped != kNoField) c_.fixed(at.untyped, 1, 1);
    if (i_.memory.offen || i_.memory.idxen) vgpr_source(at.address, 0);
    data(at.data);
    c_.tuple(at.descriptor, 5, 2, i_.src[1]);
    source(at.scalar_offset, at.scalar_offset_width, 2);
  }

  void mimg(const ImagePositions& at) {
    chip_.has(Feature::ImageDimensions) ? c_.field(at.dim, 3, i_.image.dim) : c_.layered(at.dim, i_.image.dim);
    c_.field(at.dmask, 4, i_.image.dmask);
    c_.optional(at.unorm, 1, i_.image.unorm);
    cache_bits(at.cache);
    c_.unsupported(at.short_descriptor);
    c_.field(at.tfe, 1, i_.memory.tfe);
    c_.optional(at.lwe, 1, i_.image.lwe);
    data(at.data);
    c_.tuple(at.descriptor, 5, 2, i_.src[1]);
    if (op_.has(kSampler)) c_.tuple(at.sampler, 5, 2, i_.src[2]);
    c_.field(at.a16, 1, i_.image.a16);
    c_.field(at.d16, 1, i_.image.d16);
    c_.image_addresses(at, i_);
  }

  void flat() {
    const FlatPositions& at = set_.flat;
    cache_bits(at.cache);
    if (op_.source_count == 0) return c_.fixed(at.base, 7, at.no_base);
    c_.signed_field(at.offset, at.offset_width, i_.memory.offset);
    c_.unsupported(at.lds);
    c_.flat_address(i_);
    vgpr_source(at.data, 2);
    if (op_.has(kLoad) || i_.memory.glc) destination(at.destination);
  }

  void exp() {
    c_.field(4, 6, i_.exp.target);
    c_.field(11, 1, i_.exp.done);
    const bool has_flags = chip_.has(Feature::ExportFlags);
    c_.optional(has_flags ? 10 : kNoField, 1, i_.exp.compressed);
    c_.optional(has_flags ? 12 : kNoField, 1, i_.exp.valid_mask);
    const unsigned channels_per_source = i_.exp.compressed ? 2 : 1;
    for (unsigned index = 0; index < 4 / channels_per_source; ++index) {
      c_.enabled_vgpr(32 + 8 * index, index * channels_per_source, channels_per_source, i_.src[index]);
    }
  }

  const Chip& chip_;
  const InstructionSet& set_;
  Codec& c_;
  InstructionType& i_;
  const OpcodeInfo& op_;
};

}  // namespace layout
}  // namespace kiln::enc
