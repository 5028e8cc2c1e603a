#include "isa/amd/search.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>
#include <vector>

#include "ir/diagnostic.h"
#include "opt/costs.h"

namespace kiln::amd {
namespace {

// No row turns more branches into selects. The rating goes through both arms of every if, so it would see the gain of
// that and not the loss: lighting shaders that skip the lights out of reach then executed twice the instructions.
constexpr auto kCostVariations = std::to_array<isa::Variation>({
    {ir::Op::Loop, [](opt::Costs& costs) { costs.unrolling_percent = 400; }},
    {ir::Op::Loop, [](opt::Costs& costs) { costs.unrolling_percent = 25; }},
    {ir::Op::If, [](opt::Costs& costs) { costs.divergent_branch = costs.uniform_branch = {}; }},
});

struct ScheduleVariation {
  bool ScheduleOutcome::*matters;  // Without this, the attempt would give the same code again.
  void (*apply)(ScheduleOptions&);
};

// Each changes the best settings so far. Those that gain most often come first, since the last may not be afforded.
constexpr auto kScheduleVariations = std::to_array<ScheduleVariation>({
    {&ScheduleOutcome::could_trade_waves, [](ScheduleOptions& options) { options.wave_worth = 15; }},
    {&ScheduleOutcome::has_lowered_pressure, [](ScheduleOptions& options) { options.lowers_pressure = false; }},
    {&ScheduleOutcome::has_crossed_blocks, [](ScheduleOptions& options) { options.crosses_blocks = false; }},
    {&ScheduleOutcome::could_trade_waves, [](ScheduleOptions& options) { options.wave_worth = 0; }},
});

constexpr uint32_t kGuessedTrips = 8;
/// Code is mostly in the instruction cache, but takes room there from other shaders.
constexpr double kCyclesOfWord = 0.25;
/// Each wave fetches anew what the cache cannot hold.
constexpr double kCachedWords = 8192, kCyclesOfUncachedWord = 1;

/// Gives each loop of unknown trips the usual guess, and returns how often such loops are entered.
double guess_trips(Program& program) {
  std::vector<double> runs(program.loops.size(), 1);  // Of each loop's body; a loop comes after the one around it.
  double entries = 0;
  for (size_t n = 1; n < program.loops.size(); ++n) {
    Loop& loop = program.loops[n];
    if (loop.trips == 1) {
      loop.trips = kGuessedTrips;
      entries += runs[loop.parent];
    }
    runs[n] = runs[loop.parent] * loop.trips;
  }
  return entries;
}

/// A shader that only waits for memory runs as much faster as it has more waves, and one that only computes no faster
/// at all. The square root lies between. It is rounded alike on every machine, as all the arithmetic here is.
isa::Rating rate(MachineState& machine, const object::Executable& executable) {
  const double guessed_loops = guess_trips(machine.program);
  const double cycles =
      guessed_loops == 0 ? executable.statistics.cycles : estimate_cycles(machine.program, machine.flat);
  const auto words = static_cast<double>(executable.code.size());
  const double fetching = kCyclesOfWord * words + kCyclesOfUncachedWord * std::max(words - kCachedWords, 0.0);
  return {(cycles + fetching) / std::sqrt(std::max(executable.statistics.max_waves, 1U)), guessed_loops};
}

struct Attempt {
  ScheduleOptions options;
  ScheduleOutcome outcome;
  object::Executable executable;
  isa::Rating rating;
};

}  // namespace

std::span<const isa::Variation> cost_variations() { return kCostVariations; }

object::Executable search_schedules(MachineState& machine, isa::Search& search, const isa::PassRunner& passes,
                                    const FinishProgram& finish) {
  const Program selected = machine.program;
  const auto attempt = [&](const ScheduleOptions& options, const isa::PassRunner& runner) {
    machine.program = selected;
    machine.begin();
    machine.schedule_options = options;
    object::Executable executable = finish(runner);
    const isa::Rating rating = rate(machine, executable);
    return Attempt{options, machine.schedule_outcome, std::move(executable), rating};
  };

  const isa::PassRunner quiet = passes.without_dumps();
  Attempt best = attempt(machine.schedule_options, quiet);
  uint32_t retries = search.retries;
  for (const ScheduleVariation& variation : kScheduleVariations) {
    if (retries == 0 || !(best.outcome.*variation.matters)) continue;
    --retries;
    ScheduleOptions options = best.options;
    variation.apply(options);
    try {
      Attempt other = attempt(options, quiet);
      if (other.rating.cost < best.rating.cost) best = std::move(other);
    } catch (const Error& error) {
      // Another order can exceed a limit on registers or scratch that the default keeps.
      if (error.kind() == ErrorKind::Internal) throw;
    }
  }
  if (passes.has_dumps()) best = attempt(best.options, passes);
  search.rating.cost += best.rating.cost;
  search.rating.guessed_loops += best.rating.guessed_loops;
  return std::move(best.executable);
}

}  // namespace kiln::amd
