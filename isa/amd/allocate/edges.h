// The code that allocation adds, once the walk has decided all places.
#pragma once

#include <span>
#include <vector>

#include "isa/amd/allocate/parallel_copy.h"
#include "isa/amd/allocate/room.h"

namespace kiln::amd {

/// A block's snapshots of one register file. Neither is taken where no edge could need it.
struct Boundaries {
  RegisterFile::Snapshot entry;  // After the phis.
  RegisterFile::Snapshot exit;
};

/// Whether the edges to the block may need moves. If not, it simply goes on from its one predecessor.
inline bool is_join(const Block& block, Bank graph) {
  return block.phi_count != 0 || block.links[graph].predecessors.size() > 1;
}

/// Puts on each edge the moves from the places at its origin's exit to those at its target's entry, phis included.
/// `moves` is only memory to work in.
void resolve_edges(Program& program, const RegisterFile& file, std::span<const Allocated> values,
                   std::span<const Boundaries> boundaries, std::vector<WordMove>& moves);

/// Puts the walk's moves into the code.
void insert_moves(Program& program, std::span<const Insertion> insertions);

}  // namespace kiln::amd
