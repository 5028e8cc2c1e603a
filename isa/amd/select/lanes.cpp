#include "isa/amd/select/lanes.h"

#include <array>

#include "ir/evaluate.h"
#include "isa/amd/lower/low_ops.h"

namespace kiln::amd {
namespace {

using namespace ir;

/// As deep as the reader's masks of lanes are.
constexpr int kLaneDepth = 6;

std::optional<uint64_t> evaluate_in_lane(const Function& function, Value value, uint32_t lane, int depth) {
  const Inst& inst = function[value];
  if (inst.op == Op::Const) return inst.imm;
  if (inst.op == LowOp::LaneIndex) return lane;
  if (depth == 0 || !has(inst.op, trait::kAlu) || has(inst.op, trait::kFloat)) return std::nullopt;
  std::array<Scalar, 3> operands{};
  for (uint32_t n = 0; n < inst.arg_count; ++n) {
    const std::optional<uint64_t> bits = evaluate_in_lane(function, function.arg(value, n), lane, depth - 1);
    if (!bits) return std::nullopt;
    operands.at(n) = {function.type(function.arg(value, n)), *bits};
  }
  return evaluate(inst.op, inst.type, operands);
}

}  // namespace

std::optional<uint64_t> value_in_lane(const Function& function, Value value, uint32_t lane) {
  return evaluate_in_lane(function, value, lane, kLaneDepth);
}

std::optional<uint32_t> xor_distance(const Function& function, Value lane) {
  if (function.op(lane) != Op::Xor || function.op(function.arg(lane, 0)) != LowOp::LaneIndex) return std::nullopt;
  const Inst& distance = function[function.arg(lane, 1)];
  return distance.op == Op::Const ? std::optional(static_cast<uint32_t>(distance.imm)) : std::nullopt;
}

}  // namespace kiln::amd
