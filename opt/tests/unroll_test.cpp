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
  std::string before = "";
  uint32_t percent = 100;

  [[nodiscard]] std::string unrolled() const {
    const std::string text = "variable 0 32 64\nvariable 1 32 300\n" + before + "\nloop @outer hint=" + hint +
                             " {\n%i = phi " + first + ", %next\n%sum = phi %a, %x\n%done = " + test +
                             "\nif %done {\nbreak\n}\n" + body + "\n%next = " + step + "\n}\n%out = phi " + exits;
    Setup setup{.fills = {Fill::SmallIntegers}};
    setup.options.costs.unrolling_percent = percent;
    return run_pass(unroll, fragment(text), setup);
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
  for (const Loop& loop : {Loop{.test = "uge %i, 33", .body = long_body(8)},
                           Loop{.test = "uge %i, 65", .body = long_body(8), .hint = "always"},
                           Loop{.test = "uge %i, 16", .body = long_body(100)}, Loop{.test = "uge %i, %u"},
                           Loop{.first = "%u"}, Loop{.hint = "never"}}) {
    const std::string after = loop.unrolled();
    EXPECT_EQ(count(after, Op::Loop), 1) << after;
    EXPECT_EQ(count(after, Op::IMul), 1) << after;
  }
}

TEST(Unroll, ScalesItsLimitsAsAsked) {
  EXPECT_EQ(count(Loop{.test = "uge %i, 100", .percent = 400}.unrolled(), Op::IMul), 100);
  EXPECT_EQ(count(Loop{.test = "uge %i, 9", .percent = 25}.unrolled(), Op::IMul), 1);
}

TEST(Unroll, GivesNoCreditForAnArrayThatWouldBeSpilled) {
  const Loop loop{.test = "uge %i, 50", .body = "store_var %i, %b variable=1\n%x = imul %sum, %b"};
  EXPECT_EQ(count(loop.unrolled(), Op::Loop), 1);
}

TEST(Unroll, FindsTheTripsFromBounds) {
  struct Case {
    Loop loop;
    int copies;
    int breaks;
  };
  const Case cases[] = {
      {{.test = "uge %i, %n", .before = "%n = umin %u, 3"}, 3, 3},
      {{.test = "ige %i, %n", .before = "%m = imax %u, 2\n%n = imin %m, 3"}, 3, 1},
      {{.test = "uge %i, %n", .before = "%n = select %p, 6, 5"}, 6, 1},
      {{.first = "%s", .test = "uge %i, 12", .step = "iadd %i, 4", .before = "%s = and %a, 3"}, 3, 0},
      {{.first = "%s", .test = "uge %i, 10", .step = "iadd %i, 4", .before = "%s = and %a, 3"}, 3, 1},
      {{.first = "%s", .test = "ilt %i, 0", .step = "isub %i, 4", .before = "%s = and %a, 3"}, 1, 0},
      {{.first = "%s", .test = "uge %i, %n", .before = "%s = and %a, 255\n%n = iadd %s, 7"}, 7, 0},
      {{.first = "%a", .test = "ieq %i, %n", .before = "%n = iadd %a, 7"}, 7, 0},
      // The end may have wrapped around, so the tests stay.
      {{.first = "%s", .test = "uge %i, %n", .before = "%s = isub %a, 5\n%n = iadd %s, 3"}, 3, 3},
  };
  for (const auto& [loop, copies, breaks] : cases) {
    const std::string after = loop.unrolled();
    EXPECT_EQ(count(after, Op::Loop), 0) << after;
    EXPECT_EQ(count(after, Op::IMul), copies) << after;
    EXPECT_EQ(count(after, Op::Break), breaks) << after;
  }
}

TEST(Unroll, MakesManyUncertainCopiesOnlyToFixIndices) {
  Loop loop{.test = "uge %i, %n", .before = "%n = umin %u, 12"};
  EXPECT_EQ(count(loop.unrolled(), Op::Loop), 1);
  loop.body = "store_var %i, %b\n%x = imul %sum, %b";
  EXPECT_EQ(count(loop.unrolled(), Op::Loop), 0);
}

TEST(Unroll, TakesNoSignedBoundForAnUnsignedOne) {
  EXPECT_EQ(count(Loop{.test = "uge %i, %n", .before = "%n = imin %u, 3"}.unrolled(), Op::Loop), 1);
}

