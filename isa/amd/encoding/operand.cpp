// Constants: which values have inline codes, and what an operand reads from one.
#include "isa/amd/encoding/operand.h"

namespace kiln::enc {
namespace {

// 0.5, -0.5, 1, -1, 2, -2, 4, -4 and 1 / 2pi, in the order of their codes.
constexpr unsigned kFloatCount = code::kLastFloat - code::kFirstFloat + 1;
constexpr uint64_t kHalves[kFloatCount] = {0x3800, 0xb800, 0x3c00, 0xbc00, 0x4000, 0xc000, 0x4400, 0xc400, 0x3118};
constexpr uint64_t kFloats[kFloatCount] = {0x3f000000, 0xbf000000, 0x3f800000, 0xbf800000, 0x40000000,
                                           0xc0000000, 0x40800000, 0xc0800000, 0x3e22f983};
constexpr uint64_t kDoubles[kFloatCount] = {0x3fe0ull << 48, 0xbfe0ull << 48, 0x3ff0ull << 48,
                                            0xbff0ull << 48, 0x4000ull << 48, 0xc000ull << 48,
                                            0x4010ull << 48, 0xc010ull << 48, 0x3fc45f306dc9c882};

unsigned bit_width(OperandType type) {
  if (type == OperandType::B16 || type == OperandType::F16) return 16;
  return type >= OperandType::B64 ? 64 : 32;
}

uint64_t truncate(uint64_t bits, OperandType type) { return bits & (~uint64_t{0} >> (64 - bit_width(type))); }

const uint64_t* float_constants(OperandType type) {
  if (type == OperandType::F16 || type == OperandType::F16x2) return kHalves;
  return bit_width(type) == 64 ? kDoubles : kFloats;
}

/// code::kLiteral if there is no inline one.
uint16_t code_of_constant(uint64_t bits, OperandType type) {
  const unsigned unused = 64 - bit_width(type);
  const int64_t value = static_cast<int64_t>(bits << unused) >> unused;
  if (value >= 0 && value <= 64) return code::kZero + value;
  if (value >= -16 && value < 0) return code::kMinusOne - 1 - value;
  const uint64_t* floats = float_constants(type);
  const uint64_t sought = truncate(bits, type);
  // All but the last are powers of two, and so have a low byte of 0.
  for (unsigned i = sought % 256 == 0 ? 0 : kFloatCount - 1; i < kFloatCount; ++i) {
    if (floats[i] == sought) return code::kFirstFloat + i;
  }
  return code::kLiteral;
}

}  // namespace

std::optional<uint16_t> inline_constant(uint64_t bits, OperandType type) {
  const uint16_t found = code_of_constant(bits, type);
  return found == code::kLiteral ? std::nullopt : std::optional(found);
}

Operand constant(uint32_t bits, OperandType type) {
  const uint16_t found = code_of_constant(bits, type);
  return found == code::kLiteral ? literal(static_cast<uint32_t>(truncate(bits, type))) : Operand{found};
}

std::optional<Operand> constant64(uint64_t bits, OperandType type) {
  if (const auto code = inline_constant(bits, type)) return Operand{*code};
  const Operand candidate = literal(static_cast<uint32_t>(type == OperandType::F64 ? bits >> 32 : bits));
  // The assembler would read a small high dword as an inline integer.
  if (constant_value(candidate, type) != bits || inline_constant(candidate.literal, type)) return std::nullopt;
  return candidate;
}

uint64_t constant_value(Operand operand, OperandType type) {
  if (operand.is_literal()) {
    if (type == OperandType::F64) return uint64_t{operand.literal} << 32;
    if (type == OperandType::I64) return static_cast<uint64_t>(int64_t{static_cast<int32_t>(operand.literal)});
    return truncate(operand.literal, type);
  }
  if (operand.code >= code::kFirstFloat) return truncate(float_constants(type)[operand.code - code::kFirstFloat], type);
  const int64_t value =
      operand.code < code::kMinusOne ? operand.code - code::kZero : code::kMinusOne - 1 - operand.code;
  return truncate(static_cast<uint64_t>(value), type);
}

}  // namespace kiln::enc
