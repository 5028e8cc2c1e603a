#include "isa/amd/lower/capabilities.h"

namespace kiln::amd {
namespace {

constexpr void set_operation_sizes(opt::Costs& costs) {
  using enum ir::Op;
  const auto set = [&](uint8_t size, std::initializer_list<ir::Op> ops) {
    for (ir::Op op : ops) costs.set_size(op, size);
  };
  costs.sizes.fill(1);
  set(0, {Nop, Const, Undef, Vec, Extract, Phi});
  set(0, {FNeg, FAbs, FSat, Not});                 // These become modifiers of other instructions.
  set(0, {Descriptor, Barycentric, LoadBuiltin});  // These are mostly shared with other uses.
  set(2, {Interpolate, Ddx, Ddy});
  set(3, {FSign, LoadConstant});
  set(8, {UDiv, URem, IDiv, IRem});
}

constexpr opt::Costs kCosts = [] {
  opt::Costs costs;
  set_operation_sizes(costs);

  // On 601 real pipelines, higher prices saved under 0.1% more code. A wave mostly runs both arms of a divergent if
  // anyway, and the branch keeps loads from being scheduled across it.
  costs.divergent_branch = {.without_else = 7, .with_else = 9, .max_work = 24};
  costs.uniform_branch = {.without_else = 3, .with_else = 5, .max_work = 10};
  costs.slow_operation = 2;
  costs.mask_phi = 3;

  // These count latency too. Scratch accesses at constant indices are easy to schedule, and are priced by the word.
  costs.max_selected_words = 64;
  costs.dynamic_scratch_access = 36;
  costs.constant_scratch_access = 2;
  costs.table_load = 8;

  // Near Mesa's limits. On real shaders, half this growth makes code 0.3% smaller and 0.6% slower.
  costs.plain_loop = {.trips = 32, .growth = 832};
  // Constant indices let an array live in registers, without a chain of selects for each access.
  costs.indexing_loop = {.trips = 64, .growth = 2560};
  // A hint alone saves only the branches, which is not worth filling the instruction cache for.
  costs.hinted_loop = {.trips = 64, .growth = 1280};
  costs.hinted_indexing_loop = {.trips = 1024, .growth = 32768};
  // Four fetches in flight take most of the waiting away. Without any, only the test and the step are saved.
  costs.partial_unrolling = {.copies = 8, .size = 32, .fetching_size = 96, .fetched_words = 20};
  // Such a copy keeps its test, so it saves little more than the counter's step.
  costs.uncertain_trips = 4;
  costs.max_promoted_words = 256;
  costs.kept_branch = 3;
  // Nothing is scheduled across a barrier, so copies of a body that has one gain little.
  costs.barrier = 32;

  // A product of words takes three cycles more than a sum, which is then at least a hundredth of a trip.
  costs.max_reduced_products = 4;
  costs.loop_size_per_reduced_product = 300;

  // Each divergent level holds a lane mask in scalar registers. So many fit beside what else a shader keeps there.
  costs.max_dropped_breaks = 16;
  costs.shortest_flattened_chain = 12;
  // Enough for `if (a) { if (b) return x; } return y + 1;`.
  costs.max_copied_size = 2;
  costs.max_held_words = 4;

  costs.fetch_latency = 320;
  // On real shaders, more cost as much occupancy as they save latency.
  costs.max_awaiting_words = 24;
  return costs;
}();

}  // namespace

// So far all chips have the same costs, and all launch helper lanes with no coverage.
opt::Options optimizer_options(const enc::Chip& /*chip*/) {
  return {.sample_mask_marks_helpers = true, .costs = kCosts};
}

opt::Capabilities capabilities(const enc::Chip& chip, uint32_t wave_size) {
  using enum enc::Opcode;
  return {.subgroup_size = wave_size,
          .shuffles_by_halves = wave_size == 64 && !chip.has(enc::Feature::PermuteSpansWave),
          .shared_atomics = {.add_32 = true, .min_max_32 = true, .min_max_64 = true},
          .memory_atomics = {.add_32 = chip.has(buffer_atomic_add_f32),
                             .min_max_32 = chip.has(buffer_atomic_fmin),
                             .min_max_64 = chip.has(buffer_atomic_fmin_x2)},
          .image_atomics = {.add_32 = chip.has(image_atomic_add_flt),
                            .min_max_32 = chip.has(image_atomic_fmin),
                            .min_max_64 = chip.has(image_atomic_fmin) && chip.has(buffer_atomic_fmin_x2)}};
}

}  // namespace kiln::amd
