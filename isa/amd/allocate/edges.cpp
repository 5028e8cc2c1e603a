#include "isa/amd/allocate/edges.h"

#include <algorithm>
#include <utility>

#include "isa/amd/allocate/parallel_copy.h"

namespace kiln::amd {
namespace {

class EdgeResolver {
 public:
  EdgeResolver(Program& program, const Liveness& liveness, const RegisterFile& file, const SpillSlots& slots,
               std::span<const Boundaries> boundaries)
      : program_(program),
        liveness_(liveness),
        file_(file),
        slots_(slots),
        boundaries_(boundaries),
        bank_(file.bank()) {}

  void resolve(uint32_t from, Edge& edge, bool is_taken_branch) {
    const Version exit = boundaries_[from].exit;
    const Version entry = boundaries_[edge.target].entry;
    file_.snapshots.for_each_lost(entry, exit, [&](uint32_t temp) {
      if (liveness_.is_live_in(edge.target, bank_, temp))
        add_moves(file_.location(file_.place_in(entry, temp)),
                  {temp, kNowhere, program_.temps[temp].size, Operand::Kind::Temp}, exit);
    });
    for (const Instr& phi : program_.phis(program_.blocks[edge.target])) {
      if (!program_.is_phi(phi, bank_)) continue;
      Operand& result = program_.results(phi)[0];
      if (result.location == kNowhere) result.location = slots_.of(result.id);
      if (const Operand& source = program_.sources(phi)[edge.position]; !source.is_none())
        add_moves(result.location, source, exit);
    }
    if (moves_.empty()) return;

    // Moves that overwrite nothing that is live can stand before the branch, which saves a jump.
    if (is_taken_branch) {
      RegisterSet in_use;
      file_.snapshots.for_each(exit,
                               [&](uint32_t temp) { in_use.add(file_.place_in(exit, temp), file_.size_of(temp)); });
      const auto is_harmless = [&](const WordMove& move) {
        return move.to < enc::code::kVccLo && !in_use.has(move.to);
      };
      program_.blocks[from].moves_before_branch = std::all_of(moves_.begin(), moves_.end(), is_harmless);
    }
    edge.moves.first = static_cast<uint32_t>(program_.edge_code.size());
    emit_parallel_copy(program_, bank_, moves_, program_.edge_code);
    edge.moves.last = static_cast<uint32_t>(program_.edge_code.size());
  }

 private:
  /// One for each word that is not yet where it should be.
  void add_moves(Location to, const Operand& source, Version exit) {
    if (source.is_constant()) {
      const auto sign = static_cast<uint32_t>(static_cast<int32_t>(source.id) >> 31);
      for (int32_t n = 0; n < source.size; ++n)
        moves_.push_back({static_cast<Location>(to + n), kNowhere, n == 0 ? source.id : sign});
      return;
    }
    const Register at = file_.place_in(exit, source.id);
    const Location from = at == kNoRegister ? slots_.of(source.id) : file_.location(at);
    for (int32_t n = 0; from != to && n < source.size; ++n)
      moves_.push_back({static_cast<Location>(to + n), static_cast<Location>(from + n)});
  }

  Program& program_;
  const Liveness& liveness_;
  const RegisterFile& file_;
  const SpillSlots& slots_;
  std::span<const Boundaries> boundaries_;
  const Bank bank_;
  std::vector<WordMove> moves_;
};

}  // namespace

void resolve_edges(Program& program, const Liveness& liveness, const RegisterFile& file, const SpillSlots& slots,
                   std::span<const Boundaries> boundaries) {
  EdgeResolver resolver(program, liveness, file, slots, boundaries);
  for (uint32_t from = 0; from < program.blocks.size(); ++from) {
    for (uint32_t n = 0; n < 2; ++n) {
      Edge& edge = program.blocks[from].links[file.bank()].successors[n];
      if (edge.target != kNoBlock) resolver.resolve(from, edge, file.bank() == Bank::Scalar && n == 1);
    }
  }
}

void insert_moves_and_stores(Program& program, const RegisterFile& file, const SpillSlots& slots,
                             std::span<const Insertion> insertions) {
  const Bank bank = file.bank();
  if (insertions.empty() && program.use[bank].spilled == 0) return;
  std::vector<WordMove> moves;
  std::vector<Instr> code;
  code.reserve(program.code.size() + insertions.size() + program.use[bank].spilled);
  const auto store_results = [&](const Instr& instr) {
    for (uint32_t n = 0; n < instr.result_count; ++n) {
      const Operand result = program.results(instr)[n];
      if (!result.is_temp(bank) || !file.is_spilled(result.id) || is_slot(result.location)) continue;
      for (int32_t word = 0; word < result.size; ++word) {
        moves.push_back(
            {static_cast<Location>(slots.of(result.id) + word), static_cast<Location>(result.location + word)});
      }
    }
    if (!moves.empty()) emit_parallel_copy(program, bank, moves, code);
  };
  auto insertion = insertions.begin();
  for (Block& block : program.blocks) {
    const Interval old = std::exchange(block.code, {static_cast<uint32_t>(code.size())});
    const std::span phis = slice(program.code, {old.first, old.first + block.phi_count});
    code.insert(code.end(), phis.begin(), phis.end());
    for (const Instr& phi : phis) store_results(phi);
    for (uint32_t at = old.first + block.phi_count; at < old.last; ++at) {
      for (; insertion != insertions.end() && insertion->before == at; ++insertion) {
        if (insertion->filled != kNobody) program.sources(insertion->instr)[0].location += slots.of(insertion->filled);
        code.push_back(insertion->instr);
      }
      code.push_back(program.code[at]);
      store_results(program.code[at]);
    }
    block.code.last = static_cast<uint32_t>(code.size());
  }
  program.code.swap(code);
}

}  // namespace kiln::amd
