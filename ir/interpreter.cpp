// The interpreter's control flow. What the other instructions do is in lane_state.cpp.
#include "ir/interpreter.h"

#include <algorithm>
#include <bit>
#include <numeric>
#include <unordered_map>
#include <utility>

#include "ir/diagnostic.h"
#include "ir/lane_state.h"

namespace kiln::ir {
namespace {

class Interpreter {
 public:
  Interpreter(const Shader& shader, Environment& environment)
      : function_(shader.body), state_(shader, environment), steps_left_(environment.step_budget) {}

  /// Leaves in `active` the lanes that reach the end of the range.
  void run(Range range, Lanes& active) {
    for (Value value = range.first; value < range.last && !active.empty(); value = next(value)) {
      const Op op = function_.op(value);
      if (op == Op::Phi || has(op, trait::kFloating)) continue;
      step();
      if (opens_construct(op)) {
        op == Op::If ? run_if(value, active) : op == Op::Loop ? run_loop(value, active) : run_scope(value, active);
        value = function_.end_of(value);
        active = std::exchange(waiting_[value], {});
        std::sort(active.begin(), active.end());
      } else if (op == Op::Break) {
        leave(function_.target_of(value), function_[value].get(field::kEdge), active);
      } else {
        state_.execute(value, active);
      }
    }
  }

 private:
  void step() {
    if (steps_left_-- == 0) bad_input("the shader does not end within its step budget");
  }

  /// All phis read before any is written.
  void take_edge(Value join, uint32_t edge, const Lanes& lanes) {
    const Range phis = function_.phis(join);
    std::vector<uint64_t> arriving;
    for (uint32_t lane : lanes) {
      arriving.clear();
      for (Value phi : phis) {
        for (uint64_t bits : state_.at(function_.arg(phi, edge), lane)) arriving.push_back(bits);
      }
      auto from = arriving.begin();
      for (Value phi : phis) {
        for (uint64_t& bits : state_.at(phi, lane)) bits = *from++;
      }
    }
  }

  /// The lanes wait at the construct's end for the others.
  void leave(Value construct, uint32_t edge, Lanes& lanes) {
    const Value end = function_.end_of(construct);
    take_edge(end, edge, lanes);
    waiting_[end].insert(waiting_[end].end(), lanes.begin(), lanes.end());
    lanes.clear();
  }

  void run_if(Value branch, const Lanes& active) {
    std::array<Lanes, 2> arms;
    for (uint32_t lane : active) arms[state_.at(function_.arg(branch, 0), lane)[0] != 0 ? 0 : 1].push_back(lane);
    for (uint32_t which : {0, 1}) {
      run(function_.arm(branch, which), arms[which]);
      leave(branch, which, arms[which]);
    }
  }

  void run_loop(Value loop, Lanes& active) {
    for (uint32_t edge = 0; !active.empty(); edge = 1) {
      step();
      take_edge(loop, edge, active);
      run(function_.body(loop), active);
    }
  }

  void run_scope(Value scope, Lanes& active) {
    run(function_.body(scope), active);
    const Range phis = function_.phis(function_.end_of(scope));
    leave(scope, phis.size() == 0 ? 0 : function_[phis.first].arg_count - 1, active);
  }

  const Function& function_;
  LaneState state_;
  uint64_t steps_left_;
  std::unordered_map<Value, Lanes> waiting_;  // By end marker.
};

uint64_t mix(uint64_t hash, uint64_t bits) {
  hash = (hash ^ bits) * 0x9e3779b97f4a7c15;
  return hash ^ (hash >> 29);
}

}  // namespace

Words hashed_image(const Inst& inst, std::span<const uint64_t> operands) {
  uint64_t hash = mix(static_cast<uint64_t>(inst.op) << 56, inst.imm & ~field::kUnusedChannels.mask());
  for (uint64_t bits : operands) hash = mix(hash, bits);
  const bool is_query = !has(inst.op, trait::kMayFault);
  Words answer{};
  for (uint32_t& word : answer) {
    hash = mix(hash, 1);
    word = is_query ? 1 + hash % 16 : std::bit_cast<uint32_t>(static_cast<float>(hash % 4096) / 4096);
  }
  return answer;
}

void Environment::launch(const Shader& shader, uint32_t lane_count) {
  const uint32_t width = std::max(shader.workgroup_size[0], 1U);
  const uint32_t height = std::max(shader.workgroup_size[1], 1U);
  const bool has_shape = width * height * shader.workgroup_size[2] > 1;
  const auto centre = [](uint32_t pixel) { return std::bit_cast<uint32_t>(static_cast<float>(pixel) + 0.5F); };
  lanes.assign(lane_count, {});
  for (uint32_t n = 0; n < lane_count; ++n) {
    Lane& lane = lanes[n];
    lane.builtin(Builtin::NumWorkgroups) = {1, 1, 1};
    lane.builtin(Builtin::SubgroupSize) = {subgroup_size};
    lane.builtin(Builtin::SubgroupId) = {n / subgroup_size};
    lane.builtin(Builtin::NumSubgroups) = {(lane_count + subgroup_size - 1) / subgroup_size};
    lane.builtin(Builtin::SubgroupInvocationId) = {n % subgroup_size};
    lane.builtin(Builtin::LocalInvocationId) =
        has_shape ? Words{n % width, n / width % height, n / width / height} : Words{n};
    lane.builtin(Builtin::VertexIndex) = {n};
    lane.builtin(Builtin::FragCoord) = {centre(n / 4 * 2 + n % 2), centre(n / 2 % 2), centre(0),
                                        std::bit_cast<uint32_t>(1.0F)};
    lane.builtin(Builtin::FrontFacing) = {1};
    lane.builtin(Builtin::SampleMaskIn) = {1};
  }
}

void interpret(const Shader& shader, Environment& environment) {
  Lanes active(environment.lanes.size());
  std::iota(active.begin(), active.end(), 0);
  Interpreter(shader, environment).run(shader.body.all(), active);
}

}  // namespace kiln::ir
