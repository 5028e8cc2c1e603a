// Finds the indices of a function that differ only in constants, and says where their common part is computed.
//
// An index is a sum, a product or a left shift of words that something other than such arithmetic reads. It is taken as
//
//   base + step + constant
//
// where the base is the same expression without its added constants, and the step is what those come to after products
// with uniform values. Indices with one base form a family. The plan compares expressions by hashes, and guesses what
// is uniform. Neither can make the result wrong: each index is rebuilt from its own operands.
#pragma once

#include <cstdint>
#include <vector>

#include "ir/function.h"

namespace kiln::opt {

class RegroupPlan {
 public:
  struct Shape {
    uint32_t whole_hash = 0;
    uint32_t base_hash = 0;  // 0 for a constant.
    uint32_t step_hash = 0;  // 0 if there is no step.
    uint32_t constant = 0;
    ir::Value last_leaf = ir::kNone;  // The latest operand, however deep, that cannot be computed a second time.
    uint32_t arm = 0;
    uint32_t first_hoist = 0;  // For the marker of a construct: one more than a place in `hoists`.
    uint8_t size = 0;          // How many instructions lie between it and its leaves.
    uint8_t uses = 0;          // Up to 2, as which a use in another arm counts.
    uint8_t own_cycles = 0;    // Of the work per lane that nothing else needs.
    uint8_t split_cycles = 0;  // Of the work per lane that its base repeats.
    bool varies = false;
    bool holds_constants = false;  // Its base is not the value itself.
    bool is_index = false;
    bool splits = false;  // It is an index that is to be rebuilt from its parts.
  };

  /// The base of an index, with or without its step, is computed before a construct.
  struct Hoist {
    ir::Value index = ir::kNone;
    bool with_step = false;
    uint32_t next = 0;
  };

  explicit RegroupPlan(const ir::Function& function);

  [[nodiscard]] bool has_work() const { return has_work_; }
  [[nodiscard]] const Shape& operator[](ir::Value value) const { return shapes_[value]; }
  [[nodiscard]] const Hoist& hoist(uint32_t number) const { return hoists_[number - 1]; }

  /// Of a product or a shift, which operand is the factor that all lanes share: 0, 1, or kNoFactor.
  [[nodiscard]] uint32_t shared_factor(ir::Value value) const;
  static constexpr uint32_t kNoFactor = 2;
  /// Whether the value is a lane's product with a shared factor, which only one more such product reads.
  [[nodiscard]] bool is_inner_product(ir::Value value) const;

 private:
  struct Arm {
    ir::Value opener = ir::kNone;
    ir::Value end = ir::kNone;
    uint32_t parent = 0;
  };
  struct Family {
    ir::Value first = ir::kNone;
    ir::Value last = ir::kNone;
    ir::Value anchor = ir::kNone;  // The first member, or the construct around it before which all can see the base.
    uint32_t arm = 0;
    int saving = 0;
  };
  class Families;

  uint32_t arm_after(ir::Value marker, uint32_t arm);
  void describe(ir::Value value);
  void describe_arithmetic(ir::Value value);
  void describe_parts(ir::Value value);
  void note_use(ir::Value user, ir::Value operand);
  void count_cycles(ir::Value value);
  void form_families();
  bool extend(Family& family, ir::Value index) const;
  void add_hoist(const Family& family, bool with_step);

  const ir::Function& function_;
  ir::PerValue<Shape> shapes_;
  std::vector<Arm> arms_;
  std::vector<ir::Value> arithmetic_;  // On words, and varying.
  std::vector<Hoist> hoists_;
  bool has_work_ = false;
};

}  // namespace kiln::opt
