// Words to instructions.
#include <algorithm>
#include <map>
#include <mutex>
#include <vector>

#include "isa/amd/encoding/dual.h"
#include "isa/amd/encoding/encode.h"
#include "isa/amd/encoding/layouts.h"

namespace kiln::enc {
namespace {

// The Codec of layouts.h that reads. Words past the end read as 0; decode notices from the size.
class Reader {
 public:
  Reader(const Chip& chip, std::span<const uint32_t> words, Format format, Decoded& out)
      : chip_(chip), set_(*chip.instruction_set), words_(words), format_(format), out_(out) {}

  uint32_t read(unsigned position, unsigned width) const {
    return position / 32 < words_.size() ? words_[position / 32] >> position % 32 & ((uint64_t{1} << width) - 1) : 0;
  }

  void fixed(unsigned, unsigned, uint32_t) {}
  void unsupported(unsigned position) {
    if (position != kNoField && read(position, 1)) out_.error = "an unsupported variant of the instruction";
  }
  template <class Value>
  void field(unsigned position, unsigned width, Value& value) {
    value = static_cast<Value>(read(position, width));
  }
  template <class Value>
  void optional(unsigned position, unsigned width, Value& value) {
    if (position != kNoField) field(position, width, value);
  }
  void cleared_by(unsigned position, bool& value) { value = position != kNoField && !read(position, 1); }
  void signed_field(unsigned position, unsigned width, int32_t& value) {
    value = static_cast<int32_t>(read(position, width) << (32 - width)) >> (32 - width);
  }
  void bit_of(unsigned position, uint8_t& mask, unsigned index) { mask |= read(position, 1) << index; }
  void operand(unsigned position, unsigned width, Operand& operand) {
    operand.code = static_cast<uint16_t>(set_.translate(read(position, width)));
  }
  void vgpr(unsigned position, Operand& operand) { operand = enc::vgpr(read(position, 8)); }
  void tuple(unsigned position, unsigned width, unsigned shift, Operand& operand) {
    operand = sgpr(read(position, width) << shift);
  }

  void half(unsigned position, Operand& operand, uint8_t& op_sel, unsigned index) {
    if (!operand.is_vgpr()) return;
    bit_of(position, op_sel, index);
    operand = enc::vgpr(operand.vgpr_index() % 128);
  }
  void layered(unsigned position, ImageDim& dim) { dim = read(position, 1) ? ImageDim::D2Array : ImageDim::D2; }
  void enabled_scalar_offsets(Instruction& instruction) {
    const bool has_immediate = read(set_.smem.immediate_enable, 1);
    instruction.src[1] = kNull;
    has_immediate ? signed_field(32, 21, instruction.memory.offset) : operand(32, 7, instruction.src[1]);
    if (read(set_.smem.register_enable, 1)) operand(57, 7, instruction.src[1]);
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
    const FlatPositions& at = set_.flat;
    const uint32_t base = read(at.base, 7);
    const uint32_t no_base = format_ == Format::Flat ? at.no_base_in_flat : at.no_base;
    if (base != no_base && base != at.no_address) operand(at.base, 7, instruction.src[1]);
    const bool has_vgpr = at.scratch_vgpr_enable == kNoField ? base == no_base : read(at.scratch_vgpr_enable, 1);
    if (format_ != Format::Scratch || has_vgpr) vgpr(at.address, instruction.src[0]);
  }
  void image_addresses(const ImagePositions& at, Instruction& instruction) {
    ImageFields& image = instruction.image;
    const unsigned extra_words = read(at.extra_words, at.extra_words_width);
    const unsigned fields = at.always_scatters() ? chip_.max_scattered_addresses : 1 + 4 * extra_words;
    image.address_count = static_cast<uint8_t>(image_address_count(instruction.opcode, image.dim, image.a16));
    if (extra_words > 0 && fields < chip_.max_scattered_addresses)
      image.address_count = std::min<uint8_t>(image.address_count, fields);
    for (unsigned i = 0; i < image.address_count; ++i)
      image.addresses[i] = static_cast<uint8_t>(i >= fields ? image.addresses[i - 1] + 1 : read(at.address(i), 8));
    out_.size += extra_words;
  }

