// A load climbs the block until registers run out, something must come before it, or it meets an earlier load of its
// kind. So loads end up in clusters, in their source order, and one wait serves many.
#include <algorithm>

#include "isa/amd/schedule/schedule.h"

namespace kiln::amd {
namespace {

/// The address arithmetic that a load may take along.
constexpr size_t kMaxMoving = 64;
/// A chain of scalar loads counts for less than one vector load.
constexpr uint16_t kVectorDepth = 16;

/// A wide load needs registers in a row, and if the last free ones lie apart, others must move out of its way. On real
/// shaders this much room saves those moves at no cost in latency, but only for LDS.
constexpr int32_t kGapsPerTupleWord = 4;

/// How far it pays to hoist a load, in instructions.
size_t reach_of(enc::Unit unit) { return unit == enc::Unit::Lds ? 48 : unit == enc::Unit::Smem ? 200 : 400; }

bool is_load(const Instr& instr) { return instr.info().has(enc::kLoad); }

Pressure& operator+=(Pressure& a, const Pressure& b) {
  for (Bank bank : kBanks) a[bank] += b[bank];
  return a;
}

/// Follows what moving a load and its helpers above each earlier instruction does to the pressure there.
class Climb {
 public:
  Climb(Schedule& schedule, const Node& load)
      : program_(*schedule.program), temps_(schedule.temps), stamp_(++schedule.stamp) {
    take(load);
  }

  Pressure change;  // Of what is live below the moved instructions.
  Pressure peak;    // The most that is live among them, over what was live there.
  Effects effects;

  [[nodiscard]] bool needs(const Node& node) const {
    bool needed = false;
    for (const Operand& result : program_.results(node.instr))
      needed |= result.is_temp() && temps_[result.id].wanted == stamp_;
    return needed;
  }

  void take(const Node& node) {
    Pressure step;
    for (const Operand& result : program_.results(node.instr)) step[result.bank] += result.is_temp() ? result.size : 0;
    for (const Operand& source : program_.sources(node.instr)) {
      if (!source.is_temp()) continue;
      temps_[source.id].wanted = stamp_;
      if (!source.dies) continue;
      temps_[source.id].dying = stamp_;
      step[source.bank] -= source.size;
    }
    change += step;
    for (Bank bank : kBanks) peak[bank] = std::max(peak[bank], 0) + step[bank];
    effects |= node.effects;
  }

  /// A source that died in the moved instructions now lives on to this one. `commit` marks that in the code.
  void pass(const Node& node, bool commit) {
    for (Operand& source : program_.sources(node.instr)) {
      if (!source.is_temp() || temps_[source.id].dying != stamp_) continue;
      temps_[source.id].dying = 0;
      change[source.bank] += source.size;
      peak[source.bank] += source.size;
      source.dies |= commit;
    }
  }

  /// The pressure after a moved instruction.
  Pressure settle(const Node& node, Pressure before) {
    for (Operand& source : program_.sources(node.instr)) {
      source.dies = source.dies && temps_[source.id].dying == stamp_;
      if (source.dies) before[source.bank] -= source.size;
    }
    for (const Operand& result : program_.results(node.instr))
      before[result.bank] += result.is_temp() ? result.size : 0;
    return before;
  }

 private:
  Program& program_;
  std::vector<Schedule::TempState>& temps_;
  uint32_t stamp_;
};

/// A load passes those of its kind that wait for more loads than it does.
bool queues_behind(const Node& load, const Node& other) {
  const enc::Unit unit = load.instr.info().unit;
  const uint16_t step = unit == enc::Unit::Smem ? 1 : kVectorDepth;
  return is_load(other.instr) && other.instr.info().unit == unit && other.load_depth / step <= load.load_depth / step;
}

size_t highest_position(Schedule& schedule, size_t from) {
  const Node& load = schedule.nodes[from];
  const size_t top = from - std::min(from, reach_of(load.instr.info().unit));
  Climb climb(schedule, load);
  const int32_t gaps = load.instr.info().unit == enc::Unit::Lds ? kGapsPerTupleWord * (load.instr.result_count - 1) : 0;
  const auto allows = [&](Pressure pressure, const Pressure& extra) {
    pressure[Bank::Vector] += gaps;
    return schedule.allows(pressure, extra);
  };
  size_t best = from;
  size_t taken = 1;
  for (size_t at = from; at-- > top;) {
    const Node& node = schedule.nodes[at];
    if (queues_behind(load, node)) break;
    if (climb.needs(node)) {
      if (is_load(node.instr) || ++taken > kMaxMoving || node.effects.exclusive != 0) break;
      climb.take(node);
      continue;
    }
    if (climb.effects.conflicts(node.effects) || !allows(node.after, climb.change)) break;
    climb.pass(node, false);
    if (allows(schedule.before(at), climb.peak)) best = at;
  }
  return best;
}

void move_up(Schedule& schedule, size_t from, size_t to) {
  std::vector<Node>& nodes = schedule.nodes;
  Climb climb(schedule, nodes[from]);
  schedule.moving.assign(1, nodes[from]);
  size_t hole = from;
  for (size_t at = from; at-- > to;) {
    Node& node = nodes[at];
    if (climb.needs(node)) {
      climb.take(node);
      schedule.moving.push_back(node);
    } else {
      node.after += climb.change;
      climb.pass(node, true);
      nodes[hole--] = node;
    }
  }
  for (size_t at = to; at <= hole; ++at) {
    nodes[at] = schedule.moving[hole - at];
    nodes[at].after = climb.settle(nodes[at], schedule.before(at));
  }
}

/// Notes in the results how many loads they depend on, and returns that of the sources.
uint16_t follow_loads(Schedule& schedule, const Instr& instr) {
  uint16_t depth = 0;
  for (const Operand& source : schedule.program->sources(instr)) {
    if (source.is_temp()) depth = std::max(depth, schedule.temps[source.id].load_depth);
  }
  const int step = !is_load(instr) ? 0 : instr.info().unit == enc::Unit::Smem ? 1 : kVectorDepth;
  for (const Operand& result : schedule.program->results(instr)) {
    if (result.is_temp())
      schedule.temps[result.id].load_depth = static_cast<uint16_t>(std::min(depth + step, int{UINT16_MAX}));
  }
  return depth;
}

}  // namespace

void hoist_loads(Schedule& schedule) {
  for (size_t at = 0; at < schedule.nodes.size(); ++at) {
    Node& node = schedule.nodes[at];
    node.load_depth = follow_loads(schedule, node.instr);
    if (!is_load(node.instr)) continue;
    if (const size_t to = highest_position(schedule, at); to != at) move_up(schedule, at, to);
  }
  // In later blocks these results are taken to have arrived.
  for (const Node& node : schedule.nodes) {
    for (const Operand& result : schedule.program->results(node.instr)) {
      if (result.is_temp()) schedule.temps[result.id].load_depth = 0;
    }
  }
}

}  // namespace kiln::amd
