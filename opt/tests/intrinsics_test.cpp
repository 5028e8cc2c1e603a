#include <gtest/gtest.h>

#include "opt/tests/pass_test.h"

namespace kiln::opt::test {
namespace {

const std::string kMask = "shader frag\n%mask = load_builtin builtin=sample_mask_in\n";
const std::string kHelper = "shader frag\n%helper:bool = load_builtin builtin=helper_at_launch\n";
// A helper stores nothing, so it is seen through a ballot.
const std::string kShow = "\n%lanes:32x2 = ballot %c\n%low = extract %lanes\nstore_output %low";

std::string run(const std::string& text, bool allowed = true) {
  return run_passes({intrinsics, dead_code}, text, {.options = {.sample_mask_marks_helpers = allowed}});
}

TEST(Intrinsics, AnEmptySampleMaskIsAHelper) {
  for (const std::string operands : {"%mask, 0", "0, %mask"}) {
    EXPECT_EQ(run(kMask + "%c = ieq " + operands + kShow),
              normalized("shader frag\n%c:bool = load_builtin builtin=helper_at_launch" + kShow));
    EXPECT_EQ(run(kMask + "%c = ine " + operands + kShow), normalized(kHelper + "%c = not %helper" + kShow));
  }
}

TEST(Intrinsics, ADemotedLaneKeepsItsSampleMask) {
  const std::string demote = "%x = load_input\n%odd = ult %x, 3\ndemote %odd\n";
  EXPECT_EQ(count(run(kMask + demote + "%c = ieq %mask, 0" + kShow), ir::Op::IsHelper), 0);
}

TEST(Intrinsics, TheSampleMaskRewriteNeedsTheTargetsConsent) {
  const std::string text = kMask + "%c = ieq %mask, 0" + kShow;
  EXPECT_EQ(run(text, false), normalized(text));
}

TEST(Intrinsics, VotesAndBroadcastsOfUniformValuesFold) {
  const std::string uniform = "%u = load_push 0\n%c = ult %u, 4\n";
  for (const std::string vote : {"vote_any %c", "vote_all %c"}) {
    EXPECT_EQ(run(uniform + "%r = " + vote + "\nstore_output %r"), normalized(uniform + "store_output %c"));
  }
  for (const std::string broadcast : {"read_first %u", "read_lane %u, 2"}) {
    EXPECT_EQ(run(uniform + "%r = " + broadcast + "\nstore_output %r"),
              normalized("%u = load_push 0\nstore_output %u"));
  }
  EXPECT_EQ(run("%a = vote_all true\n%r = read_first %a\nstore_output %r"), normalized("store_output true"));
  EXPECT_EQ(run("%lanes:32x2 = ballot false\n%r = extract %lanes\nstore_output %r"), normalized("store_output 0"));
}

TEST(Intrinsics, NearMissesStay) {
  for (const std::string& text : std::initializer_list<std::string>{
           kMask + "%c = ieq %mask, 1" + kShow,
           kMask + "%c = ilt %mask, 0" + kShow,
           "shader frag\n%id = load_builtin builtin=sample_id\n%c = ieq %id, 0" + kShow,
           "%x = load_input\n%d = ult %x, 4\n%c = vote_any %d" + kShow,
           "%x = load_input\n%r = read_lane %x, 0\nstore_output %r",
           "%lanes:32x2 = ballot true\n%r = extract %lanes\nstore_output %r",
           // Constants that a divergent branch chooses between.
           "%x = load_input\n%c = ult %x, 4\nif %c { }\n%p = phi 1, 2\n%r = read_first %p\nstore_output %r",
       }) {
    EXPECT_EQ(run(text), normalized(text));
  }
}

}  // namespace
}  // namespace kiln::opt::test
