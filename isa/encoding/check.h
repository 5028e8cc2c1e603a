// What the files of this folder share with the checks.
#pragma once

#include "isa/encoding/chip.h"
#include "isa/encoding/instruction.h"

namespace kiln::enc {

// Why LLVM's assembler would not give this instruction's words back for its text, or null.
const char* check_assemblable(const Chip& chip, const Instruction& instruction);

constexpr bool has_consecutive_addresses(const ImageFields& image) {
  for (unsigned i = 1; i < image.address_count; ++i) {
    if (image.addresses[i] != image.addresses[0] + i) return false;
  }
  return true;
}

constexpr bool is_image_compare_swap(Opcode opcode) {
  return opcode == Opcode::image_atomic_cmpswap || opcode == Opcode::image_atomic_fcmpswap;
}

constexpr bool is_permlane(Opcode opcode) {
  return opcode == Opcode::v_permlane16_b32 || opcode == Opcode::v_permlanex16_b32;
}

}  // namespace kiln::enc
