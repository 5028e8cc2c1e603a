#include "cts/compare/ratios.h"

#include <gmock/gmock.h>

namespace kiln::cts {
namespace {

using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;

Judgement judged(Executed ours, Executed theirs, Finding finding = Finding::Same) {
  return {finding, "", true, {{finding, ours}, {finding, theirs}}};
}

TEST(Ratios, AreGeometricMeansWithSomeApplicationsApart) {
  const Judgements judgements = {{"game/a", judged({400, 10, 8, 0}, {100, 90, 2, 0})},
                                 {"game2/b", judged({100, 10, 2, 0}, {100, 10, 8, 7})},
                                 {"game/failed", judged({900, 9, 9, 9}, {1, 1, 1, 1}, Finding::Differs)},
                                 {"game/stopped", judged({900, 9, 9, 9}, {})}};
  const std::string text = describe_ratios(judgements, 0, 1, {"game"});
  EXPECT_THAT(text, ContainsRegex("all +2 +2.000 +0.333 +1.000 +0.707\n"));
  EXPECT_THAT(text, ContainsRegex("apart +1 +4.000 +0.111 +4.000 +1.000\n"));
  EXPECT_THAT(text, ContainsRegex("the rest +1 +1.000 +1.000 +0.250 +0.500\n"));
  EXPECT_THAT(text, HasSubstr("The worst in round trips:\n    4.00 game/a (8 over 2)\n"));
  EXPECT_THAT(text, Not(HasSubstr("The worst in ALU cycles")));
  EXPECT_THAT(describe_ratios(judgements, 0, 1, {}), Not(HasSubstr("the rest")));
}

TEST(Ratios, MarkWhatIsNotComparable) {
  const Judgements judgements = {{"a", judged({3, 1, 1, 1}, {2, 1, 1, 1}, Finding::UndefinedSource)}};
  EXPECT_THAT(describe_ratios(judgements, 0, 1, {}), HasSubstr("1.50 a (3 over 2; not comparable, listed)"));
}

}  // namespace
}  // namespace kiln::cts
