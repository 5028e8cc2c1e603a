// Where each field lies in the instruction words, stated once for the encoder and the decoder.
//
// A layout is a function of a Codec, which either writes the fields that it is shown or reads into them. Positions
// count bits from the start of the first word. A Codec has:
//   field(position, width, value)          an unsigned value, a bool or an enumerator
//   signed_field(position, width, value)
//   bit_of(position, mask, index)          one bit of a mask
//   operand(position, width, operand)      a source code, of which the field holds the low bits
//   vgpr(position, operand), tuple(position, width, shift, operand)
//   fixed(position, width, value)          written, and ignored when read
//   unsupported(position)                  a bit that we never set, and refuse to read
// and one function for each of the few fields whose presence depends on another.
#pragma once

#include "isa/encoding/chip.h"
#include "isa/encoding/instruction.h"

namespace kiln::enc {

struct FormatLayout {
  uint32_t mask;  // The bits of the first word that tell the format, and their value.
  uint32_t bits;
  uint8_t words;
  uint8_t opcode_position;
  uint8_t opcode_width;
  int8_t opcode_top_bit = -1;  // Where one more bit of the opcode lies apart.
};

// Indexed by Format. Of two formats that match a word, the one with the longer mask is meant.
inline constexpr FormatLayout kFormatLayouts[kFormatCount] = {
    {0xc0000000, 0x80000000, 1, 23, 7},      // Sop2
    {0xf0000000, 0xb0000000, 1, 23, 5},      // Sopk
    {0xff800000, 0xbe800000, 1, 8, 8},       // Sop1
    {0xff800000, 0xbf000000, 1, 16, 7},      // Sopc
    {0xff800000, 0xbf800000, 1, 16, 7},      // Sopp
    {0xfc000000, 0xf4000000, 2, 18, 8},      // Smem
    {0x80000000, 0x00000000, 1, 25, 6},      // Vop2
    {0xfe000000, 0x7e000000, 1, 9, 8},       // Vop1
    {0xfe000000, 0x7c000000, 1, 17, 8},      // Vopc
    {0xfc000000, 0xc8000000, 1, 16, 2},      // Vintrp
    {0xfc000000, 0xd4000000, 2, 16, 10},     // Vop3
    {0xfc000000, 0xcc000000, 2, 16, 7},      // Vop3p
    {0xfc000000, 0xd8000000, 2, 18, 8},      // Ds
    {0xfc000000, 0xe0000000, 2, 18, 8},      // Mubuf
    {0xfc000000, 0xe8000000, 2, 16, 3, 53},  // Mtbuf
    {0xfc000000, 0xf0000000, 2, 18, 7, 0},   // Mimg
    {0xfc00c000, 0xdc008000, 2, 18, 7},      // Global
    {0xfc00c000, 0xdc004000, 2, 18, 7},      // Scratch
    {0xfc00c000, 0xdc000000, 2, 18, 7},      // Flat
    {0xfc000000, 0xf8000000, 2, 0, 0},       // Exp
};

constexpr const FormatLayout& layout_of(Format format) { return kFormatLayouts[static_cast<size_t>(format)]; }
constexpr bool is_short_valu(Format format) { return format >= Format::Vop2 && format <= Format::Vopc; }

// The opcode number that a VOP2, VOP1 or VOPC opcode has in the VOP3 format.
constexpr unsigned promoted_number(Format format, unsigned number) {
  return number + (format == Format::Vop2 ? 0x100 : format == Format::Vop1 ? 0x180 : 0);
}

// Source 0's code when a second word holds the real one.
inline constexpr uint16_t kDpp8Marker = 233, kDpp8FetchInactiveMarker = 234, kSdwaMarker = 249, kDpp16Marker = 250;
// Values of the scalar base field of global and scratch accesses.
inline constexpr uint16_t kNoScalarBase = code::kNull, kNoScratchAddress = 0x7f;

namespace layout {

// Shows the codec only those operands that the opcode has and the words hold.
template <class Codec, class InstructionType>
class Fields {
 public:
  Fields(Codec& codec, InstructionType& instruction) : c_(codec), i_(instruction), op_(info(instruction.opcode)) {}

  // `format` is Vop3 for a promoted instruction.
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
      case Format::Ds: return ds();
      case Format::Mubuf:
      case Format::Mtbuf: return buffer(format);
      case Format::Mimg: return mimg();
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
    source(8, 8, 1);
    destination(16, 7);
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
    c_.field(14, 1, i_.memory.dlc);
    c_.field(16, 1, i_.memory.glc);
    c_.signed_field(32, 21, i_.memory.offset);
    source(57, 7, 1);
  }

