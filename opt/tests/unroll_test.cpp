#include <gtest/gtest.h>

#include "opt/tests/fragment.h"
#include "opt/tests/pass_test.h"

namespace kiln::opt::test {
namespace {

using ir::Op;

/// A loop that is tested at its top, and whose body makes %x from %sum and the counter %i.
struct Loop {
  std::string first = "0";
  std::string test = "uge %i, 4";
  std::string step = "iadd %i, 1";
  std::string body = "%x = imul %sum, %b";
  std::string hint = "none";
  std::string exits = "%sum";

  [[nodiscard]] std::string unrolled() const {
    const std::string text = "variable 0 32 64\nloop @outer hint=" + hint + " {\n%i = phi " + first +
                             ", %next\n%sum = phi %a, %x\n%done = " + test + "\nif %done {\nbreak\n}\n" + body +
                             "\n%next = " + step + "\n}\n%out = phi " + exits;
    return run_pass(unroll, fragment(text), {.fills = {Fill::SmallIntegers}});
  }
};

std::string long_body(int size) {
  return "%t0 = xor %sum, %c\n" + repeated(size, "%t$ = umul_high %t#, %sum\n") + "%x = imul %t" +
         std::to_string(size) + ", %b";
}

TEST(Unroll, CopiesTheBodyOnceForEachTrip) {
  const std::pair<Loop, int> cases[] = {
      {{}, 4},
      {{.first = "4"}, 0},
      {{.test = "uge %i, 32"}, 32},
      {{.first = "9", .test = "ilt %i, 0", .step = "isub %i, 2"}, 5},
      {{.first = "1", .test = "ieq %i, 64", .step = "shl %i, 1"}, 6},
      {{.test = "fge %i, 1.0", .step = "fadd %i, 0.3"}, 4},
      {{.test = "uge %i, 60", .hint = "always"}, 60},
      {{.test = "uge %i, 1", .body = long_body(900)}, 1},
      {{.test = "uge %i, 50", .body = "store_var %i, %b\n%x = imul %sum, %b"}, 50},
  };
  for (const auto& [loop, trips] : cases) {
    const std::string after = loop.unrolled();
    EXPECT_EQ(count(after, Op::Loop) + count(after, Op::If), 0) << after;
    EXPECT_EQ(count(after, Op::IMul), trips) << after;
  }
}

TEST(Unroll, LeavesLoopsThatAreLongLargeUncountedOrHinted) {
  for (const Loop& loop : {Loop{.test = "uge %i, 33"}, Loop{.test = "uge %i, 65", .hint = "always"},
                           Loop{.test = "uge %i, 16", .body = long_body(100)}, Loop{.test = "uge %i, %u"},
                           Loop{.first = "%u"}, Loop{.hint = "never"}}) {
    const std::string after = loop.unrolled();
    EXPECT_EQ(count(after, Op::Loop), 1) << after;
    EXPECT_EQ(count(after, Op::IMul), 1) << after;
  }
}

TEST(Unroll, KeepsOtherExitsAsBreaks) {
  const std::string after =
      Loop{.body = "%x = imul %sum, %b\n%big = ult 9, %x\nif %big {\nbreak\n}", .exits = "%sum, %i"}.unrolled();
  EXPECT_EQ(count(after, Op::Loop), 0);
  EXPECT_EQ(count(after, Op::Break), 4);
}

TEST(Unroll, SeesTheCountInAConjunction) {
  const std::string after =
      Loop{.test = "ult 9, %sum\n%end = uge %i, 3\n%stop = or %done, %end\nif %stop {\nbreak\n}", .exits = "%sum, %i"}
          .unrolled();
  EXPECT_EQ(count(after, Op::Loop), 0);
}

std::string inner_loop(const std::string& limit) {
  return "loop {\n%j = phi 0, %j1\n%s = phi %sum, %s1\n%s1 = imul %s, %b\n%j1 = iadd %j, 1\n%stop = ult " + limit +
         ", %j1\nif %stop {\nbreak\n}\n}\n%x = phi %s1";
}

TEST(Unroll, FollowsABottomTestedInnerLoopThatCountsToTheOuterCounter) {
  const std::string after = Loop{.body = inner_loop("%i")}.unrolled();
  EXPECT_EQ(count(after, Op::Loop), 0);
  EXPECT_EQ(count(after, Op::IMul), 1 + 2 + 3 + 4);
}

TEST(Unroll, CopiesAnInnerLoopThatStaysOnlyIfHinted) {
  EXPECT_EQ(count(Loop{.body = inner_loop("%u")}.unrolled(), Op::Loop), 2);
  EXPECT_EQ(count(Loop{.body = inner_loop("%u"), .hint = "always"}.unrolled(), Op::Loop), 4);
}

TEST(Unroll, UnrollsTheInnerLoopOfOneThatStays) {
  const std::string after = Loop{.test = "uge %i, %u", .body = inner_loop("2")}.unrolled();
  EXPECT_EQ(count(after, Op::Loop), 1);
  EXPECT_EQ(count(after, Op::IMul), 3);
}

// The middle loop is short in the first outer trip and long in the second, so it stays, and hides the inner count.
TEST(Unroll, FinishesInALoopWhenACountIsLost) {
  const std::string body = R"(
    %second = ieq %i, 1
    %trips = select %second, 40, 2
    loop {
      %j = phi 0, %j1
      %s = phi %sum, %s1
      loop {
        %n = phi 0, %n1
        %t = phi %s, %t1
        %t1 = imul %t, %b
        %n1 = iadd %n, 1
        %reached = uge %n, %j
        %stop = or %reached, %second
        if %stop {
          break
        }
      }
      %s1 = phi %t1
      %j1 = iadd %j, 1
      %end = uge %j1, %trips
      if %end {
        break
      }
    }
    %x = phi %s1)";
  EXPECT_EQ(count(Loop{.test = "uge %i, 2", .body = body, .hint = "always"}.unrolled(), Op::Loop), 3);
}

TEST(Unroll, CreditsALoopOnlyWithTheIndicesThatItsOwnCounterFixes) {
  const auto loops_with_index = [](const std::string& index) {
    const std::string inner = "loop {\n%j = phi 0, %later\n%last = uge %j, 2\nif %last {\nbreak\n}\nstore_var " +
                              index + ", %b\n%later = iadd %j, 1\n}\n%x = imul %sum, %b";
    return count(Loop{.test = "uge %i, 50", .body = inner}.unrolled(), Op::Loop);
  };
  EXPECT_EQ(loops_with_index("%i"), 0);
  EXPECT_EQ(loops_with_index("%j"), 1);
}

}  // namespace
}  // namespace kiln::opt::test
