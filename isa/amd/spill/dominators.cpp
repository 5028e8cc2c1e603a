// Blocks come after their dominators, and back edges change none, so one walk finds the tree.
#include "isa/amd/spill/dominators.h"

#include <span>

namespace kiln::amd {

Dominators::Dominators(const Program& program, Bank graph) : nodes_(program.blocks.size()) {
  const auto count = static_cast<uint32_t>(nodes_.size());
  for (uint32_t block = 1; block < count; ++block) {
    uint32_t common = kNoBlock;
    const std::span<const uint32_t> paths = program.predecessors_of(program.blocks[block], graph);
    for (size_t n = paths.size(); n-- > 0;) {
      uint32_t from = paths[n];
      if (from >= block) continue;
      if (common == kNoBlock) common = from;
      while (from != common) from > common ? from = parent(from) : common = parent(common);
    }
    nodes_[block].parent = common == kNoBlock ? 0 : common;
  }
  for (uint32_t block = count; block-- > 1;) nodes_[parent(block)].descendants += nodes_[block].descendants;
  std::vector<uint32_t> numbered(count, 1);  // Of each block's descendants.
  for (uint32_t block = 1; block < count; ++block) {
    nodes_[block].number = nodes_[parent(block)].number + numbered[parent(block)];
    numbered[parent(block)] += nodes_[block].descendants;
  }
}

}  // namespace kiln::amd
