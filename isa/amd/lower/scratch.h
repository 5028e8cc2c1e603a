// Gives the variables that the optimiser has left a place in scratch memory, in the order of their first accesses.
#pragma once

#include <vector>

#include "isa/amd/lower/walk.h"

namespace kiln::amd::lowering {

class ScratchVariables {
 public:
  /// Lowers a load_var or a store_var. Throws if the variables outgrow what a lane can have.
  ir::Value lower_access(Walk& walk, ir::Value access);
  /// What a lane needs for the variables so far.
  [[nodiscard]] uint32_t bytes() const { return bytes_; }

 private:
  ir::Value store_words(Walk& walk, ir::Value store, ir::Value offset, uint64_t fields);

  std::vector<uint32_t> offsets_;  // By variable.
  uint32_t bytes_ = 0;
  std::vector<ir::Value> waiting_;  // Words that the next store is to take along.
  ir::Value waiting_offset_ = ir::kNone;
};

}  // namespace kiln::amd::lowering
