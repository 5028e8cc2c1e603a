// Five in six instructions are arithmetic on ordinary registers and constants, waits or branches, to which few of the
// rules of check.cpp can apply. Two tables settle those few, and whatever they leave in doubt goes the full way. The
// tests compare both ways on every opcode.
#include "isa/amd/encoding/plain.h"

#include <algorithm>
#include <array>

#include "isa/amd/encoding/layouts.h"

namespace kiln::enc {
namespace {

// The sorts of operand, as bits. M0, null and the like have rules of their own, and so are of no sort.
enum Sort : uint8_t {
  kAbsent = 1,
  kVector = 2,
  kOddSgpr = 4,
  kEvenSgpr = 8,  // It may begin a pair.
  kInlined = 16,
  kTrailing = 32,
  kIsVcc = 64,
  kIsExec = 128,

  kSgpr = kOddSgpr | kEvenSgpr,
  kMask = kEvenSgpr | kIsVcc,
  kOnBus = kSgpr | kIsVcc | kTrailing,
};

constexpr auto kSortOfCode = [] {
  std::array<uint8_t, code::kNone + 1> sorts{};
  for (uint16_t n = 0; n <= code::kNone; ++n) {
    const Operand operand{n};
    if (operand.is_none()) sorts[n] = kAbsent;
    if (operand.is_vgpr()) sorts[n] = kVector;
    if (n < code::kFlatScratch) sorts[n] = n % 2 == 0 ? kEvenSgpr : kOddSgpr;
    if (operand.is_inline_constant()) sorts[n] = kInlined;
    if (operand.is_literal()) sorts[n] = kTrailing;
  }
  sorts[code::kVccLo] = kIsVcc;
  sorts[code::kExecLo] = kIsExec;
  return sorts;
}();

/// The sorts that each operand takes: none, if the opcode is not plain.
struct PlainOpcode {
  uint8_t result = 0;
  std::array<uint8_t, 3> sources{};
  uint8_t floats = 0;  // The sources that take neg and abs.
};

bool is_word(OperandShape shape) {
  return shape.dwords == 1 && (shape.type == OperandType::B32 || shape.type == OperandType::F32);
}

uint8_t vector_sorts(OperandShape shape) {
  if (shape.kind == OperandKind::None) return kAbsent;
  if (shape.kind == OperandKind::LaneMask) return kMask;
  if (!is_word(shape)) return 0;
  if (shape.kind == OperandKind::Any) return kVector | kSgpr | kInlined | kTrailing;
  return shape.kind == OperandKind::Vgpr ? kVector : shape.kind == OperandKind::Literal ? kTrailing : 0;
}

uint8_t scalar_sorts(OperandShape shape) {
  if (shape.kind == OperandKind::None) return kAbsent;
  const bool is_pair = shape.type == OperandType::B64;
  if (!is_pair && (shape.type != OperandType::B32 || shape.dwords != 1)) return 0;
  const uint8_t registers = kMask | kIsExec | (is_pair ? 0 : kOddSgpr);
  if (shape.kind == OperandKind::Scalar) return registers | kInlined | kTrailing;
  return shape.kind == OperandKind::Sgpr ? registers : 0;
}

PlainOpcode describe_vector(Opcode opcode, const OpcodeInfo& op) {
  constexpr uint64_t kHarmless =
      kCommutative | kTranscendental | kSaturates | kNativeOnly | kNoSdwa | kNoDpp | kReadsM0 | kInterpolates | kMixed;
  if (op.has(~kHarmless) || op.destination_count != 1 || op.source_count == 0 || op.source_count > 3) return {};
  if (opcode == Opcode::v_alignbit_b32 || opcode == Opcode::v_alignbyte_b32) return {};  // See assemblable.cpp.
  const OperandShape result = op.destinations[0];
  const bool gives_a_vgpr =
      result.kind == OperandKind::Vgpr && result.dwords == 1 && (!result.is_16_bit() || op.has(kMixed));
  PlainOpcode plain{gives_a_vgpr ? kVector : result.kind == OperandKind::LaneMask ? kMask : Sort{}};
  for (unsigned n = 0; n < plain.sources.size(); ++n)
    plain.sources[n] = vector_sorts(op.sources[n]) & ~(op.has(kMixed) ? kTrailing : 0);
  plain.floats = static_cast<uint8_t>(float_sources({opcode}, op));
  return plain;
}

PlainOpcode describe_scalar(const OpcodeInfo& op) {
  constexpr uint64_t kHarmless = kCommutative | kWritesScc | kReadsScc | kWritesExec | kReadsExec;
  if (op.has(~kHarmless) || op.tied_source >= 0 || op.destination_count + op.source_count < 2) return {};
  if (op.destination_count > 1 || op.source_count > 2) return {};
  return {scalar_sorts(op.destinations[0]), {scalar_sorts(op.sources[0]), scalar_sorts(op.sources[1]), kAbsent}};
}

PlainOpcode describe_plain(Opcode opcode) {
  using enum Opcode;
  constexpr std::array kControls{s_waitcnt, s_clause, s_delay_alu, s_sendmsg, s_endpgm, s_nop};
  const OpcodeInfo& op = info(opcode);
  if (op.unit == Unit::Valu) return describe_vector(opcode, op);
  if (op.unit == Unit::Salu) return describe_scalar(op);
  const bool is_plain = op.unit == Unit::Control && (op.has(kBranch) || std::ranges::count(kControls, opcode) != 0);
  return is_plain ? PlainOpcode{kAbsent, {kAbsent, kAbsent, kAbsent}} : PlainOpcode{};
}

[[gnu::noinline]] std::array<PlainOpcode, kOpcodeCount> describe_all() {
  std::array<PlainOpcode, kOpcodeCount> all;
  for (size_t n = 0; n < kOpcodeCount; ++n) all[n] = describe_plain(static_cast<Opcode>(n));
  return all;
}

uint32_t first_word(const Chip& chip, Format format, unsigned number) {
  const FormatLayout& layout = chip.instruction_set->layout_of(format);
  return layout.bits | number << layout.opcode_position;
}

/// An absent operand leaves its field 0.
uint32_t field_of(Operand operand) { return operand.code % code::kNone; }

/// Each of these returns the number of its words, or 0 if the instruction is not plain after all.
class PlainWriter {
 public:
  PlainWriter(const Chip& chip, const Instruction& instruction, uint32_t* words)
      : chip_(chip), i_(instruction), op_(info(instruction.opcode)), format_(chip.format(i_.opcode)), words_(words) {}

