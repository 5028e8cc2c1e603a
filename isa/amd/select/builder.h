// Appends Machine instructions to a program. It knows what operands the chip's instructions can take, and nothing of
// the IR.
//
// It also shares copies: a scalar or a constant that several instructions want in another bank is moved there once. A
// copy holds only in the block that made it, and one in a VGPR only in the lanes that were active, so whoever ends a
// block or changes EXEC must say so.
#pragma once

#include <array>
#include <initializer_list>
#include <span>
#include <vector>

#include "isa/amd/machine/program.h"

namespace kiln::amd {

using Operands = std::initializer_list<Operand>;
using Words = std::span<const Operand>;

/// The sources or the results of one instruction.
class OperandList {
 public:
  OperandList() {}  // NOLINT(modernize-use-equals-default): the union would delete the default.
  OperandList(Operands list) { append(list); }
  [[gnu::always_inline]] void add(const Operand& operand) { items_.at(size_++) = operand; }
  void append(Words more) {
    for (const Operand& operand : more) add(operand);
  }
  [[nodiscard]] size_t size() const { return size_; }
  Operand& operator[](size_t n) { return items_[n]; }
  [[nodiscard]] Words all() const { return {items_.data(), size_}; }

 private:
  // The union leaves them as they are: clearing them all would cost more than emitting an instruction.
  union {
    std::array<Operand, 20> items_;
  };
  size_t size_ = 0;
};

class MachineBuilder {
 public:
  explicit MachineBuilder(Program& program) : program_(program) {}

  /// Appends the instruction as it is, or refuses one that the chip lacks. The reference lasts until the next one.
  Instr& emit(Opcode opcode, Words results, Words sources) {
    if (!chip().has(opcode)) refuse(opcode);
    return program_.append(opcode, Pseudo::None, results, sources);
  }
  Instr& emit(Pseudo pseudo, Words results, Words sources);
  template <typename Operation>
  Instr& emit(Operation operation, Operands results, Operands sources) {
    return emit(operation, Words(results), Words(sources));
  }
  /// Appends an ALU instruction that has one result, after making its sources legal.
  Operand compute(Opcode opcode, Operands sources);
  Operand compute_mask(MaskOpcode opcode, Operands sources) { return compute(opcode.in(program_), sources); }
  /// The same, where source 0 comes from the lane that the DPP control names.
  Operand compute_across(Opcode opcode, uint32_t control, Operands sources);

  /// A new temporary with the operand's value. Only a uniform value may be asked for in the scalar bank.
  Operand copy(Operand source, Bank bank);
  /// The operand itself if it is a temporary of that bank, and otherwise a copy that may be shared.
  Operand in_bank(Operand operand, Bank bank) { return operand.is_temp(bank) ? operand : shared_copy(operand, bank); }
  /// Whether in_bank would find a copy to share.
  [[nodiscard]] bool has_copy(Operand operand, Bank bank) const;
  /// A VGPR as it is in the lane that the DPP control names. The move may be shared.
  Operand shared_from_lane(uint32_t control, Operand source) { return shared_copy(source, Bank::Vector, control); }
  /// A pair of SGPRs, which may be shared.
  std::array<Operand, 2> wide_constant(uint64_t bits);
  void note_new_lanes() {
    copies_.clear();
    constant_group_.clear();
  }
  void note_end_of_block();

  [[gnu::always_inline]] Operand new_temp(Bank bank, uint32_t size = 1) { return program_.new_temp(bank, size); }
  Operand new_mask() { return program_.new_temp(Bank::Scalar, program_.mask_size()); }
  [[gnu::always_inline]] OperandList new_group(Bank bank, uint32_t count) {
    OperandList group;
    for (uint32_t n = 0; n < count; ++n) {
      Operand member = program_.new_temp(bank);
      member.continues = n > 0;
      group.add(member);
    }
    return group;
  }
  /// Adds the members to an instruction's sources as a tuple, copying those that cannot lie in it.
  void add_group(OperandList& list, Words members, Bank bank);

  /// The instruction before the next one, or null at the start of a block.
  [[nodiscard]] Instr* last_in_block() const {
    return program_.code.size() == program_.blocks.back().code.first ? nullptr : &program_.code.back();
  }
  [[nodiscard]] Program& program() const { return program_; }
  [[nodiscard]] const enc::Chip& chip() const { return *program_.chip; }

 private:
  static constexpr uint32_t kOwnLane = UINT32_MAX;

  struct SharedCopy {
    Operand source;
    Operand copy;
    uint32_t control = kOwnLane;
    size_t last_use = 0;
  };
  struct WideConstant {
    uint64_t bits = 0;
    std::array<Operand, 2> words;
  };

  [[noreturn]] void refuse(Opcode opcode) const;
  Operand shared_copy(Operand operand, Bank bank, uint32_t control = kOwnLane);
  void add_constant_group(OperandList& list, Words constants);

  Program& program_;
  std::vector<SharedCopy> copies_;
  std::vector<SharedCopy> constant_group_;    // The last tuple of VGPRs that held nothing but constants.
  std::vector<WideConstant> wide_constants_;  // The most recently used comes last.
};

/// Moves into registers what an ALU instruction cannot read as it is: it has room for one literal, and a vector one
/// for only so many scalar values. `modifiers` is the instruction without its operands.
void legalize(MachineBuilder& code, Opcode opcode, OperandList& sources, const Instr& modifiers = {});

}  // namespace kiln::amd
