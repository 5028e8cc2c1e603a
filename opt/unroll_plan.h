// Decides which loops to unroll, by trying: it runs a loop trip by trip on the values that are constant, as the builder
// will when it copies the body, until the end of the body can no longer be reached or a limit is passed. So any counter
// that arithmetic can step and test is understood, also one that depends on an outer counter, and what folds away is
// not counted towards the size. Where the number of trips has a closed form and the counter decides nothing else, one
// trip stands for all.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "ir/function.h"
#include "ir/liveness.h"
#include "ir/shader.h"
#include "opt/bounds.h"
#include "opt/costs.h"

namespace kiln::opt {

/// Whether the operation's result is that operand, whatever the other one is.
inline bool settles(ir::Op op, ir::Type type, uint64_t operand) {
  return type == ir::kBool && op == (operand != 0 ? ir::Op::Or : ir::Op::And);
}

class UnrollPlan {
 public:
  UnrollPlan(const ir::Shader& shader, const ir::Liveness& live, const Costs& costs);

  [[nodiscard]] bool has_work() const { return has_work_; }
  /// At most how often the body must be copied, or 0 if the loop stays.
  [[nodiscard]] uint32_t copies(ir::Value loop) const { return facts_[loop].stays ? 0 : facts_[loop].copies; }
  /// Whether the loop's first trip seems sure to pass a test at its top.
  [[nodiscard]] bool is_entered(ir::Value loop) const { return facts_[loop].entered; }

 private:
  struct Fact {
    uint64_t bits = 0;           // Or the size of a loop that is settled.
    ir::Value base = ir::kNone;  // A word that is not known may still be this one plus `bits`.
    uint16_t copies = 0;         // Of a loop.
    uint8_t counters = 0;        // A bit for each enclosing loop on whose trip a known value depends.
    bool known : 1 = false;      // Whether `bits` holds the value, in the trip that is being run.
    bool stays : 1 = false;      // A loop that failed its trial once.
    bool settled : 1 = false;    // A loop that stays, and of which an outer loop can change nothing that counts.
    bool entered : 1 = false;    // A loop whose test at the top is known in its first trip.
    bool left : 1 = false;       // A scope that a break has left.
  };
  /// Running totals. A trial looks at how much they grow.
  struct Tally {
    uint64_t size = 0;
    uint64_t saved = 0;  // The size of what has folded away.
    uint64_t steps = 0;
    uint32_t decisions = 0;  // Tests that were constant.
    uint8_t indexing = 0;    // The loops whose unrolling makes an index into a variable constant, as in `counters`.
    uint8_t deciding = 0;    // The loops on whose trip a constant test depended.
    uint64_t kept_loops = 0;
    uint32_t unsettling = 0;  // Unrolled loops, accesses to variables, and breaks beyond the nearest loop.
  };

  /// The loop that is being tried.
  struct Trial {
    ir::Value loop = ir::kNone;
    CountedExit exit;
    std::optional<LastTrip> last;  // By that exit.
    uint32_t typical_trip = 0;     // The second, if a constant start lets more fold in the first than in the others.
    Tally first;                   // After the first trip.
  };

  // These return whether the end is reached.
  bool run(ir::Range range);
  bool run_if(ir::Value branch);
  bool run_scope(ir::Value scope);

  void run_loop(ir::Value loop);
  void run_kept_loop(ir::Value loop);
  void run_instruction(ir::Value value);
  bool fold(ir::Value value);
  bool fold_in_part(ir::Value value);
  [[nodiscard]] ir::Progression sum_of(ir::Value value) const;
  bool try_unrolling(ir::Value loop);
  void note_first_trip(Trial& trial);
  void repeat_last_trip(const Tally& before, uint64_t times);
  [[nodiscard]] bool is_within_limits(const Trial& trial, uint32_t trips) const;
  [[nodiscard]] bool has_continue(ir::Value loop) const;
  [[nodiscard]] uint8_t own_counter() const;
  void take_edge(ir::Value join, uint32_t edge, uint8_t counters);
  void forget_phis(ir::Value join);

  const ir::Function& function_;
  const std::vector<ir::Variable>& variables_;
  const ir::Liveness& live_;
  const Costs& costs_;
  ir::PerValue<Fact> facts_;
  std::vector<Fact> incoming_;
  Tally tally_;
  ir::Value nearest_loop_ = ir::kNone;
  ir::Value counted_branch_ = ir::kNone;  // The counted exit of the nearest loop.
  uint32_t depth_ = 0;                    // In loops.
  bool has_work_ = false;
};

}  // namespace kiln::opt
