// early-discard.
#include <gtest/gtest.h>

#include "opt/tests/fragment.h"
#include "opt/tests/pass_test.h"

namespace kiln::opt::test {
namespace {

/// A chain of so many steps from %<name>0 to %<name><steps>.
std::string long_work(const std::string& name, int steps = 40) {
  return "%" + name + "0 = iadd %b, %c\n" + repeated(steps, "%" + name + "$ = imul %" + name + "#, %b\n");
}

const std::string kLateDiscard = "%sum = iadd %a, %u\n%gone = ult %sum, 5\nterminate %gone\n";

TEST(EarlyDiscard, PassesArithmeticAndConstructsThatItDoesNotNeed) {
  const std::string after = run_pass(early_discard, fragment(long_work("w") + R"(
    if %q {
      %other = imul %w40, %c
    }
    %out = phi %other, %w40
  )" + kLateDiscard));
  EXPECT_LT(after.find("terminate"), after.find("imul")) << after;
}

TEST(EarlyDiscard, KeepsTwoInOrderAndSharesWhatBothNeed) {
  const std::string after =
      run_pass(early_discard, fragment(long_work("w") + kLateDiscard + long_work("v") +
                                       "%also = ult %w40, %sum\ndemote %also\n%out = xor %v40, %c"));
  EXPECT_LT(after.find("terminate"), after.find("imul")) << after;
  EXPECT_LT(after.find("imul"), after.find("demote")) << after;
}

TEST(EarlyDiscard, StaysBelowWhatCouldNoticeIt) {
  for (const std::string witness :
       {"store_buffer %ssbo, 0, %w40\n%out = iadd %a, 1", "%out = ddx %w40", "%out = reduce %w40 operation=iadd",
        "%helps = is_helper\n%out = select %helps, %a, %w40"}) {
    const std::string before = fragment(long_work("w") + witness + "\n" + kLateDiscard);
    EXPECT_EQ(run_pass(early_discard, before), normalized(before));
  }
}

TEST(EarlyDiscard, LeavesATerminatedLaneWhatALaterDerivativeNeeds) {
  const std::string indexed = "%own:32x4 = descriptor %b binding=1 non_uniform\n%x = load_buffer %own, 0\n";
  const std::string in_arm =
      "if %q {\n%own:32x4 = descriptor 1 binding=1\n%got = load_buffer %own, 0\n}\n%x = phi %got, %a\n";
  for (const std::string& load : {indexed, in_arm}) {
    const auto ending = [&](const std::string& op) {
      return fragment(long_work("w") + load + kLateDiscard + "%y = xor %x, %w40\n%out = " + op + " %y");
    };
    EXPECT_EQ(run_pass(early_discard, ending("ddx")), normalized(ending("ddx")));
    const std::string without_quads = run_pass(early_discard, ending("not"));
    EXPECT_LT(without_quads.find("terminate"), without_quads.find("imul")) << without_quads;
  }
}

TEST(EarlyDiscard, StaysBelowAPhiThatItNeedsAndIsNotMovedForLittle) {
  const std::string needs_phi = long_work("w") + R"(
    if %q {
      %other = imul %a, %c
    }
    %either = phi %other, %a
    %gone = ult %either, 5
    terminate %gone
    %out = iadd %w40, 1)";
  for (const std::string& body : {needs_phi, long_work("w", 3) + kLateDiscard + "%out = iadd %w3, 1"})
    EXPECT_EQ(run_pass(early_discard, fragment(body)), normalized(fragment(body)));
}

}  // namespace
}  // namespace kiln::opt::test