  void short_valu(Format format) {
    if (format != Format::Vopc) destination(17);
    if (i_.form == Form::Sdwa) return sdwa(format);
    if (format == Format::Vop2 || format == Format::Vopc) vgpr_source(9, holds_source(1) ? 1 : 2);
    if (i_.form == Form::Native) return source(0, 9, 0);
    vgpr_source(32, 0);
    if (i_.form == Form::Dpp16) return dpp16();
    c_.fixed(0, 9, i_.dpp.fetch_inactive ? kDpp8FetchInactiveMarker : kDpp8Marker);
    c_.field(40, 24, i_.dpp.control);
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
      if (!op_.has(kWritesExec)) c_.sdwa_mask(40, i_.dst[0]);
      return;
    }
    c_.field(40, 3, i_.sdwa.destination);
    c_.field(43, 2, i_.sdwa.unused);
    c_.field(45, 1, i_.modifiers.clamp);
    c_.field(46, 2, i_.modifiers.omod);
  }

  void dpp16() {
    c_.fixed(0, 9, kDpp16Marker);
    c_.field(40, 9, i_.dpp.control);
    c_.field(50, 1, i_.dpp.fetch_inactive);
    c_.field(51, 1, i_.dpp.bound_ctrl);
    for (unsigned index = 0; index < 2; ++index) {
      c_.bit_of(52 + 2 * index, i_.modifiers.neg, index);
      c_.bit_of(53 + 2 * index, i_.modifiers.abs, index);
    }
    c_.field(56, 4, i_.dpp.bank_mask);
    c_.field(60, 4, i_.dpp.row_mask);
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
    for (unsigned index = 0; index < 3; ++index) source(32 + 9 * index, 9, index);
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

  void ds() {
    c_.field(0, op_.has(kTwoOffsets) ? 8 : 16, i_.memory.offset);
    if (op_.has(kTwoOffsets)) c_.field(8, 8, i_.memory.second_offset);
    c_.unsupported(17);  // GDS
    for (unsigned index = 0; index < 3; ++index) vgpr_source(32 + 8 * index, index);
    destination(56);
  }

  void buffer(Format format) {
    if (op_.source_count == 0) return;
    c_.field(0, 12, i_.memory.offset);
    c_.field(12, 1, i_.memory.offen);
    c_.field(13, 1, i_.memory.idxen);
    c_.field(14, 1, i_.memory.glc);
    c_.field(15, 1, i_.memory.dlc);
    format == Format::Mtbuf ? c_.field(19, 7, i_.memory.format) : c_.unsupported(16);  // A load into LDS.
    if (i_.memory.offen || i_.memory.idxen) vgpr_source(32, 0);
    data(40);
    c_.tuple(48, 5, 2, i_.src[1]);
    c_.field(54, 1, i_.memory.slc);
    c_.field(55, 1, i_.memory.tfe);
    source(56, 8, 2);
  }

  void mimg() {
    c_.field(3, 3, i_.image.dim);
    c_.field(7, 1, i_.memory.dlc);
    c_.field(8, 4, i_.image.dmask);
    c_.field(12, 1, i_.image.unorm);
    c_.field(13, 1, i_.memory.glc);
    c_.unsupported(15);  // A descriptor of 128 bits.
    c_.field(16, 1, i_.memory.tfe);
    c_.field(17, 1, i_.image.lwe);
    c_.field(25, 1, i_.memory.slc);
    data(40);
    c_.tuple(48, 5, 2, i_.src[1]);
    if (op_.has(kSampler)) c_.tuple(53, 5, 2, i_.src[2]);
    c_.field(62, 1, i_.image.a16);
    c_.field(63, 1, i_.image.d16);
    c_.image_addresses(i_);
  }

  void flat() {
    c_.signed_field(0, 12, i_.memory.offset);
    c_.field(12, 1, i_.memory.dlc);
    c_.unsupported(13);  // A load into LDS.
    c_.field(16, 1, i_.memory.glc);
    c_.field(17, 1, i_.memory.slc);
    c_.flat_address(i_);
    vgpr_source(40, 2);
    if (op_.has(kLoad) || i_.memory.glc) destination(56);
  }

  void exp() {
    c_.field(4, 6, i_.exp.target);
    c_.field(10, 1, i_.exp.compressed);
    c_.field(11, 1, i_.exp.done);
    c_.field(12, 1, i_.exp.valid_mask);
    const unsigned channels_per_source = i_.exp.compressed ? 2 : 1;
    for (unsigned index = 0; index < 4 / channels_per_source; ++index) {
      c_.enabled_vgpr(32 + 8 * index, index * channels_per_source, channels_per_source, i_.src[index]);
    }
  }

  Codec& c_;
  InstructionType& i_;
  const OpcodeInfo& op_;
};

}  // namespace layout
}  // namespace kiln::enc