  unsigned write(uint8_t floats, bool has_literal) {
    const bool is_native = i_.form == Form::Native;
    if (is_short_valu(format_) && is_native) return short_vector();
    if (op_.unit != Unit::Valu) return is_native && i_.modifiers == Modifiers{} ? scalar() : 0;
    if (has_literal && !chip_.has(Feature::Vop3Literal)) return 0;
    if (format_ == Format::Vintrp) return is_native ? interpolation() : 0;
    if (((i_.modifiers.neg | i_.modifiers.abs) & ~floats) != 0 || i_.modifiers.neg_hi != 0) return 0;
    if (op_.has(kMixed)) return mixed();
    return is_short_valu(format_) || format_ == Format::Vop3 ? wide_vector() : 0;
  }

 private:
  unsigned one_word(uint32_t fields) {
    words_[0] = first_word(chip_, format_, chip_.number(i_.opcode)) | fields;
    return 1;
  }

  unsigned two_words(Format format, uint32_t low_fields, uint32_t high_fields) {
    const Modifiers& modifiers = i_.modifiers;
    const unsigned number = promoted_number(chip_, format_, chip_.number(i_.opcode));
    words_[0] = first_word(chip_, format, number) | low_fields | uint32_t{modifiers.clamp} << 15 | modifiers.abs << 8 |
                i_.dst[0].code % code::kFirstVgpr;
    words_[1] = uint32_t{modifiers.neg} << 29 | high_fields | field_of(i_.src[2]) << 18 | field_of(i_.src[1]) << 9 |
                field_of(i_.src[0]);
    return 2;
  }

  unsigned scalar() {
    if (format_ == Format::Sopk) return 0;
    if (format_ != Format::Sopp) return one_word(field_of(i_.dst[0]) << 16 | field_of(i_.src[1]) << 8 | i_.src[0].code);
    const int32_t most = op_.has(kSignedImmediate) ? INT16_MAX : op_.has(kImmediate) ? UINT16_MAX : 0;
    return i_.immediate >= 0 && i_.immediate <= most ? one_word(i_.immediate) : 0;
  }

  unsigned short_vector() {
    if (i_.modifiers != Modifiers{}) return 0;
    if (format_ == Format::Vop1) return one_word(i_.dst[0].vgpr_index() << 17 | i_.src[0].code);
    const Operand second = i_.src[op_.sources[1].kind == OperandKind::Literal ? 2 : 1];
    if (!second.is_vgpr() || (op_.sources[2].kind == OperandKind::LaneMask && i_.src[2] != kVcc)) return 0;
    const uint32_t sources = second.vgpr_index() << 9 | i_.src[0].code;
    if (format_ == Format::Vop2) return one_word(i_.dst[0].vgpr_index() << 17 | sources);
    return i_.dst[0] == kVcc ? one_word(sources) : 0;
  }

