// Lowers the inputs of the tessellation and geometry stages, and the outputs of the control and geometry stages, to
// accesses to their records. A geometry shader without NGG stores through legacy.h instead.
#pragma once

#include <vector>

#include "isa/amd/lower/records.h"
#include "isa/amd/lower/walk.h"

namespace kiln::amd::lowering {

/// Under NGG, the bit of a primitive's export that drops it.
inline constexpr uint32_t kNoPrimitive = 1U << 31;

class ArrayedInterface {
 public:
  explicit ArrayedInterface(ir::Builder& b) : reader_(b) {}

  ir::Value lower_arrayed_input(Walk& walk, ir::Value load);
  ir::Value lower_arrayed_output(Walk& walk, ir::Value load);
  void lower_arrayed_store(Walk& walk, ir::Value store);

 private:
  RecordReader reader_;
  std::vector<ir::Value> waiting_stores_;  // High stores that will be joined with the next.
};

}  // namespace kiln::amd::lowering
