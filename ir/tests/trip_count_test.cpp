#include "ir/trip_count.h"

#include <gtest/gtest.h>

#include "ir/parser.h"

namespace kiln::ir {
namespace {

/// Of a loop in which %i goes from `start` to %next, until %done. %n is unknown, and %far is %n + 400.
std::optional<uint32_t> trips_of(const std::string& start, const std::string& top, const std::string& bottom,
                                 const std::string& size = "32") {
  const Shader shader = parse("%n = load_push 0\n%far = iadd %n, 400\nloop {\n%i:" + size + " = phi " + start +
                              ", %next\n" + top + "\n" + bottom + "\n}");
  Value loop = shader.body.all().first;
  while (shader.body.op(loop) != Op::Loop) loop = next(loop);
  return estimate_trips(shader.body, loop);
}

std::optional<uint32_t> tested_at_top(const std::string& start, const std::string& test, const std::string& step) {
  return trips_of(start, "%done = " + test + "\nif %done { break }", "%next = " + step);
}

TEST(TripCount, FollowsCounters) {
  EXPECT_EQ(tested_at_top("0", "ige %i, 400", "iadd %i, 1"), 400);
  EXPECT_EQ(tested_at_top("-7", "ilt 7, %i", "iadd %i, 2"), 8);
  EXPECT_EQ(tested_at_top("0", "uge %i, 1000000000", "iadd %i, 1"), 1'000'000'000);
  EXPECT_EQ(tested_at_top("300", "ieq %i, 0", "isub %i, 3"), 100);
  EXPECT_EQ(tested_at_top("1024", "ieq %i, 0", "ushr %i, 1"), 11);
  EXPECT_EQ(tested_at_top("0.0", "fge %i, 50.0", "fadd %i, 0.25"), 200);
  EXPECT_EQ(trips_of("0", "%next = iadd %i, 1", "%more = ilt %next, 90\nif %more {\n} else { break }"), 90);
}

TEST(TripCount, TakesTheKnownPartOfATest) {
  EXPECT_EQ(
      trips_of("0", "%a = ige %i, %n\n%b = ige %i, 50\n%done = or %a, %b\nif %done { break }", "%next = iadd %i, 1"),
      50);
  EXPECT_EQ(tested_at_top("%n", "ige %i, %far", "iadd %i, 1"), 400);
  EXPECT_EQ(tested_at_top("%n", "uge %i, 4096", "iadd %i, 64"), 64);
}

TEST(TripCount, TakesAKnownBoundBesideAnUnknownOne) {
  EXPECT_EQ(trips_of("0", "%end = imin %n, 9000\n%done = ige %i, %end\nif %done { break }", "%next = iadd %i, 1"),
            9000);
  EXPECT_EQ(trips_of("0",
                     "%a = ilt %i, 9000\nif %a {\n%b = ilt %i, %n\n}\n%more:bool = phi %b, false\n"
                     "if %more {\n} else { break }",
                     "%next = iadd %i, 1"),
            9000);
  EXPECT_EQ(tested_at_top("%far", "ige %n, %i", "isub %i, 1"), 400);
}

TEST(TripCount, FollowsFlagsAndSeveralCounters) {
  EXPECT_EQ(trips_of("0", "%j = phi 800, %lower\n%done = ige %i, %j\nif %done { break }",
                     "%next = iadd %i, 1\n%lower = isub %j, 1"),
            400);
  EXPECT_EQ(
      trips_of("0", "%done:bool = phi false, %last\nif %done { break }", "%next = iadd %i, 1\n%last = ige %next, 400"),
      400);
  EXPECT_EQ(trips_of("0", "%done = uge %i, 400\nif %done { break }", "%sum = iadd %i, 1\n%next = and %sum, 65535"),
            400);
}

TEST(TripCount, FollowsANarrowCounter) {
  EXPECT_EQ(trips_of("0:16", "%wide:32 = u2u %i\n%done = uge %wide, 400\nif %done { break }",
                     "%sum = iadd %wide, 1\n%next:16 = u2u %sum", "16"),
            400);
}

TEST(TripCount, IsUnknownWithoutABound) {
  EXPECT_EQ(tested_at_top("0", "ige %i, %n", "iadd %i, 1"), std::nullopt);
  EXPECT_EQ(tested_at_top("0", "ige %i, 10", "iadd %i, %n"), std::nullopt);
  EXPECT_EQ(tested_at_top("0", "ilt 2147483640, %i", "iadd %i, 16"), std::nullopt);
  EXPECT_EQ(tested_at_top("0", "ieq %i, 7", "iadd %i, 2"), std::nullopt);
  EXPECT_EQ(tested_at_top("%n", "ilt %i, 0", "isub %i, 1"), std::nullopt);
  EXPECT_EQ(
      trips_of("0", "%a = ige %i, %n\n%b = ige %i, 50\n%done = and %a, %b\nif %done { break }", "%next = iadd %i, 1"),
      std::nullopt);
}

}  // namespace
}  // namespace kiln::ir
