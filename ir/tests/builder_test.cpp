// The builder, seen through the rebuilder, and the analyses.
#include <gtest/gtest.h>

#include <algorithm>
#include <array>

#include "ir/divergence.h"
#include "ir/parser.h"
#include "ir/printer.h"
#include "ir/rebuilder.h"
#include "ir/validator.h"

namespace kiln::ir {
namespace {

const std::string kInputs = "%x = load_input\n%c = ilt %x, 0\n";

void expect_rebuilt(const std::string& before, const std::string& after) {
  Shader shader = parse(kInputs + before);
  ASSERT_EQ(validate(shader), std::nullopt);
  Workspace workspace;
  // The second copy leaves behind what the first one made dead.
  for (int copy = 0; copy < 2; ++copy) {
    Rebuilder(shader.body, workspace).run();
    ASSERT_EQ(validate(shader), std::nullopt);
  }
  EXPECT_EQ(print(shader), print(parse(after)));
}

TEST(Function, KeepsShortAndLongOperandsWhileItGrows) {
  Function function;
  const Value one = function.append(Op::Const, k32, {}, 1);
  const Value sum = function.append(Op::IAdd, k32, std::array{one, one});
  const Value four = function.append(Op::Vec, k32.vector(4), std::array{one, sum, sum, one});
  const std::span<const Value> read_before = function.args(sum);
  for (uint32_t n = 0; n < 1000; ++n) function.append(Op::Const, k32, {}, n);
  EXPECT_TRUE(std::ranges::equal(read_before, std::array{one, one}));
  const Function copy = function;
  EXPECT_EQ(copy.size(), function.size());
  EXPECT_TRUE(std::ranges::equal(copy.args(four), std::array{one, sum, sum, one}));
}

TEST(Function, KnowsWhatItCannotHave) {
  Function function;
  const Value half = function.append(Op::Const, k16, {}, 1);
  function.append(Op::ReadFirst, k16, std::array{half});
  EXPECT_TRUE(function.may_have(Op::ReadFirst));
  EXPECT_FALSE(function.may_have(Op::Loop));
  EXPECT_TRUE(function.may_have_traits(trait::kCrossLane));
  EXPECT_FALSE(function.may_have_traits(trait::kControl));
  EXPECT_TRUE(function.may_have_sizes(16 + 64));
  EXPECT_FALSE(function.may_have_sizes(8 + 64));
  function.clear();
  EXPECT_FALSE(function.may_have(Op::ReadFirst));
}

TEST(Builder, FoldsAndNumbersValues) {
  expect_rebuilt(
      "%k = imul 2, 3\n%a = iadd %k, %x\n%b = iadd %x, 6\n%v = vec %a, %b\n%e = extract %v component=1\n"
      "%r = xor %a, %e\nstore_output %r",
      "%x = load_input\n%a = iadd %x, 6\n%r = xor %a, %a\nstore_output %r");
}

TEST(Builder, DoesNotShareValuesBetweenArmsOrLoadsAcrossStores) {
  const std::string text =
      "if %c { %a = not %x } else { %b = not %x }\n%p = phi %a, %b\n%old = load_shared 0\n"
      "store_shared %old, %p\n%new = load_shared 0\nstore_output %new";
  expect_rebuilt(text, kInputs + text);
}

TEST(Builder, FindsVisibleValuesAfterItsTableHasGrown) {
  constexpr uint32_t kCount = 5000;
  Function function;
  Builder builder;
  builder.start(function);
  const Value x = builder.emit(Op::LoadInput, k32);
  const auto sums = [&](uint32_t first) {
    std::vector<Value> values;
    for (uint32_t n = first; n < first + kCount; ++n) {
      const Value sum = builder.alu(Op::IAdd, x, builder.word(n));
      values.push_back(builder.vec(std::array{x, x, x, sum}));
    }
    return values;
  };
  const std::vector<Value> before = sums(0);
  builder.begin_if(builder.alu(Op::ILt, x, builder.word(0)));
  const std::vector<Value> inside = sums(kCount);
  builder.begin_else();
  builder.end_if();
  const std::vector<Value> after = sums(kCount);
  EXPECT_GT(after.front(), inside.back());
  EXPECT_EQ(sums(0), before);
  EXPECT_EQ(sums(kCount), after);
  EXPECT_EQ(function.most(Op::IAdd), 3 * kCount);
  EXPECT_EQ(function.most(Op::Const), 2 * kCount);
}

TEST(Builder, DropsControlFlowThatDecidesNothing) {
  const std::string plain = "%x = load_input\nstore_output %x";
  expect_rebuilt("if false { barrier }\n%p = phi 1, %x\nstore_output %p", plain);
  expect_rebuilt("if %c { }\n%p = phi undef, %x\nstore_output %p", plain);
  expect_rebuilt("loop { %i = phi %x, 0\nbreak }\n%p = phi %i\nstore_output %p", plain);
  expect_rebuilt("scope { if true { break }\nbarrier }\n%p = phi %x, 1\nstore_output %p", plain);
}

TEST(Builder, PutsTheArmThatGoesOnAfterTheIf) {
  expect_rebuilt("loop { if %c { barrier } else { break } }",
                 kInputs + "loop { %n = not %c\nif %n { break }\nbarrier }");
}

TEST(Rebuilder, DropsDeadCyclesAndPhisThatNeverChange) {
  expect_rebuilt(
      "loop { %dead = phi 0, %next\n%same = phi %x, %same\n%next = not %dead\nstore_shared 0, %same\n"
      "if %c { break } }",
      kInputs + "loop { store_shared 0, %x\nif %c { break } }");
}

/// The text has the marks that the analysis should find.
void expect_marks(const std::string& text) {
  const Shader expected = parse("%x = load_input divergent\n%c = ilt %x, 0 divergent\n%u:bool = load_push 0\n" + text);
  Shader shader = expected;
  mark_divergence(shader.body);
  EXPECT_EQ(print(shader), print(expected));
}

TEST(Divergence, FollowsOperandsAndBranches) {
  expect_marks(
      "%a = read_first %x\n%b = not %a\nif %u { }\n%p = phi 1, 2\nif %c divergent { }\n%q = phi 1, 2 divergent");
}

TEST(Divergence, ACounterIsUniformOnlyInsideADivergentLoop) {
  expect_marks(
      "loop divergent { %i = phi 0, %next\n%next = iadd %i, 1\nif %c divergent { break divergent } }\n"
      "%last = phi %i divergent");
}

TEST(Divergence, TravelsRoundTheBackEdge) {
  expect_marks("loop { %a = phi 0, %b divergent\n%b = phi 0, %x divergent\n%n = not %a divergent\nif %u { break } }");
}

TEST(Divergence, ABreakPastWaitingLanesIsDivergent) {
  expect_marks(
      "loop divergent { scope kind=loop_body divergent { if %c divergent { continue divergent }\n"
      "if %u { break divergent } } }");
}

}  // namespace
}  // namespace kiln::ir
