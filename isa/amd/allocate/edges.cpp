#include "isa/amd/allocate/edges.h"

#include <algorithm>
#include <utility>

namespace kiln::amd {
namespace {

class EdgeResolver {
 public:
  EdgeResolver(Program& program, const RegisterFile& file, std::span<const Allocated> values,
               std::span<const Boundaries> boundaries, std::vector<WordMove>& moves)
      : program_(program), file_(file), values_(values), boundaries_(boundaries), bank_(file.bank()), moves_(moves) {}

  void resolve(uint32_t from, Edge& edge, bool is_taken_branch) {
    const RegisterFile::Snapshot& exit = boundaries_[from].exit;
    if (file_.has_moved()) move_live_values(exit, edge.target);
    for (const Instr& phi : program_.phis(program_.blocks[edge.target])) {
      if (program_.is_phi(phi, bank_))
        add_moves(program_.results(phi)[0].location, program_.sources(phi)[edge.position], exit);
    }
    if (moves_.empty()) return;

    // Moves that overwrite nothing that is live can stand before the branch, which saves a jump.
    const auto is_harmless = [&](const WordMove& move) {
      return move.to < enc::code::kVccLo && exit.free.has(move.to);
    };
    if (is_taken_branch) program_.blocks[from].moves_before_branch = std::ranges::all_of(moves_, is_harmless);
    edge.moves.first = static_cast<uint32_t>(program_.edge_code.size());
    emit_parallel_copy(program_, bank_, moves_, program_.edge_code);
    edge.moves.last = static_cast<uint32_t>(program_.edge_code.size());
  }

 private:
  /// Those that were defined before the block, and so are not its phis.
  void move_live_values(const RegisterFile::Snapshot& exit, uint32_t target) {
    file_.for_each_displaced(boundaries_[target].entry, exit, [&](uint32_t temp, Register at) {
      if (values_[temp].life.first < program_.blocks[target].code.first)
        add_words(location_of(bank_, at), location_of(bank_, file_.place_in(exit, temp)), file_.size_of(temp));
    });
  }

  void add_words(Location to, Location from, int32_t count) {
    for (int32_t n = 0; from != to && n < count; ++n)
      moves_.push_back({static_cast<Location>(to + n), static_cast<Location>(from + n)});
  }

  void add_moves(Location to, const Operand& source, const RegisterFile::Snapshot& exit) {
    if (source.is_in_slot()) add_words(to, source.location, source.size);
    if (source.is_temp()) add_words(to, location_of(bank_, file_.place_in(exit, source.id)), source.size);
    const auto sign = static_cast<uint32_t>(static_cast<int32_t>(source.id) >> 31);
    for (int32_t n = 0; source.is_constant() && n < source.size; ++n)
      moves_.push_back({static_cast<Location>(to + n), kNowhere, n == 0 ? source.id : sign});
  }

  Program& program_;
  const RegisterFile& file_;
  std::span<const Allocated> values_;
  std::span<const Boundaries> boundaries_;
  const Bank bank_;
  std::vector<WordMove>& moves_;
};

}  // namespace

void resolve_edges(Program& program, const RegisterFile& file, std::span<const Allocated> values,
                   std::span<const Boundaries> boundaries, std::vector<WordMove>& moves) {
  const Bank bank = file.bank();
  moves.clear();
  EdgeResolver resolver(program, file, values, boundaries, moves);
  for (uint32_t from = 0; from < program.blocks.size(); ++from) {
    for (uint32_t n = 0; n < 2; ++n) {
      Edge& edge = program.blocks[from].links[bank].successors[n];
      if (edge.target != kNoBlock && is_join(program.blocks[edge.target], bank))
        resolver.resolve(from, edge, bank == Bank::Scalar && n == 1);
    }
  }
}

/// The code grows in place, from its end, so each instruction is moved once.
void insert_moves(Program& program, std::span<const Insertion> insertions) {
  if (insertions.empty()) return;
  const auto moved = [&](uint32_t position) {
    const auto after = std::ranges::lower_bound(insertions, position, {}, &Insertion::before);
    return position + static_cast<uint32_t>(after - insertions.begin());
  };
  for (Block& block : program.blocks) block.code = {moved(block.code.first), moved(block.code.last)};
  auto end = static_cast<uint32_t>(program.code.size());
  program.code.resize(end + insertions.size());
  const auto code = program.code.begin();
  for (auto n = static_cast<uint32_t>(insertions.size()); n-- > 0; end = insertions[n].before) {
    std::move_backward(code + insertions[n].before, code + end, code + end + n + 1);
    code[insertions[n].before + n] = insertions[n].instr;
  }
}

}  // namespace kiln::amd
