// The measures of a program's cost: vector ALU cycles, and round trips to memory.
#include <utility>

#include "sim/tests/machine.h"

namespace kiln::sim::test {
namespace {

Counters counters_of(const Program& program, const enc::Chip& chip = enc::kGfx1030, unsigned wave_size = 64) {
  Machine machine;
  machine.chip = &chip;
  machine.config.wave_size = wave_size;
  machine.config.wgp_mode = false;
  EXPECT_EQ(machine.run(program), "");
  return machine.counters;
}

// All of them, and those to vector memory alone.
using Trips = std::pair<uint64_t, uint64_t>;

Trips trips_of(const Program& program) {
  const Counters counters = counters_of(program);
  return {counters.round_trips, counters.vector_round_trips};
}

Instruction scalar_fetch(unsigned to) { return {s_buffer_load_dword, {s(to)}, {s(0), kNull}}; }

TEST(ValuCycles, FollowTheRateOfEachFamily) {
  struct Case {
    Instruction instruction;
    uint64_t vega, rdna2, rdna3, wave32;
  };
  const Case cases[] = {
      {{v_add_f32, {v(2)}, {v(0), v(0)}}, 4, 2, 1, 1},        {{v_and_b32, {v(2)}, {v(0), v(0)}}, 4, 2, 2, 1},
      {{v_mul_hi_u32_u24, {v(2)}, {v(0), v(0)}}, 4, 2, 2, 1}, {{v_lshlrev_b64, {v(2)}, {c(1), v(0)}}, 8, 4, 4, 2},
      {{v_mul_hi_u32, {v(2)}, {v(0), v(0)}}, 16, 8, 8, 4},    {{v_rcp_f32, {v(2)}, {v(0)}}, 16, 8, 8, 4},
      {{v_add_f64, {v(2)}, {v(0), v(0)}}, 32, 32, 32, 16},    {{v_rcp_f64, {v(2)}, {v(0)}}, 64, 32, 32, 16},
      {{v_readlane_b32, {s(10)}, {v(0), c(0)}}, 4, 1, 1, 1},  {{s_mov_b32, {s(10)}, {c(0)}}, 0, 0, 0, 0},
      {{v_mul_legacy_f32, {v(2)}, {v(0), v(0)}}, 4, 2, 1, 1},
  };
  for (const auto& [instruction, vega, rdna2, rdna3, wave32] : cases) {
    SCOPED_TRACE(enc::name(instruction.opcode));
    EXPECT_EQ(counters_of({instruction}, enc::kGfx900).valu_cycles, vega);
    EXPECT_EQ(counters_of({instruction}).valu_cycles, rdna2);
    EXPECT_EQ(counters_of({instruction}, enc::kGfx1100).valu_cycles, rdna3);
    EXPECT_EQ(counters_of({instruction}, enc::kGfx1030, 32).valu_cycles, wave32);
  }
}

TEST(ValuCycles, SkipAnIdleHalfUnlessAMaskIsWritten) {
  const Instruction few_lanes = {s_mov_b64, {kExec}, {c(7)}};
  EXPECT_EQ(counters_of({few_lanes, move(v(2), v(0))}).valu_cycles, 1u);
  EXPECT_EQ(counters_of({few_lanes, {v_cmp_eq_u32, {kVcc}, {v(0), v(1)}}}).valu_cycles, 2u);
  EXPECT_EQ(counters_of({few_lanes, move(v(2), v(0))}, enc::kGfx900).valu_cycles, 4u);
}

TEST(RoundTrips, LoadsInFlightTogetherCountOnce) {
  const Instruction all = wait({.vm = 0}), older = wait({.vm = 1});
  EXPECT_EQ(trips_of({load(v(2)), all, load(v(3)), all, load(v(4)), all}), Trips(3, 3));
  EXPECT_EQ(trips_of({load(v(2)), load(v(3)), load(v(4)), all}), Trips(1, 1));
  EXPECT_EQ(trips_of({load(v(2)), load(v(3)), older, all, all}), Trips(1, 1));
  // With two in flight at a time, the third and the fourth both start after the first trip.
  EXPECT_EQ(trips_of({load(v(2)), load(v(3)), older, load(v(4)), older, load(v(5)), older, all}), Trips(2, 2));
}

TEST(RoundTrips, ScalarLoadsCountApart) {
  const Instruction scalars = wait({.lgkm = 0}), vectors = wait({.vm = 0});
  EXPECT_EQ(trips_of({scalar_fetch(10), scalars, load(v(2)), vectors}), Trips(2, 1));
  EXPECT_EQ(trips_of({scalar_fetch(10), load(v(2)), scalars, vectors}), Trips(1, 1));
  EXPECT_EQ(trips_of({scalar_fetch(10), scalars, scalar_fetch(11), scalars}), Trips(2, 0));
}

TEST(RoundTrips, OnlyWaitsForMemoryCount) {
  EXPECT_EQ(trips_of({load(v(2)), store(v(0))}), Trips(0, 0));
  EXPECT_EQ(trips_of({store(v(0)), {s_waitcnt_vscnt, {}, {kNull}, 0}}), Trips(1, 1));
  EXPECT_EQ(trips_of({{ds_read_b32, {v(2)}, {v(1)}}, wait({.lgkm = 0})}), Trips(0, 0));
  EXPECT_EQ(trips_of({{s_mov_b64, {kExec}, {c(0)}}, load(v(2)), wait({.vm = 0})}), Trips(0, 0));
}

TEST(RoundTrips, EachWaveCountsItsOwn) {
  Machine machine;
  machine.waves = 2;
  machine.groups = 3;
  ASSERT_EQ(machine.run({load(v(2)), wait({.vm = 0}), load(v(3))}), "");
  EXPECT_EQ(machine.counters.round_trips, 6u);
}

}  // namespace
}  // namespace kiln::sim::test
