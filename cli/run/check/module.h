// A valid SPIR-V module, taken apart for reading.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <spirv/unified1/spirv.hpp11>
#include <string>
#include <tuple>
#include <vector>

#include "spirv_in/source_lines.h"

namespace kiln::cli::run::check {

using Id = uint32_t;
using Words = std::vector<uint32_t>;

constexpr uint32_t word(auto enumerant) { return static_cast<uint32_t>(enumerant); }

struct Instruction {
  spv::Op op = spv::Op::OpNop;
  Id type = 0;
  Id result = 0;
  Words operands;                   // The words after those two.
  std::vector<uint16_t> id_places;  // Which of the operands are ids.
  uint32_t offset = 0;              // In the module, in words.
  ir::SourceLine line;
  Id function = 0;  // That it stands in.

  uint32_t operator[](size_t n) const { return operands.at(n); }
  [[nodiscard]] std::span<const uint32_t> from(size_t n) const { return std::span(operands).subspan(n); }
  [[nodiscard]] std::vector<Id> ids() const;
  /// The string that starts at an operand.
  [[nodiscard]] std::string text(size_t first) const;
};

class Module {
 public:
  /// Stands for an id itself, where one of its members could be meant.
  static constexpr uint32_t kWhole = ~0U;

  /// Adds the files that the module's lines refer to.
  Module(std::span<const uint32_t> words, std::vector<spirv_in::SourceText>& files);
  Module(const Module&) = delete;

  /// The instruction that defines the id.
  const Instruction& operator[](Id id) const { return instructions_.at(definitions_.at(id)); }
  [[nodiscard]] Id type_of(Id id) const { return (*this)[id].type; }
  [[nodiscard]] uint32_t version() const { return version_; }
  [[nodiscard]] Id bound() const { return static_cast<Id>(definitions_.size()); }

  /// All that precedes the functions.
  [[nodiscard]] std::span<const Instruction> declarations() const;
  /// From OpFunction to OpFunctionEnd, without debug information.
  [[nodiscard]] std::span<const Instruction> function(Id id) const;

  /// Empty if there is none. A function's is without its signature.
  [[nodiscard]] std::string name(Id id, uint32_t member = kWhole) const;
  /// The decoration's operand, or 0 if it takes none.
  [[nodiscard]] std::optional<uint32_t> decoration(Id id, spv::Decoration kind, uint32_t member = kWhole) const;

  /// The instruction's number in GLSL.std.450, or else 0.
  [[nodiscard]] uint32_t glsl_number(const Instruction& inst) const;
  [[nodiscard]] bool is_print(const Instruction& inst) const;
  /// Whether the instruction imports a non-semantic set or belongs to one.
  [[nodiscard]] bool is_non_semantic(const Instruction& inst) const;

 private:
  void add(Instruction inst);
  [[nodiscard]] std::string set_of(const Instruction& inst) const;

  uint32_t version_ = 0;
  std::vector<Instruction> instructions_;  // The first is a nop, which defines the ids that nothing else does.
  std::vector<uint32_t> definitions_;
  size_t declaration_count_ = 0;
  Id open_function_ = 0;
  std::map<std::pair<Id, uint32_t>, std::string> names_;
  std::map<std::tuple<Id, uint32_t, uint32_t>, uint32_t> decorations_;
};

}  // namespace kiln::cli::run::check
