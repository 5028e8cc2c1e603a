// Reads one instruction of Machine text: `results = opcode sources fields`.
#pragma once

#include <optional>
#include <vector>

#include "isa/amd/machine/program.h"
#include "isa/amd/text/line.h"

namespace kiln::amd::text {

inline constexpr uint32_t kMostSlots = 32 * 1024;

class InstructionReader {
 public:
  /// Temporaries and labels index arrays, so their numbers may not be above `most_names`.
  InstructionReader(Program& program, uint32_t most_names) : program_(program), most_names_(most_names) {}

  /// Reads to the end of the line, and stores the operands and any new temporaries in the program.
  Instr read(Line& line);
  /// The number in a word such as `b3`.
  [[nodiscard]] uint32_t block_number(const Line& line, std::string_view word) const;

 private:
  [[nodiscard]] std::optional<Operand> to_register(const Line& line, std::string_view word) const;
  Operand to_temp(const Line& line, std::string_view word);
  Operand to_operand(const Line& line, std::string_view word);
  std::vector<Operand> read_operands(Line& line);
  void read_field(Line& line, Instr& instr);

  Program& program_;
  uint32_t most_names_;
  std::vector<bool> is_named_;  // For each temporary.
};

}  // namespace kiln::amd::text
