// What `whole-quads` needs to know about a fragment shader before it rewrites it.
#pragma once

#include "ir/shader.h"

namespace kiln::opt {

class QuadPlan {
 public:
  /// What an arm or a body holds, at any depth.
  struct Contents {
    bool reads_quad = false;  // Other than in a loop of erratic coordinates.
    bool terminates = false;
    bool needs_company = false;
    ir::Value outermost_target{UINT32_MAX};  // Of its breaks.

    void operator|=(const Contents& other);
  };

  /// A quick test, which needs no analysis: whether helper lanes are needed inside a construct or after a terminate.
  static bool may_have_work(const ir::Shader& shader);

  /// The function must have its divergence marked.
  explicit QuadPlan(const ir::Shader& shader);

  [[nodiscard]] bool has_work() const { return has_work_; }
  /// Whether the value lies in or before the last outermost statement that needs helper lanes.
  [[nodiscard]] bool covers(ir::Value value) const { return value <= end_; }
  [[nodiscard]] const Contents& of_arm(ir::Value branch, uint32_t which) const {
    return contents_[which == 0 ? branch : function_.else_of(branch)];
  }
  [[nodiscard]] Contents of(ir::Value construct) const;
  /// Whether the construct could part a quad that something inside it reads.
  [[nodiscard]] bool parts_quads(ir::Value construct) const {
    return function_[construct].is(ir::flag::kDivergent) && of(construct).reads_quad;
  }

 private:
  const ir::Function& function_;
  ir::PerValue<Contents> contents_;  // By the marker that opens the arm or the body.
  ir::Value end_ = ir::kNone;
  bool has_work_ = false;
};

/// Whether the result depends on which lanes are active.
constexpr bool counts_lanes(ir::Op op) {
  return has(op, ir::trait::kUniform | ir::trait::kPollsLanes | ir::trait::kCombinesLanes);
}

/// Whether the operation could fault or hang in a wave whose active lanes are all passengers. An access to a buffer or
/// an image cannot, once it has a valid descriptor: the hardware checks its bounds.
constexpr bool needs_company(ir::Op op) {
  return op == ir::Op::Descriptor || op == ir::Op::LoadGlobal || op == ir::Op::Loop || counts_lanes(op);
}

}  // namespace kiln::opt
