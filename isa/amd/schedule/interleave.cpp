// Issues the block cycle by cycle. The oldest instruction goes next unless it would stall; then the first one within a
// window that is ready, or else the one that will be ready soonest, goes ahead of it.
#include <algorithm>

#include "isa/amd/machine/timing.h"
#include "isa/amd/schedule/schedule.h"

namespace kiln::amd {
namespace {

constexpr size_t kWindow = 40;
constexpr uint32_t kNotIssued = UINT32_MAX;

/// A read-only load may pass any store on its way up, but a store below it may be to its memory. So may another wave's
/// store after a barrier.
bool is_read_only_load(const Instr& instr) { return instr.has(mark::kReadOnly) && instr.info().has(enc::kLoad); }
bool must_follow_loads(const Instr& instr) {
  const bool stores = instr.info().unit == enc::Unit::Vmem && instr.info().has(enc::kStore | enc::kAtomic);
  return stores || instr.is(Pseudo::Barrier);
}

class Interleaver {
 public:
  explicit Interleaver(Schedule& schedule)
      : schedule_(schedule), program_(*schedule.program), nodes_(schedule.nodes), temps_(schedule.temps) {}

  void run() {
    for (const Node& node : nodes_) {
      for (const Operand& result : program_.results(node.instr)) {
        if (result.is_temp()) temps_[result.id].ready = kNotIssued;
      }
      for (const Operand& source : program_.sources(node.instr)) {
        if (source.is_temp()) ++temps_[source.id].unscheduled_uses;
      }
    }
    for (size_t next = 0; next < nodes_.size(); ++next) {
      if (const size_t chosen = choose(next); chosen != next) pull_up(chosen, next);
      issue(nodes_[next].instr);
    }
  }

 private:
  [[nodiscard]] uint32_t earliest_start(const Instr& instr) const {
    uint32_t start = schedule_.cycle;
    for (const Operand& source : program_.sources(instr)) {
      if (source.is_temp()) start = std::max(start, temps_[source.id].ready);
    }
    return start;
  }

  [[nodiscard]] Pressure growth(const Instr& instr) const {
    Pressure growth;
    for (const Operand& result : program_.results(instr)) growth[result.bank] += result.is_temp() ? result.size : 0;
    for (const Operand& source : program_.sources(instr)) {
      if (source.dies && temps_[source.id].unscheduled_uses == 1) growth[source.bank] -= source.size;
    }
    return growth;
  }

  [[nodiscard]] size_t choose(size_t oldest) const {
    size_t best = oldest;
    uint32_t best_start = earliest_start(nodes_[oldest].instr);
    Effects passed;
    bool passed_load = false;
    Pressure highest = schedule_.before(oldest);
    const size_t end = std::min(nodes_.size(), oldest + kWindow);
    for (size_t at = oldest + 1; at < end && best_start > schedule_.cycle; ++at) {
      passed |= nodes_[at - 1].effects;
      passed_load |= is_read_only_load(nodes_[at - 1].instr);
      for (Bank bank : kBanks) highest[bank] = std::max(highest[bank], nodes_[at - 1].after[bank]);
      const Node& node = nodes_[at];
      const uint32_t start = earliest_start(node.instr);
      if (start >= best_start || node.effects.conflicts(passed) || !schedule_.allows(highest, growth(node.instr)))
        continue;
      if (passed_load && must_follow_loads(node.instr)) continue;
      best = at;
      best_start = start;
    }
    return best;
  }

  void pull_up(size_t from, size_t to) {
    Node node = nodes_[from];
    const Pressure extra = growth(node.instr);
    for (size_t at = from; at > to; --at) {
      nodes_[at] = nodes_[at - 1];
      for (Bank bank : kBanks) nodes_[at].after[bank] += extra[bank];
    }
    for (Bank bank : kBanks) node.after[bank] = schedule_.before(to)[bank] + extra[bank];
    nodes_[to] = node;
  }

  void issue(const Instr& instr) {
    const uint32_t start = earliest_start(instr);
    const Timing timing = timing_of(program_, instr);
    schedule_.cycle = start + timing.issue;
    for (const Operand& source : program_.sources(instr)) {
      if (source.is_temp()) --temps_[source.id].unscheduled_uses;
    }
    for (const Operand& result : program_.results(instr)) {
      if (result.is_temp()) temps_[result.id].ready = start + timing.latency;
    }
  }

  Schedule& schedule_;
  const Program& program_;
  std::vector<Node>& nodes_;
  std::vector<Schedule::TempState>& temps_;
};

}  // namespace

void interleave(Schedule& schedule) { Interleaver(schedule).run(); }

}  // namespace kiln::amd
