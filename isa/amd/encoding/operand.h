// An operand: a register or a constant, named by its 9-bit source code.
#pragma once

#include <cstdint>
#include <optional>

#include "isa/amd/encoding/opcode.h"

namespace kiln::enc {

// Source codes, as RDNA2 has them: the encoder translates. 0-105 are SGPRs, 128-208 and 240-248 inline constants,
// 256-511 VGPRs.
namespace code {
inline constexpr uint16_t kFlatScratch = 102;  // A pair, with Feature::FlatScratchSgprs.
inline constexpr uint16_t kVccLo = 106, kVccHi = 107, kM0 = 124, kNull = 125, kExecLo = 126, kExecHi = 127;
inline constexpr uint16_t kFirstTrapRegister = 108;  // ttmp0 to ttmp15, which a shader can only read.
inline constexpr uint16_t kZero = 128, kMinusOne = 193, kMinusSixteen = 208, kFirstFloat = 240, kLastFloat = 248;
inline constexpr uint16_t kVccz = 251, kExecz = 252, kScc = 253, kLiteral = 255, kFirstVgpr = 256, kNone = 512;
}  // namespace code

// A tuple is named by its first register; the opcode says how long it is.
struct Operand {
  uint16_t code = code::kNone;
  uint32_t literal = 0;  // 0 unless is_literal().

  constexpr bool is_none() const { return code == code::kNone; }
  constexpr bool is_vgpr() const { return code >= code::kFirstVgpr && code < code::kNone; }
  constexpr bool is_scalar_register() const { return code < code::kZero; }
  constexpr bool is_trap_register() const { return code >= code::kFirstTrapRegister && code < code::kM0; }
  constexpr bool is_literal() const { return code == code::kLiteral; }
  constexpr bool is_inline_constant() const {
    return (code >= code::kZero && code <= code::kMinusSixteen) ||
           (code >= code::kFirstFloat && code <= code::kLastFloat);
  }
  constexpr bool is_constant() const { return is_literal() || is_inline_constant(); }
  constexpr unsigned vgpr_index() const { return code - code::kFirstVgpr; }

  friend constexpr bool operator==(const Operand&, const Operand&) = default;
};

constexpr Operand sgpr(unsigned index) { return {static_cast<uint16_t>(index)}; }
constexpr Operand vgpr(unsigned index) { return {static_cast<uint16_t>(code::kFirstVgpr + index)}; }
constexpr Operand trap_register(unsigned index) { return sgpr(code::kFirstTrapRegister + index); }
// For OperandKind::Literal. Elsewhere use constant(): encode refuses a literal whose value has an inline code.
constexpr Operand literal(uint32_t value) { return {code::kLiteral, value}; }

inline constexpr Operand kVcc{code::kVccLo}, kVccHi{code::kVccHi}, kExec{code::kExecLo}, kExecHi{code::kExecHi};
inline constexpr Operand kM0{code::kM0}, kNull{code::kNull}, kScc{code::kScc};

// The inline constant that an operand of this type reads as these bits, if there is one.
std::optional<uint16_t> inline_constant(uint64_t bits, OperandType type = OperandType::B32);

// An inline constant if there is one, else a literal. For types of at most 32 bits.
Operand constant(uint32_t bits, OperandType type = OperandType::B32);
// The same for 64-bit types, where a literal is the high dword of an F64, and is extended for B64 and I64.
std::optional<Operand> constant64(uint64_t bits, OperandType type);

// What an operand of this type reads from an inline constant or a literal.
uint64_t constant_value(Operand operand, OperandType type);

}  // namespace kiln::enc
