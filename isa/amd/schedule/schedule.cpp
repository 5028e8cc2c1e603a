#include "isa/amd/schedule/schedule.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "isa/amd/schedule/fetch_order.h"
#include "isa/amd/schedule/hoist.h"
#include "isa/amd/schedule/issue_order.h"
#include "isa/amd/schedule/lean_order.h"

namespace kiln::amd {
namespace {

using namespace schedule;

/// How often a loop is taken to run where nothing is known, and the most that any block counts.
constexpr uint32_t kGuessedTrips = 8;
constexpr uint64_t kHeaviestBlock = 4096;
/// So many lower occupancies are tried at most.
constexpr int32_t kMostTrials = 3;
/// Each trial has more VGPRs than the last by at least one in so many.
constexpr int32_t kLeastStride = 8;
/// Left to the allocator, which needs registers in a row for each wide load.
constexpr int32_t kVgprsForGaps = 1;

uint64_t weight_of(const Program& program, const Block& block) {
  uint64_t weight = 1;
  for (uint32_t loop = block.loop; loop != 0 && weight < kHeaviestBlock; loop = program.loops[loop].parent)
    weight *= program.loops[loop].trips > 1 ? program.loops[loop].trips : kGuessedTrips;
  return std::min(weight, kHeaviestBlock);
}

}  // namespace

class Scheduler::Steps {
 public:
  int32_t run(Program& program, Liveness& liveness, const VgprSteps& steps, int32_t sgpr_budget,
              const ScheduleOptions& options) {
    program_ = &program;
    liveness_ = &liveness;
    sgpr_budget_ = sgpr_budget;
    effects_.resize(program.code.size());
    for (size_t at = 0; at < effects_.size(); ++at) effects_[at] = effects_of(program, program.code[at]);
    if (options.lowers_pressure) lower_pressure(steps);
    VgprSteps::Step step = steps.holding(needed_vgprs());
    if (options.crosses_blocks && hoister_.run(program, liveness, effects_, budget_at(step))) liveness.compute(program);
    order_all_regions(budget_at(step));
    step = trade_waves(steps, step, options.wave_worth);
    for (uint32_t block = 0; block < program.blocks.size(); ++block) reorder(block);
    return step.vgprs;
  }

 private:
  /// A region that more VGPRs would make faster.
  struct ShortRegion {
    Interval code;
    Pressure at_entry;
    uint32_t start;
    uint64_t weight;
    uint64_t cycles;  // Weighted, at the budget that is best so far.
    bool is_short = true;
  };

  [[nodiscard]] int32_t needed_vgprs() const { return liveness_->peak(program_->loops[0].blocks)[Bank::Vector]; }
  [[nodiscard]] Pressure budget_at(VgprSteps::Step step) const { return {{sgpr_budget_, step.vgprs - kVgprsForGaps}}; }

  void reset_places() {
    places_.resize(program_->code.size());
    std::iota(places_.begin(), places_.end(), 0);
  }

  /// Makes the graph of each region of the block in turn, and calls `visit(code, pressure at its entry)`.
  void for_each_region(uint32_t number, const auto& visit) {
    const Block& block = program_->blocks[number];
    Pressure live = liveness_->blocks[number].at_entry;
    for (uint32_t at = block.code.first + block.phi_count; at < block.code.last;) {
      if (!effects_[at].keeps_its_place()) {
        const uint32_t end = graphs_.make({at, block.code.last}, live, graph_);
        visit(Interval{at, end}, live);
        live = graph_.at_exit;
        at = end;
        continue;
      }
      const Instr& instr = program_->code[at++];
      for (const Operand& result : program_->results(instr))
        live[result.bank] += result.is_temp() && !result.dies ? result.size : 0;
      for (const Operand& source : program_->sources(instr))
        live[source.bank] -= source.is_temp() && source.dies ? source.size : 0;
    }
  }

  /// Notes the order of the current graph. Nops keep their places.
  void record(const Order& order, std::vector<uint32_t>& places) const {
    for (NodeId n = 0; n < graph_.size(); ++n) places[graph_.nodes[n].position] = graph_.nodes[order[n]].position;
  }

  void reorder(uint32_t block) {
    const Interval code = program_->blocks[block].code;
    const std::span places = slice(places_, code);
    if (std::ranges::is_sorted(places)) return;
    const std::span old = slice(program_->code, code);
    old_code_.assign(old.begin(), old.end());
    for (uint32_t n = 0; n < code.size(); ++n) old[n] = old_code_[places[n] - code.first];
    liveness_->refresh(*program_, block);
  }

  void lower_pressure(const VgprSteps& steps) {
    const int32_t goal = steps.below(needed_vgprs());
    if (needed_vgprs() <= goal) return;
    reset_places();
    graphs_.begin(*program_, effects_);
    for (uint32_t block = 0; block < program_->blocks.size(); ++block) {
      if (liveness_->blocks[block].peak[Bank::Vector] <= goal) continue;
      bool has_changed = false;
      for_each_region(block, [&](Interval, Pressure) {
        if (!lean_.run(graph_, sgpr_budget_, order_)) return;
        record(order_, places_);
        has_changed = true;
      });
      if (!has_changed) continue;
      reorder(block);
      const Interval code = program_->blocks[block].code;
      for (uint32_t at = code.first; at < code.last; ++at) effects_[at] = effects_of(*program_, program_->code[at]);
    }
  }

