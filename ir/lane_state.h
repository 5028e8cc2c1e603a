// The interpreter's values and memory, and what each instruction but control flow does to them.
#pragma once

#include <span>
#include <vector>

#include "ir/interpreter.h"

namespace kiln::ir {

/// Lane numbers, in ascending order.
using Lanes = std::vector<uint32_t>;

class LaneState {
 public:
  LaneState(const Shader& shader, Environment& environment);

  /// The components that a lane last computed.
  std::span<uint64_t> at(Value value, uint32_t lane) {
    return {&registers_[lane * lane_size_ + offsets_[value]], function_.type(value).components};
  }
  /// Removes from `active` the lanes that terminate.
  void execute(Value value, Lanes& active);

 private:
  uint64_t operand(Value value, uint32_t n, uint32_t lane) { return at(function_.arg(value, n), lane)[0]; }
  std::span<uint8_t> buffer(Value access, uint32_t lane);
  std::span<uint8_t> global_memory(Value access, uint32_t lane);

  void execute_in_lane(Value value, uint32_t lane);
  void execute_in_subgroup(Value value, std::span<const uint32_t> lanes);
  void exchange(Value value, std::span<const uint32_t> lanes);
  uint64_t combine_lanes(Value value, std::span<const uint32_t> lanes);
  uint64_t arithmetic(Value value, uint32_t lane);
  uint64_t derivative(Value value, uint32_t lane);
  std::span<uint64_t> element(Value access, uint32_t lane);
  void access_memory(Value value, uint32_t lane, std::span<uint8_t> memory, uint32_t offset_arg);
  void access_image(Value value, uint32_t lane);
  void discard(uint32_t lane);

  const Shader& shader_;
  const Function& function_;
  Environment& environment_;

  PerValue<size_t> offsets_;
  std::vector<size_t> variable_offsets_;
  size_t lane_size_ = 0;
  std::vector<uint64_t> registers_;  // For each lane, its values and then its variables.
  std::vector<bool> is_helper_;
  Bytes shared_;
  Bytes constant_data_;
};

}  // namespace kiln::ir
