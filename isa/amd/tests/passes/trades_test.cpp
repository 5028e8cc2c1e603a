// Choices of the scheduler and the spiller that show only at sizes too large for a case in text.
#include <fmt/format.h>
#include <gtest/gtest.h>

#include <algorithm>

#include "isa/amd/machine_passes.h"
#include "isa/amd/schedule/forecast.h"

namespace kiln::amd {
namespace {

TEST(Pace, GivesUpHalfTheWavesForTheSameGainAtAnyOccupancy) {
  for (const uint32_t waves : {8U, 32U}) {
    const auto pays = [&](uint64_t cycles, uint32_t worth) {
      return schedule::Pace{{64, waves / 2}, cycles}.beats({{32, waves}, 1000}, worth);
    };
    EXPECT_TRUE(pays(499, 100));
    EXPECT_FALSE(pays(501, 100));
    EXPECT_TRUE(pays(585, 70));
    EXPECT_FALSE(pays(590, 70));
    EXPECT_TRUE(pays(999, 0));
    EXPECT_FALSE(pays(1000, 0));
  }
}

/// The innermost arm evicts a value that is used well after the nest.
ptrdiff_t phis_after_spilling_in_nest(uint32_t depth) {
  std::string text = "machine gfx1030 max_vgprs=4\nb0:\n%v0 = v_mov_b32 0\n";
  for (uint32_t n = 0; n < depth; ++n)
    text += fmt::format("-> b{0}, s_cbranch_execz b{1}\nb{0}:\n", n + 1, 3 * depth - 2 * n - 1);
  text += "%v1+%v2+%v3 = scratch_load_dwordx3 _, _\nds_write2_b32 %v1, %v2, %v3\n";
  for (uint32_t n = depth + 1; n < 3 * depth; n += 2) text += fmt::format("-> b{1}\nb{0}:\nb{1}:\n", n, n + 1);
  for (uint32_t n = 0; n < 20; ++n) text += "exec = s_mov_b64 -1L\n";
  MachineState state;
  parse_machine(text + "ds_write_b32 %v0, %v0\n", state);
  run_machine_pass("spill", state);
  return std::ranges::count(state.program.code, Pseudo::Phi, &Instr::pseudo);
}

TEST(Spiller, FillsAheadThroughOnlyAFewJoins) {
  EXPECT_EQ(phis_after_spilling_in_nest(3), 3);
  EXPECT_EQ(phis_after_spilling_in_nest(30), 5);
}

}  // namespace
}  // namespace kiln::amd
