// The dominator tree of one graph of blocks.
#pragma once

#include <vector>

#include "isa/amd/machine/program.h"

namespace kiln::amd {

class Dominators {
 public:
  Dominators(const Program& program, Bank graph);

  [[nodiscard]] uint32_t parent(uint32_t block) const { return nodes_[block].parent; }
  /// A block dominates itself.
  [[nodiscard]] bool dominates(uint32_t block, uint32_t other) const {
    return nodes_[other].number - nodes_[block].number < nodes_[block].descendants;
  }

 private:
  struct Node {
    uint32_t parent = 0;
    uint32_t number = 0;       // In preorder, so that the descendants follow.
    uint32_t descendants = 1;  // Itself included.
  };

  std::vector<Node> nodes_;
};

}  // namespace kiln::amd
