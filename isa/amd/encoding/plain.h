// A short way to the words of the commonest instructions.
#pragma once

#include "isa/amd/encoding/encode.h"

namespace kiln::enc {

// What encode_in_full() gives, for arithmetic, waits and branches that plainly break no rule. For any other
// instruction, legal or not, it leaves `out` alone and returns false.
bool encode_plain(const Chip& chip, const Instruction& instruction, Encoded& out);

// Goes through every rule, and the layouts that the decoder shares.
Encoded encode_in_full(const Chip& chip, unsigned wave_size, const Instruction& instruction);

}  // namespace kiln::enc
