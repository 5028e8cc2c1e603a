// Dual issue (VOPD): two ordinary VALU instructions in one encoding. Both read their sources before either writes,
// but for Feature::DualOverwriteHazard.
#pragma once

#include "isa/amd/encoding/encode.h"

namespace kiln::enc {

// Whether the opcode may be the first of a pair, and the second.
bool can_lead_pair(Opcode opcode);
bool can_follow_in_pair(Opcode opcode);

// As check and encode, for two instructions in the Native form. decode gives the second as Decoded::partner.
const char* check_dual(const Chip& chip, unsigned wave_size, const Instruction& first, const Instruction& second);
Encoded encode_dual(const Chip& chip, unsigned wave_size, const Instruction& first, const Instruction& second);

// For decode.
bool is_dual(const Chip& chip, uint32_t first_word);
Decoded decode_dual(const Chip& chip, std::span<const uint32_t> words);

}  // namespace kiln::enc