  unsigned interpolation() {
    const InterpolationFields& fields = i_.interpolation;
    if (i_.modifiers != Modifiers{} || fields.parameter > InterpolationParameter::P0) return 0;
    if (fields.attribute > 32 || fields.channel > 3) return 0;
    return one_word(i_.dst[0].vgpr_index() << 18 | fields.attribute << 10 | fields.channel << 8 |
                    i_.src[0].vgpr_index());
  }

  unsigned wide_vector() {
    const Modifiers& modifiers = i_.modifiers;
    if (op_.has(kNativeOnly | kInterpolates) || op_.tied_source >= 0) return 0;
    if ((modifiers.op_sel | modifiers.op_sel_hi) != 0 || modifiers.omod > OutputModifier::Half) return 0;
    if ((modifiers.clamp || modifiers.omod != OutputModifier::None) && !op_.destinations[0].is_float()) return 0;
    const auto lies_in_result = [&](Operand source) { return source.code / 2 == i_.dst[0].code / 2; };
    if (!i_.dst[0].is_vgpr() && std::ranges::any_of(i_.src, lies_in_result)) return 0;
    return two_words(Format::Vop3, 0, static_cast<uint32_t>(modifiers.omod) << 27);
  }

  unsigned mixed() {
    const Modifiers& modifiers = i_.modifiers;
    if ((modifiers.op_sel | modifiers.op_sel_hi) > 0b111 || modifiers.omod != OutputModifier::None) return 0;
    return two_words(Format::Vop3p, modifiers.op_sel << 11 | (modifiers.op_sel_hi >> 2) << 14,
                     (modifiers.op_sel_hi & 0b11) << 27);
  }

  const Chip& chip_;
  const Instruction& i_;
  const OpcodeInfo& op_;
  const Format format_;
  uint32_t* const words_;
};

/// Whether there is just one trailing word, and it may stand.
bool has_legal_literal(const Instruction& instruction, const OpcodeInfo& op, uint32_t& literal) {
  unsigned count = 0;
  for (unsigned n = 0; n < op.source_count; ++n) {
    if (!instruction.src[n].is_literal()) continue;
    literal = instruction.src[n].literal;
    if (++count > 1 || !constant(literal, op.sources[n].type).is_literal()) return false;
  }
  return true;
}

}  // namespace

[[gnu::flatten]] bool encode_plain(const Chip& chip, const Instruction& instruction, Encoded& out) {
  static const auto plain_opcodes = describe_all();
  const PlainOpcode& plain = plain_opcodes[static_cast<size_t>(instruction.opcode)];
  const auto sort_of = [](Operand operand) -> unsigned { return kSortOfCode[std::min(operand.code, code::kNone)]; };
  if ((sort_of(instruction.dst[0]) & plain.result) == 0) return false;
  const auto source = [&](unsigned n) { return sort_of(instruction.src[n]) & plain.sources[n]; };
  const std::array sorts{source(0), source(1), source(2)};
  if (sorts[0] * sorts[1] * sorts[2] == 0 || !chip.has(instruction.opcode) || instruction.form > Form::Vop3)
    return false;
  if (!instruction.dst[1].is_none() || !instruction.src[3].is_none()) return false;
  if (instruction.memory.tfe || instruction.image.lwe || chip.max_vgprs != code::kNone - code::kFirstVgpr) return false;
  const OpcodeInfo& op = info(instruction.opcode);
  if (op.tied_source >= 0 && instruction.src[op.tied_source] != instruction.dst[0]) return false;
  const auto is_on_bus = [&](unsigned n) { return unsigned{(sorts[n] & kOnBus) != 0}; };
  if (is_on_bus(0) + is_on_bus(1) + is_on_bus(2) > chip.constant_bus_limit && op.unit == Unit::Valu) return false;

  const bool has_literal = ((sorts[0] | sorts[1] | sorts[2]) & kTrailing) != 0;
  uint32_t literal = 0;
  if (has_literal && !has_legal_literal(instruction, op, literal)) return false;
  const unsigned size = PlainWriter(chip, instruction, out.words.data()).write(plain.floats, has_literal);
  if (size == 0) return false;
  out.words[size] = literal;
  out.size = size + has_literal;
  return true;
}

}  // namespace kiln::enc
