// Finds the runs of statements in which `overlap-fetches` gains, and says which instructions go into which half.
//
// A run starts with an if that fetches from an image. What depends on a fetch inside an if is *waiting*, and goes into
// the late half. The run ends before the first statement that has an effect, a loop or a jump, or in which something
// that cannot move is waiting, such as another fetch. It also ends where the late half would hold too many values.
#pragma once

#include <optional>
#include <vector>

#include "ir/function.h"
#include "opt/costs.h"

namespace kiln::opt {

class OverlapPlan {
 public:
  struct Fact {
    bool is_waiting : 1 = false;
    bool is_early : 1 = false;  // An if may be both: it then has a copy in each half.
    bool is_late : 1 = false;
    /// It is early, and the late half reads it. One that is made in an arm must leave it through phis.
    bool is_held : 1 = false;
  };

  struct Run {
    ir::Range divided;
    /// An if right after that, which goes between the halves as it is, or nothing. Its own wait then serves all.
    ir::Range between;
  };

  static bool may_fetch(const ir::Function& function);
  OverlapPlan(const ir::Function& function, const Costs& costs);

  /// In their order. None lies inside another.
  [[nodiscard]] const std::vector<Run>& runs() const { return runs_; }
  /// Only for a value in a run.
  [[nodiscard]] Fact operator[](ir::Value value) const { return facts_[value]; }
  /// Whether it is a constant of the draw, which the late half had better load again than have held.
  [[nodiscard]] bool is_reloaded(ir::Value value) const;

 private:
  /// What one statement adds to a run.
  struct Share {
    bool has_guarded_fetch = false;
    uint32_t early_size = 0;
    uint32_t held_words = 0;
  };

  std::optional<Run> plan_run(ir::Value first);
  [[nodiscard]] bool fetches_by_itself(ir::Range statement) const;
  bool find_waiting(ir::Range statement, Share& share);
  void divide_if(ir::Range statement, Share& share);
  void hold_operands(ir::Value late, Share& share);

  const ir::Function& function_;
  const Costs& costs_;
  ir::PerValue<Fact> facts_;
  std::vector<Run> runs_;
  std::vector<ir::Value> open_ifs_;
  ir::Value first_ = ir::kNone;  // Of the run that is being planned. The facts before it are stale.
};

}  // namespace kiln::opt
