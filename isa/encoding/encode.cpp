// Instructions to words, and the choice between the VALU forms.
#include "isa/encoding/encode.h"

#include <utility>

#include "isa/encoding/check.h"
#include "isa/encoding/layouts.h"

namespace kiln::enc {
namespace {

// The Codec of layouts.h that writes.
class Writer {
 public:
  explicit Writer(Encoded& out) : out_(out) {}

  void fixed(unsigned position, unsigned, uint32_t value) { out_.words[position / 32] |= value << position % 32; }
  void unsupported(unsigned) {}
  template <class Value>
  void field(unsigned position, unsigned width, Value value) {
    if (static_cast<uint32_t>(value) >> width) out_.error = "a value does not fit its field";
    fixed(position, width, static_cast<uint32_t>(value));
  }
  void signed_field(unsigned position, unsigned width, int32_t value) {
    if ((static_cast<uint32_t>(value) + (1u << (width - 1))) >> width) out_.error = "a value does not fit its field";
    fixed(position, width, static_cast<uint32_t>(value) & ((1u << width) - 1));
  }
  void bit_of(unsigned position, uint8_t mask, unsigned index) { fixed(position, 1, mask >> index & 1); }
  void operand(unsigned position, unsigned width, Operand operand) { field(position, width, operand.code); }
  void vgpr(unsigned position, Operand operand) { field(position, 8, operand.vgpr_index()); }
  void tuple(unsigned position, unsigned width, unsigned shift, Operand operand) {
    field(position, width, operand.code >> shift);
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
    if (!vector.is_none()) vgpr(32, vector);
    field(48, 7, !scalar.is_none() ? scalar.code : vector.is_none() ? kNoScratchAddress : kNoScalarBase);
  }
  void image_addresses(const Instruction& instruction) {
    const ImageFields& image = instruction.image;
    fixed(32, 8, image.addresses[0]);
    if (has_consecutive_addresses(image)) return;
    for (unsigned i = 1; i < image.address_count; ++i) fixed(56 + 8 * i, 8, image.addresses[i]);
    const unsigned extra_words = (image.address_count + 2u) / 4;
    fixed(1, 2, extra_words);
    out_.size += extra_words;
  }

 private:
  Encoded& out_;
};

bool lane_masks_are_implied(const Instruction& instruction) {
  const OpcodeInfo& op = info(instruction.opcode);
  if (op.sources[2].kind == OperandKind::LaneMask && instruction.src[2] != kVcc) return false;
  if (op.destinations[1].kind == OperandKind::LaneMask) return instruction.dst[1] == kVcc;
  return op.destinations[0].kind != OperandKind::LaneMask || op.has(kWritesExec) || instruction.dst[0] == kVcc;
}

}  // namespace

Encoded encode(const Chip& chip, unsigned wave_size, const Instruction& instruction) {
  Encoded out;
  out.error = check(chip, wave_size, instruction);
  if (!out.error) out.error = check_assemblable(chip, instruction);
  if (out.error) return out;

  Format format = chip.format(instruction.opcode);
  unsigned number = chip.number(instruction.opcode);
  if (instruction.form == Form::Vop3 && is_short_valu(format)) {
    number = promoted_number(format, number);
    format = Format::Vop3;
  }
  const FormatLayout& layout = layout_of(format);
  out.words[0] = layout.bits;
  out.size = instruction.form >= Form::Sdwa ? 2 : layout.words;

  Writer writer(out);
  writer.fixed(layout.opcode_position, layout.opcode_width, number & ((1u << layout.opcode_width) - 1));
  if (layout.opcode_top_bit >= 0) writer.fixed(layout.opcode_top_bit, 1, number >> layout.opcode_width);
  layout::Fields(writer, instruction).transfer(format);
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
  if (instruction.modifiers != Modifiers{} || !lane_masks_are_implied(instruction)) return;

  if (format != Format::Vop1 && info(instruction.opcode).sources[1].kind != OperandKind::Literal &&
      !instruction.src[1].is_vgpr()) {
    const std::optional<Opcode> swapped = with_swapped_sources(instruction.opcode);
    if (!swapped || !instruction.src[0].is_vgpr()) return;
    instruction.opcode = *swapped;
    std::swap(instruction.src[0], instruction.src[1]);
  }
  instruction.form = Form::Native;
}

}  // namespace kiln::enc
