// Words to instructions.
#include <algorithm>
#include <vector>

#include "isa/encoding/encode.h"
#include "isa/encoding/layouts.h"

namespace kiln::enc {
namespace {

// The Codec of layouts.h that reads. Words past the end read as 0; decode notices from the size.
class Reader {
 public:
  Reader(std::span<const uint32_t> words, Format format, Decoded& out) : words_(words), format_(format), out_(out) {}

  uint32_t read(unsigned position, unsigned width) const {
    return position / 32 < words_.size() ? words_[position / 32] >> position % 32 & ((uint64_t{1} << width) - 1) : 0;
  }

  void fixed(unsigned, unsigned, uint32_t) {}
  void unsupported(unsigned position) {
    if (read(position, 1)) out_.error = "an unsupported variant of the instruction";
  }
  template <class Value>
  void field(unsigned position, unsigned width, Value& value) {
    value = static_cast<Value>(read(position, width));
  }
  void signed_field(unsigned position, unsigned width, int32_t& value) {
    value = static_cast<int32_t>(read(position, width) << (32 - width)) >> (32 - width);
  }
  void bit_of(unsigned position, uint8_t& mask, unsigned index) { mask |= read(position, 1) << index; }
  void operand(unsigned position, unsigned width, Operand& operand) { field(position, width, operand.code); }
  void vgpr(unsigned position, Operand& operand) { operand = enc::vgpr(read(position, 8)); }
  void tuple(unsigned position, unsigned width, unsigned shift, Operand& operand) {
    operand = sgpr(read(position, width) << shift);
  }

  void sdwa_source(unsigned position, unsigned scalar_bit, Operand& source) {
    read(scalar_bit, 1) ? operand(position, 8, source) : vgpr(position, source);
  }
  void sdwa_mask(unsigned position, Operand& mask) {
    if (read(position + 7, 1)) operand(position, 7, mask);
  }
  void enabled_vgpr(unsigned position, unsigned enable_position, unsigned enable_width, Operand& operand) {
    if (read(enable_position, enable_width)) vgpr(position, operand);
  }
  void flat_address(Instruction& instruction) {
    const uint32_t base = read(48, 7);
    if (base != kNoScalarBase && base != kNoScratchAddress) instruction.src[1] = sgpr(base);
    if (format_ != Format::Scratch || base == kNoScalarBase) vgpr(32, instruction.src[0]);
  }
  void image_addresses(Instruction& instruction) {
    ImageFields& image = instruction.image;
    const unsigned extra_words = read(1, 2);
    image.address_count = static_cast<uint8_t>(image_address_count(instruction.opcode, image.dim, image.a16));
    if (extra_words > 0) image.address_count = std::min<uint8_t>(image.address_count, 1 + 4 * extra_words);
    for (unsigned i = 0; i < image.address_count; ++i) {
      image.addresses[i] = static_cast<uint8_t>(i > 0 && extra_words > 0 ? read(56 + 8 * i, 8) : read(32, 8) + i);
    }
    out_.size += extra_words;
  }

 private:
  std::span<const uint32_t> words_;
  Format format_;
  Decoded& out_;
};

// The opcode that each number of each format stands for.
class OpcodeIndex {
 public:
  explicit OpcodeIndex(const Chip& chip) : opcodes_(kFormatCount * kNumbersPerFormat) {
    for (size_t i = 0; i < kOpcodeCount; ++i) {
      const auto opcode = static_cast<Opcode>(i);
      const auto [format, number] = chip.encodings[i];
      opcodes_[slot(format, number)] = opcode;
      if (is_short_valu(format) && has_form(chip, opcode, Form::Vop3)) {
        opcodes_[slot(Format::Vop3, promoted_number(format, number))] = opcode;
      }
    }
  }

  std::optional<Opcode> find(Format format, unsigned number) const { return opcodes_[slot(format, number)]; }

