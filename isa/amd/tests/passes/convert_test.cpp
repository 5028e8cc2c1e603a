// The cache bits that each family of chips gets for what a memory instruction means.
#include "isa/amd/emit/convert.h"

#include <gtest/gtest.h>

#include "isa/amd/machine_passes.h"

namespace kiln::amd::test {
namespace {

/// For Vega, RDNA2 and RDNA3: `g` for glc, `d` for dlc.
std::string cache_bits(const std::string& instruction) {
  std::string bits;
  for (const enc::Chip* chip : {&enc::kGfx900, &enc::kGfx1030, &enc::kGfx1100}) {
    MachineState state;
    parse_machine("machine flat\n" + instruction, state, *chip);
    const enc::MemoryFields fields = convert(state.program, state.flat.code[0]).memory;
    bits += std::string("(") + (fields.glc ? "g" : "") + (fields.dlc ? "d" : "") + ")";
  }
  return bits;
}

TEST(Convert, SpellsCoherenceForEachFamily) {
  EXPECT_EQ(cache_bits("v0 = global_load_dword v1, s[0:1]"), "()()()");
  EXPECT_EQ(cache_bits("v0 = global_load_dword v1, s[0:1] scope=device"), "(g)(gd)(g)");
  EXPECT_EQ(cache_bits("global_store_dword v1, s[0:1], v0"), "()()()");
  EXPECT_EQ(cache_bits("global_store_dword v1, s[0:1], v0 scope=device"), "(g)(g)()");
  EXPECT_EQ(cache_bits("global_store_dword v1, s[0:1], v0 scope=system"), "(g)(g)()");
  EXPECT_EQ(cache_bits("global_atomic_add v1, s[0:1], v0 scope=device"), "()()()");
  EXPECT_EQ(cache_bits("v0 = global_atomic_add v1, s[0:1], v0"), "(g)(g)(g)");
  EXPECT_EQ(cache_bits("v0 = ds_add_rtn_u32 v1, v0"), "()()()");
}

enc::Instruction on_rdna4(const std::string& instruction) {
  MachineState state;
  parse_machine("machine flat\n" + instruction, state, enc::kGfx1201);
  return convert(state.program, state.flat.code[0]);
}

TEST(Convert, SpellsCoherenceAsAScopeWhereTheChipHasThem) {
  using enum enc::Scope;
  EXPECT_EQ(on_rdna4("v0 = global_load_dword v1, s[0:1]").memory.scope, ComputeUnit);
  EXPECT_EQ(on_rdna4("v0 = global_load_dword v1, s[0:1] scope=device").memory.scope, Device);
  EXPECT_FALSE(on_rdna4("v0 = global_load_dword v1, s[0:1] scope=device").memory.glc);
  EXPECT_EQ(on_rdna4("global_store_dword v1, s[0:1], v0 scope=device").memory.scope, Device);
  EXPECT_EQ(on_rdna4("global_store_dword v1, s[0:1], v0 scope=system").memory.scope, System);
  EXPECT_EQ(on_rdna4("global_atomic_add v1, s[0:1], v0").memory.scope, Device);
  EXPECT_EQ(on_rdna4("v0 = ds_add_rtn_u32 v1, v0").memory.scope, ComputeUnit);
}

TEST(Convert, GivesABufferNullForAnOffsetOfZeroWhereItTakesNoConstant) {
  EXPECT_EQ(on_rdna4("v0 = buffer_load_dword _, s[0:3], 0").src[2], enc::kNull);
}

}  // namespace
}  // namespace kiln::amd::test
