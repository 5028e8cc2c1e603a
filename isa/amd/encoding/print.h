// Instructions as text, in the syntax of LLVM 22.
#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <string_view>

#include "isa/amd/encoding/chip.h"
#include "isa/amd/encoding/instruction.h"

namespace kiln::enc {

// One line, with no indentation or newline. A branch shows `label` if given, else its offset.
std::string print(const Chip& chip, unsigned wave_size, const Instruction& instruction, std::string_view label = {});

// A dual-issue pair.
std::string print_dual(const Chip& chip, const Instruction& first, const Instruction& second);

// As the chip's own documents spell it.
std::string mnemonic(const Chip& chip, Opcode opcode);

struct DisassemblyOptions {
  std::string_view label_prefix = ".L";             // Must differ between the functions of one file.
  bool show_words = false;                          // A comment on each line with its offset and encoding.
  std::function<std::string(size_t word)> heading;  // Whole lines to put before the instruction at a word, if any.
};

struct Disassembly {
  std::string text;
  unsigned instructions = 0;
  unsigned undecodable_words = 0;
};

// A function's body, which llvm-mc assembles to the same words (with -mattr=+wavefrontsize64 for wave64, and
// +real-true16 for RDNA4). Whatever would not come back as it is, is written as .long.
Disassembly disassemble(const Chip& chip, unsigned wave_size, std::span<const uint32_t> words,
                        const DisassemblyOptions& options = {});

}  // namespace kiln::enc
