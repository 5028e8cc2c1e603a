#include "ir/counter_run.h"

#include <array>
#include <vector>

#include "ir/evaluate.h"

namespace kiln::ir {
namespace {

/// A loop whose known values never end it costs this many trips of compile time.
constexpr uint32_t kMostTripsRun = 4096;
/// Deep enough for a test of a 64-bit counter in words. It also bounds the stack.
constexpr int kRunDepth = 8;

class CounterRun {
 public:
  using Bits = std::optional<uint64_t>;

  CounterRun(const Function& function, Value loop)
      : function_(function),
        loop_(loop),
        phis_(function.phis(loop)),
        slots_(index(function.end_of(loop)) - index(loop)) {}

  std::optional<uint32_t> trips(std::span<const LoopExit> exits) {
    for (uint32_t trip = 0; trip <= kMostTripsRun; ++trip) {
      enter_trip(trip == 0 ? 0 : 1);
      knows_a_test_ = false;
      for (const LoopExit& exit : exits) {
        if (known(exit.condition, kRunDepth) == uint64_t{exit.exits_if}) return trip;
      }
      if (!knows_a_test_) break;
    }
    return std::nullopt;
  }

 private:
  struct Slot {
    uint32_t stamp = 0;
    Bits bits;
  };

  Slot& slot_of(Value value) { return slots_[index(value) - index(loop_)]; }

  void enter_trip(uint32_t edge) {
    incoming_.clear();
    for (Value phi : phis_) {
      // What has once been unknown is not worth following.
      const bool is_lost = edge == 1 && !slot_of(phi).bits;
      incoming_.push_back(is_lost ? std::nullopt : known(function_.arg(phi, edge), kRunDepth));
    }
    ++stamp_;
    for (Value phi : phis_) slot_of(phi) = {stamp_, incoming_[index(phi) - index(phis_.first)]};
  }

  Bits known(Value value, int depth) {
    if (function_.is_constant(value)) return function_[value].imm;
    if (value < loop_ || depth == 0) return std::nullopt;
    Slot& slot = slot_of(value);
    if (slot.stamp != stamp_) slot = {stamp_, computed(value, depth - 1)};
    knows_a_test_ |= slot.bits && function_.type(value) == kBool;
    return slot.bits;
  }

  Bits computed(Value value, int depth) {
    const Inst& inst = function_[value];
    if (const Value branch = joined_by(function_, value); branch != kNone) {
      const Bits taken = known(function_.arg(branch, 0), depth);
      return taken ? known(function_.arg(value, *taken != 0 ? 0 : 1), depth) : std::nullopt;
    }
    if (!has(inst.op, trait::kAlu)) return std::nullopt;
    const bool is_logical = inst.type == kBool && (inst.op == Op::And || inst.op == Op::Or);
    std::array<Scalar, 3> operands{};
    bool knows_all = true;
    for (uint32_t n = 0; n < inst.arg_count; ++n) {
      const Bits bits = known(function_.arg(value, n), depth);
      if (is_logical && bits == uint64_t{inst.op == Op::Or}) return bits;
      knows_all &= bits.has_value();
      operands.at(n) = {function_.type(function_.arg(value, n)), bits.value_or(0)};
    }
    return knows_all ? Bits(evaluate(inst.op, inst.type, operands, function_.float_mode)) : std::nullopt;
  }

  const Function& function_;
  Value loop_;
  Range phis_;
  std::vector<Slot> slots_;  // For each value of the loop. One with the current stamp is up to date.
  std::vector<Bits> incoming_;
  uint32_t stamp_ = 0;
  bool knows_a_test_ = false;
};

}  // namespace

Value joined_by(const Function& function, Value value) {
  if (function.op(value) != Op::Phi) return kNone;
  while (function.op(value) == Op::Phi) value = previous(value);
  return function.op(value) == Op::EndIf ? function.begin_of(value) : kNone;
}

std::optional<uint32_t> run_counters(const Function& function, Value loop, std::span<const LoopExit> exits) {
  return exits.empty() ? std::nullopt : CounterRun(function, loop).trips(exits);
}

}  // namespace kiln::ir
