#include "isa/amd/allocate/parallel_copy.h"

#include <algorithm>

namespace kiln::amd {
namespace {

class Sequencer {
 public:
  Sequencer(Program& program, Bank bank, std::vector<WordMove>& moves, Buffer<Instr>& code)
      : program_(program), bank_(bank), use_(program.use[bank]), moves_(moves), code_(code) {}

  void run() {
    std::erase_if(moves_, [](const WordMove& move) { return move.to == move.from; });
    std::sort(moves_.begin(), moves_.end(), [](const WordMove& a, const WordMove& b) { return a.to < b.to; });
    for (const WordMove& move : moves_) {
      if (const size_t writer = writer_of(move.from); writer != moves_.size()) ++moves_[writer].readers;
    }
    for (size_t n = 0; n < moves_.size(); ++n) {
      if (moves_[n].readers == 0) emit_chain(n);
    }
    for (size_t n = 0; n < moves_.size(); ++n) {
      if (moves_[n].readers != kDone) emit_cycle(n);
    }
    moves_.clear();
  }

 private:
  static constexpr int32_t kDone = -1;

  [[nodiscard]] size_t writer_of(Location location) const {
    const auto found =
        std::partition_point(moves_.begin(), moves_.end(), [&](const WordMove& move) { return move.to < location; });
    return found != moves_.end() && found->to == location ? found - moves_.begin() : moves_.size();
  }

  [[nodiscard]] Operand at(Location location) const { return Operand::fixed(location, 1, bank_); }

  Location spare_register() {
    use_.registers = std::max<uint32_t>(use_.registers, use_.spare - first_register(bank_) + 1);
    return use_.spare;
  }

  void emit(WordMove move) {
    if (is_slot(move.to) && (is_slot(move.from) || move.from == kNowhere)) {
      emit({spare_register(), move.from, move.constant});
      move.from = use_.spare;
    }
    const std::array ends{at(move.to), move.from == kNowhere ? Operand::constant(move.constant) : at(move.from)};
    code_.push_back(program_.make(Opcode::s_nop, Pseudo::Move, {&ends[0], 1}, {&ends[1], 1}));
  }

  /// Each move may free its source for the next.
  void emit_chain(size_t n) {
    do {
      emit(moves_[n]);
      moves_[n].readers = kDone;
      n = writer_of(moves_[n].from);
    } while (n != moves_.size() && --moves_[n].readers == 0);
  }

  void emit_cycle(size_t first) {
    std::vector<WordMove> cycle;
    for (size_t n = first; moves_[n].readers != kDone; n = writer_of(moves_[n].from)) {
      cycle.push_back(moves_[n]);
      moves_[n].readers = kDone;
    }
    const bool in_registers =
        std::none_of(cycle.begin(), cycle.end(), [](const WordMove& move) { return is_slot(move.to); });
    if (in_registers && bank_ == Bank::Vector) {
      for (const WordMove& move : std::span(cycle).first(cycle.size() - 1)) {
        code_.push_back(program_.make(Opcode::v_swap_b32, Pseudo::None, std::array{at(move.to), at(move.from)},
                                      std::array{at(move.from), at(move.to)}));
      }
      return;
    }
    if (!in_registers && use_.spare_slot == kNowhere)
      use_.spare_slot = static_cast<Location>(kFirstSlot + use_.slots++);
    cycle.back().from = in_registers ? spare_register() : use_.spare_slot;
    emit({cycle.back().from, cycle.front().to});
    for (const WordMove& move : cycle) emit(move);
  }

  Program& program_;
  Bank bank_;
  RegisterUse& use_;
  std::vector<WordMove>& moves_;
  Buffer<Instr>& code_;
};

}  // namespace

void emit_parallel_copy(Program& program, Bank bank, std::vector<WordMove>& moves, Buffer<Instr>& code) {
  Sequencer(program, bank, moves, code).run();
}

}  // namespace kiln::amd
