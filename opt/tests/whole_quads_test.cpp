// What `whole-quads` leaves alone. Its results on the machine are checked by cts/cases/helper_lanes.
#include <gtest/gtest.h>

#include "opt/tests/fragment.h"
#include "opt/tests/pass_test.h"

namespace kiln::opt::test {
namespace {

using ir::Op;

/// The interpreter answers a sample from the lane's own operands, so the pass must not change any result.
std::string sampled_at(const std::string& coordinate, const std::string& more = "") {
  return "%t:32x4 = image_sample image=%image coord=" + coordinate + " " + more + "\n%x = extract %t\n";
}

std::string in_arm(const std::string& condition, const std::string& arm) {
  return run_pass(whole_quads, fragment("if " + condition + " {\n" + arm + "}\n%out = phi %x, %b"));
}

TEST(WholeQuads, WidensOnlyDivergentArmsThatReadTheQuad) {
  EXPECT_EQ(count(in_arm("%p", sampled_at("%a")), Op::QuadAny), 1);
  EXPECT_EQ(count(in_arm("%k", sampled_at("%a")), Op::QuadAny), 0);
  EXPECT_EQ(count(in_arm("%p", sampled_at("%a", "lod=0.0")), Op::QuadAny), 0);
}

TEST(WholeQuads, KeepsRidersFromStoringAndVoting) {
  const std::string arm = sampled_at("%a") + R"(
    %sum = reduce %c operation=iadd
    %place = shl %b, 2
    store_buffer %ssbo, %place, %sum align=2
  )";
  EXPECT_EQ(count(in_arm("%p", arm), Op::If), 2);
}

TEST(WholeQuads, CostsNothingForAPlainSampleAfterADiscard) {
  const std::string text = fragment("terminate %p\n" + sampled_at("%a") + "%out = iadd %x, 1");
  EXPECT_EQ(run_pass(whole_quads, text), normalized(text));
}

TEST(WholeQuads, HoldsALoopUnlessItIsLargeAndEachLaneFetchesItsCoordinates) {
  const auto in_loop = [](const std::string& coordinate, int length) {
    return run_pass(whole_quads, fragment(R"(
      %trips = and %a, 3
      loop {
        %i = phi 0, %next
        %sum = phi 0, %more
        %done = uge %i, %trips
        if %done { break }
        %fetched:32x4 = image_load image=%image coord=%b read_only
        %own = extract %fetched
    )" + sampled_at(coordinate) + "%s0 = iadd %sum, %x\n" +
                                          repeated(length, "%s$ = imul %s#, %b\n") + "%more = iadd %x, %s" +
                                          std::to_string(length) + R"(
        %next = iadd %i, 1
      }
      %out = phi %sum)"));
  };
  EXPECT_EQ(count(in_loop("%c", 3000), Op::QuadAny), 1);
  EXPECT_EQ(count(in_loop("%own", 300), Op::QuadAny), 1);
  EXPECT_EQ(count(in_loop("%own", 3000), Op::QuadAny), 0);
}

}  // namespace
}  // namespace kiln::opt::test
