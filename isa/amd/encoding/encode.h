// Instructions to words and back. Nothing here allocates or throws; errors are static strings.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>

#include "isa/amd/encoding/chip.h"
#include "isa/amd/encoding/instruction.h"

namespace kiln::enc {

inline constexpr unsigned kMaxInstructionWords = 5;

struct Encoded {
  std::array<uint32_t, kMaxInstructionWords> words{};
  unsigned size = 0;
  const char* error = nullptr;

  std::span<const uint32_t> span() const { return {words.data(), size}; }
};

// The first hardware rule that the instruction breaks, or null: operand kinds, alignment, the constant bus,
// literals, and the range of every field.
const char* check(const Chip& chip, unsigned wave_size, const Instruction& instruction);

// Checks, then encodes. Also refuses what the chip would run but LLVM's assembler could not reproduce from our text.
Encoded encode(const Chip& chip, unsigned wave_size, const Instruction& instruction);

// Gives a VALU instruction in the Native or Vop3 form the shorter of the two that is legal, exchanging sources 0
// and 1 (and the opcode, see with_swapped_sources) where that helps. Leaves any other instruction alone.
void choose_shortest_form(const Chip& chip, Instruction& instruction);

// Whether the chip has the opcode in this form.
bool has_form(const Chip& chip, Opcode opcode, Form form);
// The distinct scalar values that a VALU instruction with this opcode may read.
unsigned constant_bus_limit(const Chip& chip, Opcode opcode);

struct Decoded {
  Instruction instruction;
  unsigned size = 0;  // In dwords.
  const char* error = nullptr;
  std::optional<Instruction> partner;  // The second of a pair: see dual.h.
};

// The instruction at the start of these words. It is not checked.
Decoded decode(const Chip& chip, std::span<const uint32_t> words);

}  // namespace kiln::enc
