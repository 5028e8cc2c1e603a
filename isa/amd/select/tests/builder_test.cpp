// The builder of Machine code, the map of values, and what is known about EXEC, each without a plan.
#include <gmock/gmock.h>

#include <algorithm>

#include "isa/amd/select/blocks.h"
#include "isa/amd/select/exec.h"
#include "isa/amd/select/values.h"

namespace kiln::amd {
namespace {

using enum Opcode;

Program empty_program(std::string_view chip) {
  Program program;
  program.clear();
  program.chip = enc::find_chip(chip);
  return program;
}

struct Bench {
  explicit Bench(std::string_view chip = "gfx1030") : program(empty_program(chip)) {}
  [[nodiscard]] auto count(Pseudo pseudo) const { return std::ranges::count(program.code, pseudo, &Instr::pseudo); }
  [[nodiscard]] Operand last_source(size_t n) const { return program.sources(program.code.back())[n]; }

  Program program;
  MachineBuilder code{program};
  Blocks blocks{code};
  Exec exec{code};
  Operand s0 = program.new_temp(Bank::Scalar);
  Operand s1 = program.new_temp(Bank::Scalar);
  Operand v0 = program.new_temp(Bank::Vector);
};

TEST(MachineBuilder, CopiesWhatTheConstantBusCannotCarry) {
  Bench vega("gfx900");
  vega.code.compute(v_add_f32, {vega.s0, vega.s0});
  EXPECT_EQ(vega.count(Pseudo::Copy), 0);
  vega.code.compute(v_add_f32, {vega.s0, vega.s1});
  EXPECT_TRUE(vega.last_source(0).same_value(vega.s0));
  EXPECT_TRUE(vega.last_source(1).is_temp(Bank::Vector));

  Bench rdna;
  rdna.code.compute(v_add_f32, {rdna.s0, rdna.s1});
  EXPECT_EQ(rdna.count(Pseudo::Copy), 0);
}

TEST(MachineBuilder, KeepsOneLiteral) {
  Bench b;
  b.code.compute(v_fma_f32, {Operand::constant(1000), Operand::constant(1000), Operand::constant(3)});
  EXPECT_EQ(b.count(Pseudo::Copy), 0);
  b.code.compute(v_fma_f32, {Operand::constant(1000), Operand::constant(2000), b.v0});
  EXPECT_TRUE(b.last_source(0).is_constant());
  EXPECT_TRUE(b.last_source(1).is_temp());
}

TEST(MachineBuilder, SharesACopyUntilTheLanesOrTheBlockChange) {
  Bench b;
  const Operand first = b.code.in_bank(b.s0, Bank::Vector);
  EXPECT_TRUE(b.code.in_bank(b.s0, Bank::Vector).same_value(first));
  EXPECT_FALSE(b.code.in_bank(b.s1, Bank::Vector).same_value(first));
  b.exec.write(masks::kWholeQuads, {b.exec.lanes()});
  const Operand second = b.code.in_bank(b.s0, Bank::Vector);
  EXPECT_FALSE(second.same_value(first));
  b.blocks.go_on();
  EXPECT_FALSE(b.code.in_bank(b.s0, Bank::Vector).same_value(second));
}

TEST(MachineBuilder, SharesATupleOfEqualConstantsUntilTheLanesChange) {
  Bench b;
  const auto copies_after = [&](uint32_t second) {
    OperandList sources;
    b.code.add_group(sources, std::array{Operand::constant(0), Operand::constant(second)}, Bank::Vector);
    return b.count(Pseudo::Copy);
  };
  EXPECT_EQ(copies_after(0), 2);
  EXPECT_EQ(copies_after(0), 2);
  EXPECT_EQ(copies_after(1), 4);
  b.exec.write(masks::kWholeQuads, {b.exec.lanes()});
  EXPECT_EQ(copies_after(1), 6);
}

TEST(MachineBuilder, LetsAnUnusedCopyGo) {
  Bench b;
  const Operand first = b.code.in_bank(b.s0, Bank::Vector);
  for (int n = 0; n < 100; ++n) b.code.compute(v_not_b32, {b.v0});
  EXPECT_FALSE(b.code.in_bank(b.s0, Bank::Vector).same_value(first));
}

TEST(MachineBuilder, PutsATemporaryIntoATupleOnlyOnce) {
  Bench b;
  OperandList list;
  b.code.add_group(list, std::array{b.v0, b.v0}, Bank::Vector);
  EXPECT_TRUE(list[0].same_value(b.v0));
  EXPECT_FALSE(list[1].same_value(b.v0));
  EXPECT_TRUE(list[1].continues);
}

TEST(MachineBuilder, RefusesAnOpcodeThatTheChipLacks) {
  Bench b("gfx900");
  EXPECT_ANY_THROW(b.code.compute(v_xor3_b32, {b.v0, b.v0, b.v0}));
}

TEST(MachineBuilder, DoesNotLookIntoTheBlockBefore) {
  Bench b;
  b.code.compute(v_not_b32, {b.v0});
  EXPECT_EQ(b.code.last_in_block(), &b.program.code.back());
  b.blocks.go_on();
  EXPECT_EQ(b.code.last_in_block(), nullptr);
}

TEST(ValueMap, ReadsConstantsWithoutABinding) {
  Bench b;
  ir::Function function;
  const ir::Value wide = function.append(ir::Op::Const, ir::k64, {}, 0x700000005);
  const ir::Value truth = function.append(ir::Op::Const, ir::kBool, {}, 1);
  ValueMap values(function, b.code);
  EXPECT_TRUE(values.word(wide, 0).same_value(Operand::constant(5)));
  EXPECT_TRUE(values.word(wide, 1).same_value(Operand::constant(7)));
  EXPECT_TRUE(values.word(truth).same_value(Operand::constant(UINT32_MAX)));
  EXPECT_EQ(values.word(truth).size, 2);
  EXPECT_TRUE(b.program.code.empty());
}

TEST(ValueMap, ConvertsBetweenWordsAndTuples) {
  Bench b;
  ir::Function function;
  const ir::Value in_words = function.append(ir::Op::Clock, ir::k32.vector(2), {});
  const ir::Value whole = function.append(ir::Op::Clock, ir::k32.vector(2), {});
  ValueMap values(function, b.code);
  EXPECT_ANY_THROW(values.word(whole));

  values.bind(in_words, std::array{b.s0, b.v0});
  const Operand tuple = values.tuple(in_words);
  EXPECT_EQ(tuple.size, 2);
  EXPECT_TRUE(b.program.code[0].is(v_readfirstlane_b32));
  EXPECT_TRUE(b.program.code.back().is(Pseudo::Combine));

  values.bind_tuple(whole, tuple);
  EXPECT_TRUE(values.tuple(whole).same_value(tuple));
  values.word(whole, 1);
  EXPECT_TRUE(b.program.code.back().is(Pseudo::Word));
  EXPECT_EQ(b.program.code.back().immediate, 1);
}

TEST(Exec, CutsAMaskDownOncePerEpoch) {
  Bench b;
  const Operand mask = b.code.new_mask();
  const Operand active = b.exec.only_active(mask);
  EXPECT_TRUE(b.program.code.back().is(s_and_b64));
  EXPECT_TRUE(b.exec.only_active(active).same_value(active));
  b.exec.write(masks::kAnd, {b.exec.lanes(), mask});
  EXPECT_FALSE(b.exec.only_active(active).same_value(active));
}

TEST(Exec, KnowsARestoredMaskUntilTheEpochEnds) {
  Bench b;
  EXPECT_TRUE(b.exec.known().is_none());
  const Operand saved = b.exec.save();
  b.exec.restore(saved);
  EXPECT_TRUE(b.exec.known().same_value(saved));
  b.exec.end_epoch();
  EXPECT_TRUE(b.exec.known().is_none());
}

}  // namespace
}  // namespace kiln::amd
