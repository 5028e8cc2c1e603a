#include "isa/amd/schedule/schedule.h"

#include <algorithm>

#include "isa/amd/schedule/fetch_order.h"
#include "isa/amd/schedule/forecast.h"
#include "isa/amd/schedule/issue_order.h"
#include "isa/amd/schedule/lean_order.h"
#include "isa/amd/schedule/regions.h"

namespace kiln::amd {
namespace {

using namespace schedule;

/// How often a loop is taken to run where nothing is known, and the most that any block counts.
constexpr uint32_t kGuessedTrips = 8;
constexpr uint64_t kHeaviestBlock = 4096;
/// Left to the allocator, which needs registers in a row for each wide load.
constexpr int32_t kVgprsForGaps = 1;
/// A region's own peak has about so many registers of loads in it.
constexpr int32_t kVgprsOfOneRound = 6;
/// A region that could gain fewer cycles is not scheduled again.
constexpr uint32_t kLeastAvoidable = 30;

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
              const ScheduleOptions& options, ScheduleOutcome& outcome) {
    program_ = &program;
    liveness_ = &liveness;
    sgpr_budget_ = sgpr_budget;

    outcome.has_lowered_pressure = options.lowers_pressure && lower_pressure(steps);
    const VgprSteps::Step first = steps.holding(needed_vgprs());
    Pace pace{first, order_all_regions(budget_at(first))};
    outcome.could_trade_waves = !short_regions_.empty();
    // A step counts its waves twice: by registers alone, and by all resources.
    const uint32_t half_of_waves = program.chip->max_waves_per_simd;
    const bool sells_upper_waves = options.upper_wave_worth < options.wave_worth && first.waves > half_of_waves;
    const uint32_t worth = sells_upper_waves ? options.upper_wave_worth : options.wave_worth;
    const VgprSteps::Step promising =
        forecast(steps, pace, short_regions_, worth, sells_upper_waves ? half_of_waves : 0);
    if (promising.vgprs != first.vgprs) pace = try_again(pace, promising, worth);
    regions_.apply();
    return pace.step.vgprs;
  }

 private:
  [[nodiscard]] int32_t needed_vgprs() const { return liveness_->peak(program_->loops[0].blocks)[Bank::Vector]; }
  [[nodiscard]] Pressure budget_at(VgprSteps::Step step) const { return {{sgpr_budget_, step.vgprs - kVgprsForGaps}}; }

  /// Changes nothing unless all blocks then fit a better occupancy. Over the limit, any gain saves spills. Returns
  /// whether the leaner orders were taken.
  bool lower_pressure(const VgprSteps& steps) {
    const int32_t needed = needed_vgprs();
    const int32_t goal = steps.below(needed);
    const bool must_reach_goal = steps.holding(needed).vgprs >= needed;
    const auto is_beyond_reach = [&](const Liveness::Sets& block) { return block.at_entry[Bank::Vector] > goal; };
    if (needed <= goal || (must_reach_goal && std::ranges::any_of(liveness_->blocks, is_beyond_reach))) return false;
    regions_.begin(*program_, *liveness_);
    bool has_failed = false;
    for (uint32_t block = 0; block < program_->blocks.size() && !has_failed; ++block) {
      if (liveness_->blocks[block].peak[Bank::Vector] <= goal) continue;
      regions_.for_each_in(block, [&](const Region&) {
        const int32_t peak = lean_.run(regions_.graph(), {{sgpr_budget_, goal}}, order_);
        regions_.choose(order_);
        has_failed |= must_reach_goal && peak > goal;
      });
    }
    if (!has_failed) regions_.apply();
    return !has_failed;
  }

  /// Chooses the order of the latest graph.
  IssueOrder::Outcome order_region(Pressure budget, uint32_t start) {
    const Graph& graph = regions_.graph();
    graph.source_order(base_);
    FetchOrder::Outcome fetched;
    if (!graph.fetches.empty()) fetched = fetches_.run(graph, budget, base_);
    IssueOrder::Outcome outcome = issue_.run(graph, base_, budget, start, order_);
    if (fetched.lacks_vgprs) outcome = {outcome.end, true, fetched.base_vgprs};
    regions_.choose(order_);
    return outcome;
  }

  void note_if_short(const Region& region, uint32_t start, IssueOrder::Outcome outcome, uint64_t weight,
                     int32_t vgprs) {
    if (!outcome.lacks_vgprs || outcome.end - start < kLeastAvoidable) return;
    const Graph& graph = regions_.graph();
    const uint32_t avoidable = outcome.end - graph.earliest_end(start);
    if (avoidable < kLeastAvoidable) return;
    const enc::Timings& timings = program_->chip->timings;
    short_regions_.push_back({.region = region,
                              .start = start,
                              .weight = weight,
                              .cycles = weight * (outcome.end - start),
                              .avoidable = weight * avoidable,
                              .round_trip = weight * (graph.fetches.empty() ? timings.lds : timings.vector_memory),
                              .round_vgprs = std::max(vgprs - outcome.base_vgprs, 0) + kVgprsOfOneRound});
  }

  /// Returns the weighted cycles. One clock runs through all blocks, so that a load may arrive in a later one.
  uint64_t order_all_regions(Pressure budget) {
    regions_.begin(*program_, *liveness_);
    short_regions_.clear();
    uint64_t cycles = 0;
    uint32_t now = 0;
    for (uint32_t block = 0; block < program_->blocks.size(); ++block) {
      if (!program_->blocks[block].is_logical) continue;
      const uint64_t weight = weight_of(*program_, program_->blocks[block]);
      regions_.for_each_in(block, [&](const Region& region) {
        const IssueOrder::Outcome outcome = order_region(budget, now);
        const Graph& graph = regions_.graph();
        for (NodeId load : graph.loads)
          regions_.note_arrival(load, issue_.start_of(load) + graph.nodes[load].timing.latency);
        note_if_short(region, now, outcome, weight, budget[Bank::Vector]);
        cycles += weight * (outcome.end - now);
        now = outcome.end;
      });
    }
    return cycles;
  }

  /// Returns the better of the two, and leaves its orders chosen.
  Pace try_again(const Pace& first, VgprSteps::Step step, uint32_t worth) {
    regions_.save();
    Pace second{step, first.cycles};
    for (const ShortRegion& short_region : short_regions_) {
      regions_.make_graph(short_region.region);
      const uint32_t end = order_region(budget_at(step), short_region.start).end;
      second.cycles += short_region.weight * (end - short_region.start);
      second.cycles -= short_region.cycles;
    }
    if (second.beats(first, worth)) return second;
    regions_.restore();
    return first;
  }

  Program* program_ = nullptr;
  Liveness* liveness_ = nullptr;
  int32_t sgpr_budget_ = 0;
  std::vector<ShortRegion> short_regions_;
  Order base_;
  Order order_;

  Regions regions_;
  LeanOrder lean_;
  FetchOrder fetches_;
  IssueOrder issue_;
};

Scheduler::Scheduler() : steps_(std::make_unique<Steps>()) {}
Scheduler::Scheduler(Scheduler&&) noexcept = default;
Scheduler& Scheduler::operator=(Scheduler&&) noexcept = default;
Scheduler::~Scheduler() = default;

int32_t Scheduler::run(Program& program, Liveness& liveness, const VgprSteps& steps, int32_t sgpr_budget,
                       const ScheduleOptions& options, ScheduleOutcome& outcome) {
  return steps_->run(program, liveness, steps, sgpr_budget, options, outcome);
}

}  // namespace kiln::amd
