// flatten-chains.
#include <gtest/gtest.h>

#include "opt/tests/fragment.h"
#include "opt/tests/pass_test.h"

namespace kiln::opt::test {
namespace {

/// So many levels, each with the next in its else arm, or in its then arm. `after` follows each level's phi.
std::string chain_of(int levels, bool in_then_arm, const std::string& after = "") {
  const std::string own = "%own# = imul %b, $\n%old# = atomic_buffer %ssbo, 0, %own#\n";
  std::string text = "%sum = iadd %a, %c\n";
  text += repeated(
      levels, in_then_arm ? "%c# = ine %sum, #\nif %c# {\n" : "%c# = ieq %sum, #\nif %c# {\n" + own + "} else {\n");
  text += "%r" + std::to_string(levels) + " = iadd %b, 100\n";
  const std::string ending =
      in_then_arm ? "} else {\n" + own + "}\n%r# = phi %r$, %own#\n" : "}\n%r# = phi %own#, %r$\n";
  for (int level = levels; level-- > 0;)
    text += repeated(level + 1, ending + after).substr(repeated(level, ending + after).size());
  return fragment(text + "%out = iadd %r0, 1");
}

TEST(FlattenChains, PutsALongChainInARow) {
  for (const bool in_then_arm : {false, true}) {
    const std::string after = run_pass(flatten_chains, chain_of(14, in_then_arm));
    EXPECT_EQ(count(after, ir::Op::Break), 14) << after;
    EXPECT_EQ(count(after, ir::Op::Phi), 1) << after;
  }
}

TEST(FlattenChains, LeavesAShortChainAndOneWithWorkAfterEachLevel) {
  for (const std::string& before : {chain_of(5, false), chain_of(14, false, "store_buffer %ssbo, 4, %r#\n")})
    EXPECT_EQ(run_pass(flatten_chains, before), normalized(before));
}

}  // namespace
}  // namespace kiln::opt::test
