#include "opt/partial_unroll.h"

#include <algorithm>
#include <optional>
#include <vector>

#include "opt/bounds.h"
#include "opt/scan.h"

namespace kiln::opt {
namespace {

using namespace ir;

struct TripWork {
  uint32_t size = 0;
  uint32_t fetched_words = 0;
};

/// Empty where copies would gain next to nothing, since nothing is scheduled across a branch or a barrier, or where
/// the size is not known yet, as for a variable.
std::optional<TripWork> measure_trip(const Function& function, const Liveness& live, Value loop, Value test,
                                     const Costs& costs) {
  const Range body = function.body(loop);
  // What is the same in all trips is computed once, however many copies there are.
  std::vector<bool> repeats(body.size());
  const auto varies = [&](Value value) {
    return value > loop && (value < body.first || (value < body.last && repeats[index(value) - index(body.first)]));
  };
  TripWork work;
  for (Value value = body.first; value < body.last; value = next(value == test ? function.end_of(test) : value)) {
    const Inst& inst = function[value];
    if (value == test || !live[value]) continue;
    if (has(inst.op, trait::kControl) || inst.op == Op::Barrier || accesses_variable(inst.op)) return std::nullopt;
    if (inst.is_pure() && std::ranges::none_of(function.args(value), varies)) continue;
    repeats[index(value) - index(body.first)] = true;
    work.size += costs.size_of(inst.op);
    if (has(inst.op, trait::kLoad)) work.fetched_words += inst.type.components;
  }
  return work;
}

uint32_t most_repeats(TripWork work, const Costs& costs) {
  const PartialUnrollLimits& limits = costs.partial_unrolling;
  const uint64_t room = work.fetched_words != 0 ? limits.fetching_size : limits.size;
  const uint64_t by_size = room * costs.unrolling_percent / 100 / std::max(work.size, 1U);
  const uint32_t by_registers = limits.fetched_words / std::max(work.fetched_words, 1U);
  return static_cast<uint32_t>(std::min<uint64_t>(by_size, std::min(by_registers, limits.copies)));
}

}  // namespace

LoopExit find_top_test(const Function& function, Value loop) {
  const Range body = function.body(loop);
  Value branch = body.first;
  while (function[branch].is_pure() || function.op(branch) == Op::Nop) branch = next(branch);
  if (function.op(branch) != Op::If || function.phis(function.end_of(branch)).size() != 0) return {};
  const Value jump = function.last_in(function.arm(branch, 0));
  if (function.op(jump) != Op::Break || function.target_of(jump) != loop) return {};
  const bool only_leaves =
      function.last_in({next(branch), jump}) == kNone && function.last_in(function.arm(branch, 1)) == kNone;
  const LoopExit test = next_exit(function, loop, branch);
  return only_leaves && !is_at_bottom(function, loop, test) ? test : LoopExit{};
}

Repeats choose_repeats(const Function& function, const Liveness& live, Value loop, const Costs& costs) {
  const CountedExit exit = find_counted_exit(function, loop);
  if (function[loop].get<Hint>(field::kHint) == Hint::Never || exit.branch == kNone) return {};
  if (exit.branch != find_top_test(function, loop).branch) return {};
  const std::optional<LastTrip> last = find_last_trip(function, exit);
  if (!last || last->earliest != last->latest) return {};
  const std::optional<TripWork> work = measure_trip(function, live, loop, exit.branch, costs);
  const uint32_t trips = last->latest;
  const uint32_t most = work ? std::min(most_repeats(*work, costs), trips / 2) : 0;
  // The copies before the loop take their room too.
  for (uint32_t within = most; within > 1; --within) {
    if (within + trips % within <= most) return {trips % within, within};
  }
  return {};
}

}  // namespace kiln::opt
