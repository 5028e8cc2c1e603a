// The allocation's checker. It runs the program on names instead of numbers: each location holds a word of some
// temporary, a constant, or nothing. Where paths meet, only what they agree on is kept. Between
// spilling and allocation, it follows the slots alone.
#include "isa/amd/allocate/check.h"

#include <algorithm>
#include <bit>
#include <string>

#include "ir/diagnostic.h"
#include "isa/amd/machine/print.h"

namespace kiln::amd {
namespace {

using Name = uint64_t;
constexpr Name kNothing = 0;

Name name_of(const Operand& operand, uint32_t word) {
  if (!operand.is_constant()) return Name{1} << 62 | Name{word} << 32 | operand.id;
  const bool is_negative = static_cast<int32_t>(operand.id) < 0;
  return Name{1} << 63 | (word == 0 ? operand.id : is_negative ? UINT32_MAX : 0);
}

class Checker {
 public:
  Checker(const Program& program, Bank bank) : program_(program), bank_(bank), entries_(program.blocks.size()) {}

  void run() {
    entries_[0].assign(kRegisterCount + program_.use[bank_].slots, kNothing);
    // What is known only shrinks, so a wrong read in any round is wrong in the last one.
    for (changed_ = true; changed_;) {
      changed_ = false;
      for (block_ = 0; block_ < program_.blocks.size(); ++block_) {
        if (!entries_[block_].empty()) run_block();
      }
    }
  }

 private:
  using State = std::vector<Name>;
  static constexpr uint32_t kRegisterCount = 256;

  void require(bool holds, const Instr& instr, const char* rule) const {
    if (!holds)
      internal_error("wrong allocation in block " + std::to_string(block_) + ", `" + print(program_, instr) +
                     "`: " + rule);
  }

  Name& cell(State& state, const Instr& instr, const Operand& operand, uint32_t word) const {
    const uint32_t location = operand.location + word;
    if (is_slot(operand.location)) {
      require(location - kFirstSlot < program_.use[bank_].slots, instr, "a slot is beyond those that were counted");
      return state[kRegisterCount + location - kFirstSlot];
    }
    const uint32_t number = location - first_register(bank_);
    const bool is_vcc = location == enc::code::kVccLo || location == enc::code::kVccHi;
    require(number < program_.use[bank_].registers || (is_vcc && bank_ == Bank::Scalar), instr,
            "a register is beyond those that were counted");
    return state[number];
  }

  void run_moves(State& state, const Instr& instr) const {
    std::array<Name, 2> moved{};
    for (size_t n = 0; n < instr.result_count; ++n) {
      const Operand& source = program_.sources(instr)[n];
      moved.at(n) = source.is_constant() ? name_of(source, 0) : cell(state, instr, source, 0);
    }
    for (size_t n = 0; n < instr.result_count; ++n) cell(state, instr, program_.results(instr)[n], 0) = moved.at(n);
  }

  void run_slot(State& state, const Instr& instr, const Operand& slot, bool writes) const {
    for (uint32_t word = 0; slot.is_in_slot() && slot.bank == bank_ && word < slot.size; ++word) {
      Name& held = cell(state, instr, slot, word);
      if (writes) held = name_of(slot, word);
      require(held == name_of(slot, word), instr, "a slot holds another value");
    }
  }

  void run_instruction(State& state, const Instr& instr) const {
    if (instr.is(Pseudo::Fill)) run_slot(state, instr, program_.sources(instr)[0], false);
    if (instr.is(Pseudo::Spill)) {
      require(program_.results(instr)[0].id == program_.sources(instr)[0].id, instr, "another value is stored");
      run_slot(state, instr, program_.results(instr)[0], true);
    }
    if (!program_.allocated) return;
    if (instr.is(Pseudo::Move) || instr.is(Opcode::v_swap_b32)) {
      if (program_.results(instr)[0].bank == bank_) run_moves(state, instr);
      return;
    }
    const bool defines = instr.result_count != 0 && program_.results(instr)[0].is_temp(bank_);
    if (const int tied = defines ? tied_source(program_, instr) : -1; tied >= 0) {
      require(program_.results(instr)[0].location == program_.sources(instr)[tied].location, instr,
              "a result is not where its tied source is");
    }
    for (const std::span<const Operand> operands : {program_.sources(instr), program_.results(instr)}) {
      const bool writes = operands.data() == program_.results(instr).data() && instr.result_count != 0;
      for (size_t n = 0; n < operands.size(); ++n) {
        const Operand& operand = operands[n];
        if (!operand.is_temp(bank_)) continue;
        require(!is_slot(operand.location), instr, "an operand is in a slot");
        require(!operand.continues || operand.location == operands[n - 1].location + operands[n - 1].size, instr,
                "a group is not adjacent");
        const size_t words = operand.continues ? 1 : operand.size * group_length(operands, n);
        const bool is_aligned =
            bank_ == Bank::Vector || operand.location % std::min<size_t>(std::bit_ceil(words), 4) == 0;
        require(is_aligned, instr, "a tuple of SGPRs is not aligned");
        for (uint32_t word = 0; word < operand.size; ++word) {
          Name& held = cell(state, instr, operand, word);
          if (writes) held = name_of(operand, word);
          require(held == name_of(operand, word), instr, "a register holds another value");
        }
      }
    }
  }

  void follow(State state, const Edge& edge, bool moves_are_done) {
    for (const Instr& move : slice(program_.edge_code, moves_are_done ? Interval{} : edge.moves))
      run_instruction(state, move);
    const std::span<const Instr> phis = program_.phis(program_.blocks[edge.target]);
    for (const bool defines : {false, true}) {
      for (const Instr& phi : phis) {
        if (!program_.is_phi(phi, bank_)) continue;
        const Operand& result = program_.results(phi)[0];
        const Operand& source = program_.sources(phi)[edge.position];
        if (!program_.allocated) run_slot(state, phi, defines ? result : source, defines);
        for (uint32_t word = 0; program_.allocated && word < result.size; ++word) {
          Name& held = cell(state, phi, result, word);
          require(defines || source.is_none() || held == name_of(source, word), phi,
                  "a phi's location holds another value");
          if (defines) held = name_of(result, word);
        }
      }
    }
    State& entry = entries_[edge.target];
    if (entry.empty()) entry = state;
    for (size_t n = 0; n < state.size(); ++n) {
      if (entry[n] == state[n] || entry[n] == kNothing) continue;
      entry[n] = kNothing;
      changed_ |= edge.target <= block_;
    }
  }

  void run_block() {
    const Block& block = program_.blocks[block_];
    State state = entries_[block_];
    for (const Instr& instr : slice(program_.code, {block.code.first + block.phi_count, block.code.last}))
      run_instruction(state, instr);
    const auto& [next, taken] = block.links[bank_].successors;
    const bool early = bank_ == Bank::Scalar && block.moves_before_branch;
    for (const Instr& move : slice(program_.edge_code, early ? taken.moves : Interval{})) run_instruction(state, move);
    if (taken.target != kNoBlock) follow(state, taken, early);
    if (next.target != kNoBlock) follow(std::move(state), next, false);
  }

  const Program& program_;
  Bank bank_;
  std::vector<State> entries_;
  uint32_t block_ = 0;
  bool changed_ = false;
};

}  // namespace

void check_allocation(const Program& program) {
  for (Bank bank : kBanks) Checker(program, bank).run();
}

}  // namespace kiln::amd
