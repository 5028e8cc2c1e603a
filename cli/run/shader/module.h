// The declarations of a SPIR-V module, by id.
#pragma once

#include <map>
#include <optional>

#include "cli/run/shader/instructions.h"
#include "cli/run/shader/types.h"

namespace kiln::cli::run {

class SpirvModule {
 public:
  static constexpr uint32_t kWhole = UINT32_MAX;  // In the place of a member's number.

  /// Each specialization constant has its default.
  explicit SpirvModule(std::span<const uint32_t> words);
  SpirvModule(const SpirvModule&) = delete;
  SpirvModule& operator=(const SpirvModule&) = delete;

  [[nodiscard]] std::span<const Instruction> instructions() const { return instructions_; }
  /// Of a type or a constant. Its opcode is OpNop for any other id.
  [[nodiscard]] Instruction definition(uint32_t id) const;
  [[nodiscard]] std::string name(uint32_t id, uint32_t member = kWhole) const;
  /// The decoration's operand, which is 0 if it has none.
  [[nodiscard]] std::optional<uint32_t> decoration(uint32_t id, spv::Decoration which, uint32_t member = kWhole) const;
  [[nodiscard]] uint32_t constant(uint32_t id) const { return definition(id)[2]; }

  /// Throws Error for a type that is too intricate to be meant.
  [[nodiscard]] Type type(uint32_t id) const;

 private:
  class TypeReader;

  std::vector<uint32_t> words_;
  std::vector<Instruction> instructions_;
  std::map<uint32_t, Instruction> definitions_;
  std::map<std::pair<uint32_t, uint32_t>, std::string> names_;
  std::map<std::tuple<uint32_t, uint32_t, uint32_t>, uint32_t> decorations_;
};

}  // namespace kiln::cli::run