TEST(Unroll, MovesTheTestOfALoopThatIsEnteredToItsBottom) {
  const auto is_rotated = [](const Loop& loop) {
    const std::string after = loop.unrolled();
    return after.find("imul") < after.find("break");
  };
  EXPECT_TRUE(is_rotated({.test = "uge %i, 40", .body = long_body(8)}));
  EXPECT_TRUE(is_rotated({.test = "fge %i, 40.0", .step = "fadd %i, 1.0"}));
  EXPECT_TRUE(is_rotated({.test = "uge %i, %n", .before = "%n = umax %u, 1"}));
  EXPECT_FALSE(is_rotated({.test = "uge %i, %u"}));
  EXPECT_FALSE(is_rotated({.test = "uge %i, 40\nstore_buffer %ssbo, 0, %i", .body = long_body(8)}));
}

TEST(Unroll, RepeatsTheBodyOfALongLoop) {
  const std::string fetch = "%at = shl %i, 2\n%w = load_buffer %ubo, %at read_only\n%x = imul %sum, %w";
  const std::string wide =
      "%at = shl %i, 4\n%v:32x4 = load_buffer %ubo, %at read_only\n%w = extract %v\n%x = imul %sum, %w";
  const std::pair<Loop, int> cases[] = {
      {{.test = "uge %i, 40", .body = fetch}, 4},
      {{.test = "uge %i, 39", .body = fetch}, 3},
      {{.test = "uge %i, 37", .body = fetch}, 1 + 3},
      {{.test = "uge %i, 40", .body = wide}, 2},
      {{.first = "%s", .test = "uge %i, 160", .step = "iadd %i, 4", .body = fetch, .before = "%s = and %a, 3"}, 4},
      // The lanes of this one make 40 or 41 trips.
      {{.first = "%s", .test = "uge %i, 161", .step = "iadd %i, 4", .body = fetch, .before = "%s = and %a, 3"}, 1},
      {{.test = "uge %i, 40", .body = "barrier\n" + fetch}, 1},
      {{.test = "uge %i, 40", .body = fetch, .hint = "never"}, 1},
  };
  for (const auto& [loop, copies] : cases) {
    const std::string after = loop.unrolled();
    EXPECT_EQ(count(after, Op::Loop), 1) << after;
    EXPECT_EQ(count(after, Op::Break), 1) << after;
    EXPECT_EQ(count(after, Op::IMul), copies) << after;
  }
}

/// A loop over the last `n - i` items, under two conditions.
std::string over_remainder(const std::string& is_whole, const std::string& is_past) {
  const std::string text = "scope @all {\n%end = iadd %a, 4\n%pair = iadd %a, 2\n%whole = " + is_whole +
                           "\nif %whole {\nbreak\n}\n%past = " + is_past + R"(
    if %past {
    } else {
      %left = isub %b, %a
      loop {
        %i = phi 0, %next
        %sum = phi %c, %x
        %done = uge %i, %left
        if %done {
          break
        }
        %x = imul %sum, %b
        %next = iadd %i, 1
      }
      %product = phi %sum
    }
    %rest = phi 1, %product
  }
  %out = phi 2, %rest)";
  return run_passes({bound_remainders, unroll}, fragment(text), {.fills = {Fill::SmallIntegers}});
}

TEST(BoundRemainders, LetsTheLoopOverARemainderUnroll) {
  for (const auto& [is_whole, copies] : {std::pair{"uge %b, %end", 3}, {"uge %b, %pair", 1}}) {
    const std::string after = over_remainder(is_whole, "uge %a, %b");
    EXPECT_EQ(count(after, Op::Loop), 0) << after;
    EXPECT_EQ(count(after, Op::IMul), copies) << after;
  }
}

TEST(BoundRemainders, NeedsBothConditions) {
  EXPECT_EQ(count(over_remainder("uge %c, %end", "uge %a, %b"), Op::Loop), 1);
  EXPECT_EQ(count(over_remainder("ult %b, %end", "uge %a, %b"), Op::Loop), 1);
  EXPECT_EQ(count(over_remainder("uge %b, %end", "ige %a, %b"), Op::Loop), 1);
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
