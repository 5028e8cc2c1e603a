// Lets the readers of a word of an SGPR tuple read it where it is, so that it needs no move.
//
//   %s9:s0 = word %s4x8:s[8:15] imm=2
//   %s10:s1 = s_lshr_b32 %s9:s0!, 30      =>    %s10:s1 = s_lshr_b32 %s9:s10, 30
//
// To the allocator a word is a value of its own, which cannot share a register with a tuple that lives on. Afterwards
// it is plain to see whether the tuple's register still holds the word at its last use.
#pragma once

#include <span>

#include "isa/amd/machine/program.h"

namespace kiln::amd {

/// `rest` is what follows the Word in its block. Returns false, and changes nothing, if the move is needed.
bool forward_word(Program& program, const Instr& word, std::span<const Instr> rest);

}  // namespace kiln::amd
