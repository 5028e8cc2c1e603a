// A walk over the instructions of a SPIR-V module, which need not have been validated.
#pragma once

#include <algorithm>
#include <span>
#include <spirv/unified1/spirv.hpp>
#include <string>
#include <vector>

#include "ir/diagnostic.h"

namespace kiln::cli::run {

struct Instruction {
  spv::Op op = spv::OpNop;
  std::span<const uint32_t> operands;

  /// An operand that is not there reads as 0, which is no id.
  uint32_t operator[](size_t index) const { return index < operands.size() ? operands[index] : 0; }
  [[nodiscard]] std::span<const uint32_t> from(size_t index) const {
    return operands.subspan(std::min(index, operands.size()));
  }
  [[nodiscard]] std::string text(size_t index) const {
    const std::string_view bytes(reinterpret_cast<const char*>(from(index).data()), from(index).size_bytes());
    return std::string(bytes.substr(0, bytes.find('\0')));
  }
};

inline std::vector<Instruction> list_instructions(std::span<const uint32_t> words) {
  constexpr size_t kHeaderWords = 5;
  std::vector<Instruction> instructions;
  for (size_t at = kHeaderWords, length = 0; at < words.size(); at += length) {
    length = words[at] >> spv::WordCountShift;
    if (length == 0 || length > words.size() - at) bad_input("an instruction of the SPIR-V has a wrong length");
    instructions.push_back({static_cast<spv::Op>(words[at] & spv::OpCodeMask), words.subspan(at + 1, length - 1)});
  }
  return instructions;
}

}  // namespace kiln::cli::run
