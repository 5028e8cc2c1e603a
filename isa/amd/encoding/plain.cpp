// Two in three instructions are vector arithmetic on ordinary registers and constants, to which few of the rules of
// check.cpp can apply. Two tables settle those few, and whatever they leave in doubt goes the full way. The tests
// compare both ways on every opcode.
#include "isa/amd/encoding/plain.h"

#include <algorithm>
#include <array>

#include "isa/amd/encoding/layouts.h"

namespace kiln::enc {
namespace {

// The sorts of operand, as bits. VCC, M0, EXEC and the like have rules of their own, and so are of no sort.
enum Sort : uint8_t { kAbsent = 1, kVector = 2, kScalar = 4, kInlined = 8, kTrailing = 16 };

constexpr auto kSortOfCode = [] {
  std::array<uint8_t, code::kNone + 1> sorts{};
  for (uint16_t n = 0; n <= code::kNone; ++n) {
    const Operand operand{n};
    if (operand.is_none()) sorts[n] = kAbsent;
    if (operand.is_vgpr()) sorts[n] = kVector;
    if (n < code::kFlatScratch) sorts[n] = kScalar;
    if (operand.is_inline_constant()) sorts[n] = kInlined;
    if (operand.is_literal()) sorts[n] = kTrailing;
  }
  return sorts;
}();

struct PlainOpcode {
  std::array<uint8_t, 3> sorts{};  // Those that each source takes: none, if the opcode is not plain.
  uint8_t floats = 0;              // The sources that take neg and abs.
};

bool is_word(OperandShape shape) {
  return shape.dwords == 1 && (shape.type == OperandType::B32 || shape.type == OperandType::F32);
}

uint8_t sorts_of(OperandShape shape) {
  if (shape.kind == OperandKind::None) return kAbsent;
  if (!is_word(shape)) return 0;
  if (shape.kind == OperandKind::Any) return kVector | kScalar | kInlined | kTrailing;
  return shape.kind == OperandKind::Vgpr ? kVector : shape.kind == OperandKind::Literal ? kTrailing : 0;
}

PlainOpcode describe_plain(const OpcodeInfo& op) {
  constexpr uint64_t kHarmless =
      kCommutative | kTranscendental | kSaturates | kNativeOnly | kNoSdwa | kNoDpp | kReadsM0 | kInterpolates;
  const OperandShape result = op.destinations[0];
  const bool gives_a_vgpr = op.destination_count == 1 && result.kind == OperandKind::Vgpr && result.dwords == 1;
  if (op.unit != Unit::Valu || op.has(~kHarmless) || !gives_a_vgpr || result.is_16_bit()) return {};
  if (op.source_count == 0 || op.source_count > 3) return {};
  PlainOpcode plain;
  for (unsigned n = 0; n < plain.sorts.size(); ++n) {
    plain.sorts[n] = sorts_of(op.sources[n]);
    if (op.sources[n].is_float() && static_cast<int>(n) != op.tied_source) plain.floats |= 1 << n;
  }
  return plain;
}

const PlainOpcode& plain_opcode(Opcode opcode) {
  static const auto table = [] {
    std::array<PlainOpcode, kOpcodeCount> all;
    for (size_t n = 0; n < kOpcodeCount; ++n) all[n] = describe_plain(kOpcodeInfo[n]);
    return all;
  }();
  return table[static_cast<size_t>(opcode)];
}

uint32_t first_word(const Chip& chip, Format format, unsigned number) {
  const FormatLayout& layout = chip.instruction_set->layout_of(format);
  return layout.bits | number << layout.opcode_position;
}

bool write_short(const Chip& chip, const Instruction& instruction, const OpcodeInfo& op, Encoded& out) {
  const Format format = chip.format(instruction.opcode);
  const Operand second = instruction.src[op.sources[1].kind == OperandKind::Literal ? 2 : 1];
  if (instruction.modifiers != Modifiers{} || (format == Format::Vop2 && !second.is_vgpr())) return false;
  const uint32_t second_field = format == Format::Vop2 ? second.vgpr_index() << 9 : 0;
  out.words[0] = first_word(chip, format, chip.number(instruction.opcode)) | instruction.dst[0].vgpr_index() << 17 |
                 second_field | instruction.src[0].code;
  out.size = 1;
  return true;
}

bool write_interpolation(const Chip& chip, const Instruction& instruction, Encoded& out) {
  const InterpolationFields& fields = instruction.interpolation;
  if (instruction.form != Form::Native || instruction.modifiers != Modifiers{}) return false;
  if (fields.attribute > 32 || fields.channel > 3 || fields.parameter > InterpolationParameter::P0) return false;
  out.words[0] = first_word(chip, Format::Vintrp, chip.number(instruction.opcode)) |
                 instruction.dst[0].vgpr_index() << 18 | fields.attribute << 10 | fields.channel << 8 |
                 instruction.src[0].vgpr_index();
  out.size = 1;
  return true;
}

bool write_wide(const Chip& chip, const Instruction& instruction, const OpcodeInfo& op, Encoded& out) {
  const Modifiers& modifiers = instruction.modifiers;
  if (op.has(kNativeOnly | kInterpolates) || op.tied_source >= 0) return false;
  if (((modifiers.neg | modifiers.abs) & ~plain_opcode(instruction.opcode).floats) != 0) return false;
  if ((modifiers.op_sel | modifiers.op_sel_hi | modifiers.neg_hi) != 0 || modifiers.omod > OutputModifier::Half)
    return false;
  if ((modifiers.clamp || modifiers.omod != OutputModifier::None) && !op.destinations[0].is_float()) return false;
  const auto source = [&](unsigned n) -> uint32_t { return instruction.src[n].code % code::kNone; };
  const unsigned number = promoted_number(chip, chip.format(instruction.opcode), chip.number(instruction.opcode));
  out.words[0] = first_word(chip, Format::Vop3, number) | uint32_t{modifiers.clamp} << 15 | modifiers.abs << 8 |
                 instruction.dst[0].vgpr_index();
  out.words[1] = uint32_t{modifiers.neg} << 29 | static_cast<uint32_t>(modifiers.omod) << 27 | source(2) << 18 |
                 source(1) << 9 | source(0);
  out.size = 2;
  return true;
}

/// Whether the one trailing word, if there is any, may stand.
bool has_legal_literal(const Instruction& instruction, const OpcodeInfo& op, uint32_t& literal) {
  unsigned count = 0;
  for (unsigned n = 0; n < op.source_count; ++n) {
    if (!instruction.src[n].is_literal()) continue;
    literal = instruction.src[n].literal;
    if (++count > 1 || inline_constant(literal, op.sources[n].type)) return false;
  }
  return true;
}

}  // namespace

bool encode_plain(const Chip& chip, const Instruction& instruction, Encoded& out) {
  const PlainOpcode& plain = plain_opcode(instruction.opcode);
  const auto sort_of = [&](unsigned n) -> unsigned {
    return kSortOfCode[std::min(instruction.src[n].code, code::kNone)] & plain.sorts[n];
  };
  const std::array sorts{sort_of(0), sort_of(1), sort_of(2)};
  if (sorts[0] * sorts[1] * sorts[2] == 0 || !chip.has(instruction.opcode) || instruction.form > Form::Vop3)
    return false;
  if (!instruction.dst[0].is_vgpr() || !instruction.dst[1].is_none() || !instruction.src[3].is_none()) return false;
  if (instruction.memory.tfe || instruction.image.lwe || chip.max_vgprs != code::kNone - code::kFirstVgpr) return false;
  const OpcodeInfo& op = info(instruction.opcode);
  if (op.tied_source >= 0 && instruction.src[op.tied_source] != instruction.dst[0]) return false;
  const auto is_on_bus = [&](unsigned n) { return unsigned{(sorts[n] & (kScalar | kTrailing)) != 0}; };
  if (is_on_bus(0) + is_on_bus(1) + is_on_bus(2) > chip.constant_bus_limit) return false;

  const Format format = chip.format(instruction.opcode);
  const bool can_be_short = format == Format::Vop1 || format == Format::Vop2;
  const bool is_short = can_be_short && instruction.form == Form::Native;
  const bool has_literal = ((sorts[0] | sorts[1] | sorts[2]) & kTrailing) != 0;
  uint32_t literal = 0;
  if (has_literal && !((is_short || chip.has(Feature::Vop3Literal)) && has_legal_literal(instruction, op, literal)))
    return false;
  if (format == Format::Vintrp) return write_interpolation(chip, instruction, out);
  if (!can_be_short && format != Format::Vop3) return false;
  if (!(is_short ? write_short(chip, instruction, op, out) : write_wide(chip, instruction, op, out))) return false;
  out.words[out.size] = literal;
  out.size += has_literal;
  return true;
}

}  // namespace kiln::enc