 private:
  const Chip& chip_;
  const InstructionSet& set_;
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
      if (!chip.has(opcode)) continue;
      const auto [format, number] = chip.encodings[i];
      opcodes_[slot(chip.instruction_set->word_format(format, info(opcode)), number)] = opcode;
      if (is_short_valu(format) && has_form(chip, opcode, Form::Vop3)) {
        opcodes_[slot(Format::Vop3, promoted_number(chip, format, number))] = opcode;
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

// Made when first needed, one for each family.
const OpcodeIndex& index_of(const Chip& chip) {
  static std::mutex mutex;
  static std::map<const OpcodeEncoding*, OpcodeIndex> indices;
  const std::scoped_lock lock(mutex);
  return indices.try_emplace(chip.encodings.data(), chip).first->second;
}

std::optional<Format> format_of(const InstructionSet& set, uint32_t word) {
  std::optional<Format> best;
  for (size_t i = 0; i < kFormatCount; ++i) {
    const FormatLayout& layout = set.formats[i];
    if ((word & layout.mask) == layout.bits && (!best || layout.mask > set.layout_of(*best).mask)) best = Format(i);
  }
  return best;
}

// Source 0's code tells of a further word.
void read_form(const Chip& chip, const Reader& reader, Format format, Instruction& instruction) {
  if (format == Format::Vop3 && format != chip.format(instruction.opcode)) instruction.form = Form::Vop3;
  const bool wide = (format == Format::Vop3 || format == Format::Vop3p) && chip.has(Feature::Vop3Dpp);
  if (!wide && !is_short_valu(format)) return;
  const unsigned marker = reader.read(wide ? 32 : 0, 9);
  if (marker == kSdwaMarker && !wide) instruction.form = Form::Sdwa;
  if (marker == kDpp16Marker) instruction.form = wide ? Form::Vop3Dpp16 : Form::Dpp16;
  if (marker == kDpp8Marker || marker == kDpp8FetchInactiveMarker)
    instruction.form = wide ? Form::Vop3Dpp8 : Form::Dpp8;
  instruction.dpp.fetch_inactive = marker == kDpp8FetchInactiveMarker;
}

}  // namespace

void fill_implied_operands(const Chip& chip, Instruction& instruction) {
  const OpcodeInfo& op = info(instruction.opcode);
  for (unsigned i = 0; i < op.destination_count; ++i) {
    if (op.destinations[i].kind != OperandKind::LaneMask) continue;
    if (writes_only_exec(chip, op)) instruction.dst[i] = kExec;
    if (instruction.dst[i].is_none()) instruction.dst[i] = kVcc;
  }
  for (unsigned i = 0; i < op.source_count; ++i) {
    if (op.sources[i].kind == OperandKind::LaneMask && instruction.src[i].is_none()) instruction.src[i] = kVcc;
    if (op.sources[i].kind == OperandKind::Literal) instruction.src[i] = literal(0);
  }
  if (op.tied_source >= 0) instruction.src[op.tied_source] = instruction.dst[0];
  if (is_swap(instruction.opcode)) instruction.dst[1] = instruction.src[0];
  if (op.has(kAtomic) && instruction.memory.glc && instruction.dst[0].is_none())
    instruction.dst[0] = instruction.src[3];
}

Decoded decode(const Chip& chip, std::span<const uint32_t> words) {
  if (words.empty()) return {.error = "the code ends inside an instruction"};
  if (is_dual(chip, words[0])) return decode_dual(chip, words);
  const std::optional<Format> format = format_of(*chip.instruction_set, words[0]);
  if (!format) return {.error = "an unknown format"};
  const FormatLayout& layout = chip.instruction_set->layout_of(*format);
  Decoded out{.size = layout.words};
  Reader reader(chip, words, *format, out);

  unsigned number = reader.read(layout.opcode_position, layout.opcode_width);
  if (layout.opcode_top_bit != kNoField) number |= reader.read(layout.opcode_top_bit, 1) << layout.opcode_width;
  const std::optional<Opcode> opcode = index_of(chip).find(*format, number);
  if (!opcode) return {.error = "an unknown opcode"};

  Instruction& instruction = out.instruction;
  instruction.opcode = *opcode;
  read_form(chip, reader, *format, instruction);
  out.size += instruction.form >= Form::Sdwa;
  layout::Fields(chip, reader, instruction).transfer(*format);
  fill_implied_operands(chip, instruction);

  if (std::ranges::any_of(instruction.src, &Operand::is_literal)) {
    for (Operand& source : instruction.src) source.literal = source.is_literal() ? reader.read(32 * out.size, 32) : 0;
    ++out.size;
  }
  if (out.size > words.size()) out.error = "the code ends inside an instruction";
  return out;
}

}  // namespace kiln::enc
