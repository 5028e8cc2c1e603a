// A passenger is a lane that stays active only so that its quad can take derivatives: one that was terminated, or a
// *rider*, which goes along through code that it has not entered or has left. This class builds the code that tells
// who they are, and that keeps them from supplying an index, an address or a vote.
#pragma once

#include <vector>

#include "ir/builder.h"
#include "ir/shader.h"

namespace kiln::opt {

class Passengers {
 public:
  using Value = ir::Value;

  Passengers(ir::Shader& shader, ir::Builder& builder) : variables_(shader.variables), b_(builder) {}

  /// A new variable that holds `initial` from here on. `variables-to-ssa` later turns it into values.
  uint32_t declare(Value initial);
  Value load(uint32_t variable);
  void store(uint32_t variable, Value value);
  Value zeros(ir::Type type);

  /// Must be called at the start of the function.
  void start();
  /// From here on lanes may have been terminated, also if only on an earlier trip of a loop.
  void expect_terminated() { has_terminated_ = true; }
  void terminate(Value lanes);
  /// Up to the matching `end_arm`, the lanes in which `taken` is false are riders.
  void begin_arm(Value taken);
  void end_arm() { outside_arms_.pop_back(); }
  /// Begins a scope or loop that lanes leave by becoming riders, and returns the variable that says which did.
  uint32_t begin_body();
  /// All active lanes that are not riders yet leave that body.
  void leave_body(uint32_t has_left);
  void end_body(uint32_t has_left);

  [[nodiscard]] bool may_ride() const { return !outside_arms_.empty() || open_bodies_ != 0; }
  [[nodiscard]] bool may_exist() const { return has_terminated_ || may_ride(); }
  Value is_rider();
  Value is_passenger();
  /// The condition, and false in riders.
  Value unless_rider(Value condition) { return unless(is_rider(), condition); }
  Value unless_passenger(Value condition) { return unless(is_passenger(), condition); }

  // These need an active lane that is no passenger.
  /// The value in the first such lane.
  Value of_first_lane(Value value);
  /// The value, which passengers take from that lane.
  Value lent(Value value);
  /// Builds a vote, a broadcast, a reduction or a scan in which passengers count as inactive.
  Value across_others(const ir::Inst& inst, Value operand, Value lane);

 private:
  Value unless(Value excluded, Value condition);
  Value either(Value a, Value b);

  std::vector<ir::Variable>& variables_;
  ir::Builder& b_;
  uint32_t terminated_ = 0;
  bool has_terminated_ = false;
  uint32_t left_any_body_ = 0;
  uint32_t open_bodies_ = 0;
  std::vector<Value> outside_arms_;  // For each open arm: the lanes that ride through it or one around it.
};

}  // namespace kiln::opt
