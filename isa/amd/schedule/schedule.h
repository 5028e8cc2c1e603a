// Scheduling before allocation, where only true dependences bind. It chooses the order and the occupancy together.
//
// 1. Where the order of the source costs occupancy, a leaner one takes its place (lean_order.h).
// 2. Each region gets its dependence graph (graph.h). Its fetches claim registers (fetch_order.h), and list scheduling
//    fills the stalls with what is left (issue_order.h). The budget is that of the best occupancy that the code allows.
// 3. If fewer waves promise to pay (forecast.h), the regions that ran short of VGPRs are ordered again with more.
//
// The pass assumes valid SSA form with its liveness up to date, and leaves both so.
#pragma once

#include <memory>

#include "isa/amd/machine/limits.h"
#include "isa/amd/machine/liveness.h"
#include "isa/amd/schedule/options.h"

namespace kiln::amd {

/// Keeps its memory from one program to the next.
class Scheduler {
 public:
  Scheduler();
  Scheduler(Scheduler&&) noexcept;
  Scheduler& operator=(Scheduler&&) noexcept;
  ~Scheduler();

  /// Returns the VGPRs that the program may take at the occupancy that it has chosen.
  int32_t run(Program& program, Liveness& liveness, const VgprSteps& steps, int32_t sgpr_budget,
              const ScheduleOptions& options, ScheduleOutcome& outcome);

 private:
  class Steps;
  std::unique_ptr<Steps> steps_;
};

}  // namespace kiln::amd