  IssueOrder::Outcome order_region(Pressure budget, uint32_t start, std::vector<uint32_t>& places) {
    bool lacks_vgprs = false;
    if (graph_.fetches.empty()) {
      graph_.source_order(base_);
    } else {
      lacks_vgprs = fetches_.run(graph_, budget, base_);
    }
    IssueOrder::Outcome outcome = issue_.run(graph_, base_, budget, start, order_);
    outcome.lacks_vgprs |= lacks_vgprs;
    record(order_, places);
    return outcome;
  }

  /// Later regions need to know only of the loads.
  void note_arrivals() {
    for (NodeId n = 0; n < graph_.size(); ++n) {
      const Node& node = graph_.nodes[n];
      if (node.kind == Kind::Other) continue;
      for (const Operand& result : program_->results(program_->code[node.position])) {
        if (result.is_temp()) graphs_.arrivals[result.id] = issue_.start_of(n) + node.timing.latency;
      }
    }
  }

  void order_all_regions(Pressure budget) {
    reset_places();
    graphs_.begin(*program_, effects_);
    short_regions_.clear();
    cycles_ = least_cycles_ = 0;
    uint32_t now = 0;
    for (uint32_t block = 0; block < program_->blocks.size(); ++block) {
      if (!program_->blocks[block].is_logical) continue;
      const uint64_t weight = weight_of(*program_, program_->blocks[block]);
      for_each_region(block, [&](Interval code, Pressure at_entry) {
        const auto [end, lacks_vgprs] = order_region(budget, now, places_);
        note_arrivals();
        cycles_ += weight * (end - now);
        least_cycles_ += weight * ((lacks_vgprs ? graph_.earliest_end(now) : end) - now);
        if (lacks_vgprs) short_regions_.push_back({code, at_entry, now, weight, weight * (end - now)});
        now = end;
      });
    }
  }

  /// Returns the step that is best, and leaves its order in `places_`.
  VgprSteps::Step trade_waves(const VgprSteps& steps, VgprSteps::Step best, uint32_t worth) {
    const auto beats_best = [&](uint64_t cycles, VgprSteps::Step step) {
      const uint64_t kept = uint64_t{100} * step.waves;
      return cycles * (kept + uint64_t{worth} * (best.waves - step.waves)) < cycles_ * kept;
    };
    VgprSteps::Step step = best;
    for (int32_t trial = 0; trial < kMostTrials && !short_regions_.empty(); ++trial) {
      const VgprSteps::Step next = steps.holding(step.vgprs + step.vgprs / kLeastStride + 1);
      if (next.vgprs <= step.vgprs || !beats_best(least_cycles_, next)) break;
      step = next;
      if (trial == 0) trial_places_ = places_;
      uint64_t cycles = trial == 0 ? cycles_ : trial_cycles_;
      for (ShortRegion& region : short_regions_) {
        graphs_.make(region.code, region.at_entry, graph_);
        const auto [end, lacks_vgprs] = order_region(budget_at(step), region.start, trial_places_);
        cycles -= std::exchange(region.cycles, region.weight * (end - region.start));
        cycles += region.cycles;
        region.is_short = lacks_vgprs;
      }
      std::erase_if(short_regions_, [](const ShortRegion& region) { return !region.is_short; });
      trial_cycles_ = cycles;
      if (!beats_best(cycles, step)) continue;
      best = step;
      cycles_ = cycles;
      places_ = trial_places_;
    }
    return best;
  }

  Program* program_ = nullptr;
  Liveness* liveness_ = nullptr;
  int32_t sgpr_budget_ = 0;
  std::vector<Effects> effects_;  // For each instruction.
  std::vector<uint32_t> places_;  // For each position, where the instruction is now that is to go there.
  std::vector<uint32_t> trial_places_;
  std::vector<Instr> old_code_;
  std::vector<ShortRegion> short_regions_;
  uint64_t cycles_ = 0;
  uint64_t trial_cycles_ = 0;
  uint64_t least_cycles_ = 0;  // With any number of registers.

  GraphMaker graphs_;
  Graph graph_;
  Order base_;
  Order order_;
  LeanOrder lean_;
  Hoister hoister_;
  FetchOrder fetches_;
  IssueOrder issue_;
};

Scheduler::Scheduler() : steps_(std::make_unique<Steps>()) {}
Scheduler::Scheduler(Scheduler&&) noexcept = default;
Scheduler& Scheduler::operator=(Scheduler&&) noexcept = default;
Scheduler::~Scheduler() = default;

int32_t Scheduler::run(Program& program, Liveness& liveness, const VgprSteps& steps, int32_t sgpr_budget,
                       const ScheduleOptions& options) {
  return steps_->run(program, liveness, steps, sgpr_budget, options);
}

}  // namespace kiln::amd
