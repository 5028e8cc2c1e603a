// The order in which `algebraic` adds products.
#include <gtest/gtest.h>

#include "opt/tests/pass_test.h"

namespace kiln::opt::test {
namespace {

/// The body reads the inputs %a to %e, and makes %r.
std::string with_inputs(const std::string& body, const std::string& stage) {
  std::string text = "shader " + stage + "\n";
  for (char name = 'a'; name <= 'e'; ++name)
    text += std::string("%") + name + " = load_input slot=" + std::to_string(name - 'a') + "\n";
  return text + body + "\nstore_output %r";
}

/// With these inputs the arithmetic is exact in any order, so the interpreter can compare the results.
std::string regrouped(const std::string& body, const std::string& stage = "frag") {
  return run_passes({algebraic, dead_code}, with_inputs(body, stage), {.fills = {Fill::Floats}});
}

void expect_becomes(const std::string& before, const std::string& after, const std::string& stage = "frag") {
  EXPECT_EQ(regrouped(before, stage), run_pass(dead_code, with_inputs(after, stage), {.fills = {Fill::Floats}}));
}

void expect_stays(const std::string& body, const std::string& stage = "frag") { expect_becomes(body, body, stage); }

const std::string kTwoProducts = "%p = fmul %a, %b\n%q = fmul %c, %d\n";
const std::string kThreeProducts = kTwoProducts + "%s = fmul %a, %d\n";

TEST(FloatSums, AnAddendGoesBeforeTheProducts) {
  expect_becomes(kTwoProducts + "%t = fadd %p, %q\n%r = fadd %t, %e",
                 kTwoProducts + "%t = fadd %e, %p\n%r = fadd %q, %t");
  expect_becomes(kThreeProducts + "%t = fadd %p, %q\n%u = fadd %t, %s\n%r = fadd %u, %e",
                 kThreeProducts + "%t = fadd %e, %p\n%u = fadd %q, %t\n%r = fadd %s, %u");
}

TEST(FloatSums, SignsFollowTheirTerms) {
  const std::string low = regrouped(kTwoProducts + "%t = fadd %p, %q\n%n = fneg %t\n%r = fadd %e, %n");
  EXPECT_NE(low.find("fadd %4, "), std::string::npos) << low;
  EXPECT_EQ(count(low, ir::Op::FNeg), 2);
}

TEST(FloatSums, ADifferenceOfProductsMayCancelFirst) {
  expect_stays(kTwoProducts + "%m = fneg %q\n%t = fadd %p, %m\n%r = fadd %e, %t");
}

TEST(FloatSums, SoMayADifferenceOfTwoSums) {
  expect_stays(kThreeProducts + "%v = fmul %b, %e\n%t = fadd %p, %q\n%u = fadd %s, %v\n%n = fneg %u\n%r = fadd %t, %n");
}

TEST(FloatSums, ATransformOfAVertexKeepsItsOrder) {
  expect_stays(kThreeProducts + "%t = fadd %p, %q\n%u = fadd %s, %t\n%r = fadd %e, %u", "vert");
}

TEST(FloatSums, SoDoesASumThatIsExactOrHasAnotherUse) {
  expect_stays(kTwoProducts + "%t = fadd %p, %q exact\n%r = fadd %e, %t");
  expect_stays(kTwoProducts + "%t = fadd %p, %q\n%r = fadd %e, %t exact");
  expect_stays(kTwoProducts + "%t = fadd %p, %q\n%u = fadd %e, %t\n%r = fmax %t, %u");
}

TEST(FloatSums, ASmallConstantThatGuardsAgainstZeroStaysLast) {
  expect_stays(kTwoProducts + "%t = fadd %p, %q\n%r = fadd %t, 0.0000000001");
}

TEST(FloatSums, HalvesKeepTheirOrder) {
  expect_stays(
      "%x:16 = f2f %a\n%y:16 = f2f %b\n%p = fmul %x, %x\n%q = fmul %y, %y\n"
      "%t = fadd %p, %q\n%u = fadd %x, %t\n%r:32 = f2f %u");
}

TEST(FloatSums, ACommonFactorMovesOutIfAProductCanThenFuse) {
  const std::string terms = "%p = fmul %a, %b\n%q = fmul %e, %p\n%s = fmul %c, %e\n";
  expect_becomes(terms + "%r = fadd %q, %s", "%p = fmul %a, %b\n%t = fadd %c, %p\n%r = fmul %e, %t");
  EXPECT_EQ(count(regrouped(terms + "%n = fneg %s\n%t = fadd %d, %q\n%r = fadd %t, %n"), ir::Op::FMul), 2);
  expect_stays("%q = fmul %a, %e\n%s = fmul %c, %e\n%r = fadd %q, %s");
}

TEST(FloatSums, AMixKeepsTheFormThatGivesBothEndsExactly) {
  expect_stays(
      "%y = fmul %a, %b\n%p = fmul %c, %e\n%n = fneg %p\n%t = fadd %c, %n\n%q = fmul %e, %y\n%r = fadd %t, %q");
}

}  // namespace
}  // namespace kiln::opt::test