 private:
  static constexpr size_t kNumbersPerFormat = 1024;
  static size_t slot(Format format, unsigned number) {
    return static_cast<size_t>(format) * kNumbersPerFormat + number;
  }

  std::vector<std::optional<Opcode>> opcodes_;
};

const OpcodeIndex& index_of(const Chip& chip) {
  static const std::vector<OpcodeIndex> indices = [] {
    std::vector<OpcodeIndex> all;
    for (const Chip* known : all_chips()) all.emplace_back(*known);
    return all;
  }();
  return indices[std::ranges::find(all_chips(), chip.name, &Chip::name) - all_chips().begin()];
}

std::optional<Format> format_of(uint32_t word) {
  std::optional<Format> best;
  for (size_t i = 0; i < kFormatCount; ++i) {
    const FormatLayout& layout = kFormatLayouts[i];
    if ((word & layout.mask) == layout.bits && (!best || layout.mask > layout_of(*best).mask)) best = Format(i);
  }
  return best;
}

Form short_valu_form(unsigned source_code) {
  if (source_code == kDpp8Marker || source_code == kDpp8FetchInactiveMarker) return Form::Dpp8;
  return source_code == kSdwaMarker ? Form::Sdwa : source_code == kDpp16Marker ? Form::Dpp16 : Form::Native;
}

void fill_implied_operands(Instruction& instruction) {
  const OpcodeInfo& op = info(instruction.opcode);
  for (unsigned i = 0; i < op.destination_count; ++i) {
    if (op.destinations[i].kind != OperandKind::LaneMask) continue;
    if (op.has(kWritesExec)) instruction.dst[i] = kExec;
    if (instruction.dst[i].is_none()) instruction.dst[i] = kVcc;
  }
  for (unsigned i = 0; i < op.source_count; ++i) {
    if (op.sources[i].kind == OperandKind::LaneMask && instruction.src[i].is_none()) instruction.src[i] = kVcc;
    if (op.sources[i].kind == OperandKind::Literal) instruction.src[i] = literal(0);
  }
  if (op.tied_source >= 0) instruction.src[op.tied_source] = instruction.dst[0];
  if (instruction.opcode == Opcode::v_swap_b32) instruction.dst[1] = instruction.src[0];
  if (op.has(kAtomic) && instruction.memory.glc && instruction.dst[0].is_none())
    instruction.dst[0] = instruction.src[3];
}

}  // namespace

Decoded decode(const Chip& chip, std::span<const uint32_t> words) {
  if (words.empty()) return {.error = "the code ends inside an instruction"};
  const std::optional<Format> format = format_of(words[0]);
  if (!format) return {.error = "an unknown format"};
  const FormatLayout& layout = layout_of(*format);
  Decoded out{.size = layout.words};
  Reader reader(words, *format, out);

  unsigned number = reader.read(layout.opcode_position, layout.opcode_width);
  if (layout.opcode_top_bit >= 0) number |= reader.read(layout.opcode_top_bit, 1) << layout.opcode_width;
  const std::optional<Opcode> opcode = index_of(chip).find(*format, number);
  if (!opcode) return {.error = "an unknown opcode"};

  Instruction& instruction = out.instruction;
  instruction.opcode = *opcode;
  if (*format != chip.format(*opcode)) instruction.form = Form::Vop3;
  if (is_short_valu(*format)) {
    instruction.form = short_valu_form(reader.read(0, 9));
    instruction.dpp.fetch_inactive = reader.read(0, 9) == kDpp8FetchInactiveMarker;
    if (instruction.form != Form::Native) ++out.size;
  }
  layout::Fields(reader, instruction).transfer(*format);
  fill_implied_operands(instruction);

  if (std::ranges::any_of(instruction.src, &Operand::is_literal)) {
    for (Operand& source : instruction.src) source.literal = source.is_literal() ? reader.read(32 * out.size, 32) : 0;
    ++out.size;
  }
  if (out.size > words.size()) out.error = "the code ends inside an instruction";
  return out;
}

}  // namespace kiln::enc
