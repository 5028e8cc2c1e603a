// Instructions to words, and the choice between the VALU forms.
#include "isa/amd/encoding/encode.h"

#include <algorithm>
#include <utility>

#include "isa/amd/encoding/check.h"
#include "isa/amd/encoding/layouts.h"
#include "isa/amd/encoding/plain.h"

namespace kiln::enc {
namespace {

// The Codec of layouts.h that writes.
class Writer {
 public:
  Writer(const Chip& chip, Format format, Encoded& out)
      : chip_(chip), set_(*chip.instruction_set), format_(format), out_(out) {}

  void fixed(unsigned position, unsigned, uint32_t value) { out_.words[position / 32] |= value << position % 32; }
  void unsupported(unsigned) {}
  template <class Value>
  void field(unsigned position, unsigned width, Value value) {
    if (static_cast<uint32_t>(value) >> width) out_.error = "a value does not fit its field";
    fixed(position, width, static_cast<uint32_t>(value));
  }
  template <class Value>
  void optional(unsigned position, unsigned width, Value value) {
    if (position != kNoField) return field(position, width, value);
    if (value != Value{}) out_.error = "a modifier that this chip lacks";
  }
  void cleared_by(unsigned position, bool value) { optional(position, 1, position == kNoField ? value : !value); }
  void signed_field(unsigned position, unsigned width, int32_t value) {
    if ((static_cast<uint32_t>(value) + (1u << (width - 1))) >> width) out_.error = "a value does not fit its field";
    fixed(position, width, static_cast<uint32_t>(value) & ((1u << width) - 1));
  }
  void bit_of(unsigned position, uint8_t mask, unsigned index) { fixed(position, 1, mask >> index & 1); }
  void operand(unsigned position, unsigned width, Operand operand) {
    field(position, width, set_.translate(operand.code));
  }
  void vgpr(unsigned position, Operand operand) { field(position, 8, operand.vgpr_index()); }
  void tuple(unsigned position, unsigned width, unsigned shift, Operand operand) {
    field(position, width, operand.code >> shift);
  }

  void half(unsigned position, Operand, uint8_t op_sel, unsigned index) { bit_of(position, op_sel, index); }
  void layered(unsigned position, ImageDim dim) { fixed(position, 1, is_layered(dim)); }
  void enabled_scalar_offsets(const Instruction& instruction) {
    const bool has_register = instruction.src[1] != kNull;
    if (has_register && instruction.memory.offset == 0) return operand(32, 7, instruction.src[1]);
    fixed(set_.smem.immediate_enable, 1, 1);
    signed_field(32, 21, instruction.memory.offset);
    fixed(set_.smem.register_enable, 1, has_register);
    if (has_register) operand(57, 7, instruction.src[1]);
  }
  void sdwa_source(unsigned position, unsigned scalar_bit, Operand operand) {
    fixed(position, 8, operand.code & 0xff);
    fixed(scalar_bit, 1, !operand.is_vgpr());
  }
  void sdwa_mask(unsigned position, Operand operand) {
    if (operand != kVcc) fixed(position, 8, operand.code | 0x80);
  }
  void enabled_vgpr(unsigned position, unsigned enable_position, unsigned enable_width, Operand operand) {
    if (operand.is_none()) return;
    fixed(enable_position, enable_width, (1u << enable_width) - 1);
    vgpr(position, operand);
  }
  void flat_address(const Instruction& instruction) {
    const Operand vector = instruction.src[0], scalar = instruction.src[1];
    const FlatPositions& at = set_.flat;
    if (!vector.is_none()) vgpr(at.address, vector);
    if (format_ == Format::Scratch && at.scratch_vgpr_enable != kNoField)
      fixed(at.scratch_vgpr_enable, 1, !vector.is_none());
    if (!scalar.is_none()) return operand(at.base, 7, scalar);
    fixed(at.base, 7, format_ == Format::Flat ? at.no_base_in_flat : vector.is_none() ? at.no_address : at.no_base);
  }
  void image_addresses(const ImagePositions& at, const Instruction& instruction) {
    const ImageFields& image = instruction.image;
    fixed(at.first_address, 8, image.addresses[0]);
    if (!at.always_scatters() && has_consecutive_addresses(image)) return;
    const unsigned fields = std::min(image.address_count, chip_.max_scattered_addresses);
    for (unsigned i = 1; i < fields; ++i) fixed(at.address(i), 8, image.addresses[i]);
    if (at.always_scatters()) return;
    const unsigned extra_words = (fields + 2) / 4;
    fixed(at.extra_words, at.extra_words_width, extra_words);
    out_.size += extra_words;
  }

 private:
  const Chip& chip_;
  const InstructionSet& set_;
  Format format_;
  Encoded& out_;
};

bool lane_masks_are_implied(const Chip& chip, const Instruction& instruction) {
  const OpcodeInfo& op = info(instruction.opcode);
  if (op.sources[2].kind == OperandKind::LaneMask && instruction.src[2] != kVcc) return false;
  if (op.destinations[1].kind == OperandKind::LaneMask) return instruction.dst[1] == kVcc;
  return op.destinations[0].kind != OperandKind::LaneMask || writes_only_exec(chip, op) || instruction.dst[0] == kVcc;
}

}  // namespace

Encoded encode(const Chip& chip, unsigned wave_size, const Instruction& instruction) {
  Encoded out;
  const bool has_wave_size = wave_size != 32 || chip.has(Feature::Wave32);
  if (!has_wave_size || !encode_plain(chip, instruction, out)) out = encode_in_full(chip, wave_size, instruction);
  return out;
}

Encoded encode_in_full(const Chip& chip, unsigned wave_size, const Instruction& instruction) {
  Encoded out;
  out.error = check(chip, wave_size, instruction);
  if (!out.error) out.error = check_assemblable(chip, instruction);
  if (out.error) return out;

  Format format = chip.instruction_set->word_format(chip.format(instruction.opcode), info(instruction.opcode));
  unsigned number = chip.number(instruction.opcode);
  if (is_wide(instruction.form) && is_short_valu(format)) {
    number = promoted_number(chip, format, number);
    format = Format::Vop3;
  }
  const FormatLayout& layout = chip.instruction_set->layout_of(format);
  out.words[0] = layout.bits;
  out.size = layout.words + (instruction.form >= Form::Sdwa);

  Writer writer(chip, format, out);
  writer.fixed(layout.opcode_position, layout.opcode_width, number & ((1u << layout.opcode_width) - 1));
  if (layout.opcode_top_bit != kNoField) writer.fixed(layout.opcode_top_bit, 1, number >> layout.opcode_width);
  layout::Fields(chip, writer, instruction).transfer(format);
  for (const Operand& source : instruction.src) {
    if (!source.is_literal()) continue;
    out.words[out.size++] = source.literal;
    break;
  }
  if (out.error) out.size = 0;
  return out;
}

void choose_shortest_form(const Chip& chip, Instruction& instruction) {
  const Format format = chip.format(instruction.opcode);
  if (!is_short_valu(format) || instruction.form > Form::Vop3) return;
  const bool can_widen = has_form(chip, instruction.opcode, Form::Vop3);
  instruction.form = can_widen ? Form::Vop3 : Form::Native;
  if (instruction.modifiers != Modifiers{} || !lane_masks_are_implied(chip, instruction)) return;

  if (format != Format::Vop1 && info(instruction.opcode).sources[1].kind != OperandKind::Literal &&
      !instruction.src[1].is_vgpr()) {
    const std::optional<Opcode> swapped = with_swapped_sources(instruction.opcode);
    if (!swapped || !chip.has(*swapped) || !instruction.src[0].is_vgpr()) return;
    instruction.opcode = *swapped;
    std::swap(instruction.src[0], instruction.src[1]);
  }
  instruction.form = Form::Native;
}

}  // namespace kiln::enc
