// The passes on ifs and their phis. run_pass checks the meaning; the tests check the shape.
#include <gmock/gmock.h>

#include "opt/tests/fragment.h"
#include "opt/tests/pass_test.h"

namespace kiln::opt::test {
namespace {

using ir::Op;
using testing::HasSubstr;
using testing::Not;

const std::string kFetchOrCompute = R"(
  if %p {
    %t:32x4 = image_load image=%image coord=%b
  } else {
    %x = iadd %a, %b
    %y = imul %a, %b
    %v = vec %x, %y, %y, %y
  }
  %merged = phi %t, %v
  %out = extract %merged component=0)";

TEST(ScalarizePhis, LetsUnusedChannelsDie) {
  const std::string after = run_passes({scalarize_phis, dead_code}, fragment(kFetchOrCompute));
  EXPECT_EQ(count(after, Op::Phi), 1);
  EXPECT_EQ(count(after, Op::IMul), 0);
  EXPECT_THAT(after, HasSubstr("unused=14"));
}

TEST(ScalarizePhis, IsWhatLetsThemDie) {
  const std::string after = run_pass(dead_code, fragment(kFetchOrCompute));
  EXPECT_EQ(count(after, Op::IMul), 1);
  EXPECT_THAT(after, Not(HasSubstr("unused")));
}

TEST(ScalarizePhis, SplitsThePhisOfALoop) {
  const std::string after = run_pass(scalarize_phis, fragment(R"(
    %first = vec %a, %b
    loop {
      %v = phi %first, %swapped
      %i = phi 0, %next
      %x = extract %v component=0
      %y = extract %v component=1
      %done = uge %i, %c
      if %done {
        break
      }
      %swapped = vec %y, %x
      %next = iadd %i, 1
    }
    %last = phi %v
    %out = extract %last component=1)"));
  EXPECT_THAT(after, Not(HasSubstr("x2 = phi")));
  EXPECT_EQ(count(after, Op::Phi), 5);
}

TEST(ScalarizePhis, LeavesScalarPhis) {
  const std::string before = fragment("if %p {\n}\n%out = phi %a, %b");
  EXPECT_EQ(run_pass(scalarize_phis, before), normalized(before));
}

TEST(ScalarizePhis, MakesOnePhiForEqualComponents) {
  const std::string after = run_pass(scalarize_phis, fragment(R"(
    %v = vec %a, %a, %a
    %w = vec %b, %b, %c
    if %p {
    }
    %merged = phi %v, %w
    store_buffer %ssbo, 0, %merged
    %out = extract %merged)"));
  EXPECT_EQ(count(after, Op::Phi), 2);
}

/// An if whose arm makes %x.
std::string one_arm(const std::string& head, const std::string& arm) {
  return fragment("if " + head + " {\n" + arm + "\n}\n%out = phi %x, %b");
}

std::string arithmetic(int size) {
  return "%t0 = iadd %a, %c\n" + repeated(size - 2, "%t$ = imul %t#, %c\n") + "%x = xor %t" + std::to_string(size - 2) +
         ", %b";
}

TEST(IfToSelect, FollowsItsCostModelAndSpeculatesOnlyWhatIsHarmless) {
  const struct {
    std::string head, arm;
    bool flattens;
  } cases[] = {
      {"%p", arithmetic(2), true},
      {"%k", arithmetic(2), true},
      {"%p", arithmetic(10), true},
      {"%k", arithmetic(10), false},
      {"%p", arithmetic(40), false},
      {"%p hint=always", arithmetic(40), true},
      {"%p hint=never", arithmetic(2), false},
      {"%p", "%x = load_push 16", true},
      {"%p", "%x = load_push %a", false},
      {"%p", "%x = load_buffer %ubo, 16 read_only", true},
      {"%p", "%x = load_buffer %ubo, %u read_only", false},
      {"%p", "%d:32x4 = descriptor 0 binding=0\n%x = load_buffer %d, 0 read_only", true},
      {"%p", "%d:32x4 = descriptor %u\n%x = load_buffer %d, 0 read_only", false},
      {"%p hint=always", "%x = load_buffer %ssbo, 16", false},
      {"%p hint=always", "%x = iadd %a, 1\nstore_buffer %ssbo, 0, %x", false},
      {"%p hint=always", "%x = atomic_buffer %ssbo, 0, %a", false},
      {"%p hint=always", "%t:32x4 = image_load image=%image coord=%b read_only\n%x = extract %t", false},
      {"%p hint=always", "%x = read_first %a", false},
  };
  for (const auto& [head, arm, flattens] : cases) {
    const std::string after = run_pass(if_to_select, one_arm(head, arm));
    EXPECT_EQ(count(after, Op::If), flattens ? 0 : 1) << after;
    EXPECT_EQ(count(after, Op::Select), flattens ? 1 : 0) << after;
  }
}

TEST(IfToSelect, FlattensNestedIfsAndVectors) {
  const std::string after = run_pass(if_to_select, fragment(R"(
    %v = vec %a, %b
    %w = vec %c, 7
    if %p {
      if %q {
      }
      %inner = phi %v, %w
    }
    %outer = phi %inner, %w
    %x = extract %outer component=0
    %y = extract %outer component=1
    %out = isub %x, %y)"));
  EXPECT_EQ(count(after, Op::If), 0);
  EXPECT_EQ(count(after, Op::Select), 4);
}

TEST(IfToSelect, MakesDiscardsConditional) {
  const std::string after = run_pass(if_to_select, fragment(R"(
    if %p {
      demote %q
    } else {
      if %k {
        terminate true
      }
    }
    %out = iadd %a, 1)"));
  EXPECT_EQ(count(after, Op::If), 0);
  EXPECT_EQ(count(after, Op::And), 2);
}

std::string nested_break(const std::string& outer, const std::string& between) {
  return fragment("scope {\nif " + outer + " {\n" + between + "\nif %q {\nbreak\n}\n}\n}\n%out = phi %a, %b");
}

TEST(IfToSelect, MergesNestedTests) {
  EXPECT_EQ(count(run_pass(if_to_select, nested_break("%p", "")), Op::If), 1);
  EXPECT_EQ(count(run_pass(if_to_select, nested_break("%k", "")), Op::If), 2);
  EXPECT_EQ(count(run_pass(if_to_select, nested_break("%p", "store_buffer %ssbo, 0, 1")), Op::If), 2);
}

/// Four trips of a body that may use %sum and %i. Each edge of the body's scope brings the next %sum.
std::string counted_loop(const std::string& body, const std::string& edges) {
  return fragment(R"(
    loop {
      %i = phi 0, %next
      %sum = phi %a, %new_sum
      %done = uge %i, 4
      if %done {
        break
      }
      %odd = ult %i, %b
      scope kind=loop_body {
      )" + body + R"(
      }
      %new_sum = phi )" +
                  edges + R"(
      %next = iadd %i, 1
    }
    %out = phi %sum)");
}

TEST(LoopLastContinue, DropsTheContinueOfEitherArmSoThatTheLoopUnrolls) {
  for (const char* branch :
       {"if %odd {\n%x = imul %sum, 3\ncontinue\n}\n%z = iadd %sum, 1",
        "if %odd {\n%x = imul %sum, 3\ncontinue\n} else {\n%y = iadd %sum, 1\n}\n%z = phi undef, %y",
        "if %odd {\n%y = iadd %sum, 1\n} else {\n%x = imul %sum, 3\ncontinue\n}\n%z = phi %y, undef"}) {
    const std::string before = counted_loop(branch + std::string("\n%rest = xor %z, %c"), "%x, %rest");
    EXPECT_EQ(count(run_pass(loop_last_continue, before), Op::Scope), 0);
    EXPECT_EQ(count(run_pass(unroll, before), Op::Loop), 1);
    EXPECT_EQ(count(run_passes({loop_last_continue, unroll}, before), Op::Loop), 0);
  }
}

TEST(LoopLastContinue, MovesANestedLoop) {
  const std::string after = run_pass(loop_last_continue, counted_loop(R"(
    if %odd {
      continue
    }
    loop {
      %x = phi %sum, %half
      %small = ult %x, 3
      if %small {
        break
      }
      %half = ushr %x, 1
    }
    %rest = phi %x)",
                                                                      "%i, %rest"));
  EXPECT_EQ(count(after, Op::Scope), 0);
  EXPECT_EQ(count(after, Op::Loop), 2);
}

TEST(LoopLastContinue, LeavesAnIfWhereBothArmsOrNeitherContinue) {
  for (const std::string& before :
       {counted_loop("if %odd {\ncontinue\n} else {\ncontinue\n}", "%i, %c, undef"),
        counted_loop("if %odd {\nif %q {\ncontinue\n}\n}\nstore_buffer %ssbo, 0, %i", "%i, %c")}) {
    EXPECT_EQ(run_pass(loop_last_continue, before), normalized(before));
  }
}

TEST(LoopLastContinue, KeepsALaterIfOutsideWhenMuchWouldBeHeldAcrossIt) {
  const auto body = [](const std::string& held, const std::string& later) {
    return fragment("scope kind=loop_body {\nif %p {\n%v:" + held + " = load_buffer %ubo, 0\ncontinue\n}\n" + later +
                    "\n%w:" + held + " = load_push 0\n}\n%merged = phi %v, %w\n%out = extract %merged");
  };
  const std::string later_if = "if %q {\nstore_buffer %ssbo, 0, 1\n}";
  EXPECT_EQ(count(run_pass(loop_last_continue, body("32x8", later_if)), Op::Scope), 1);
  EXPECT_EQ(count(run_pass(loop_last_continue, body("32x2", later_if)), Op::Scope), 0);
  EXPECT_EQ(count(run_pass(loop_last_continue, body("32x8", "")), Op::Scope), 0);
}

std::string switch_of(int cases) {
  return fragment("scope {\n" + repeated(cases, "%is# = ieq %a, #\nif %is# {\nbreak\n}\n") + "}\n%out = phi " +
                  repeated(cases, "1#, ") + "%b");
}

TEST(LoopLastContinue, TurnsAShortSwitchIntoSelects) {
  const std::string after = run_passes({loop_last_continue, if_to_select}, switch_of(4));
  EXPECT_EQ(count(after, Op::Scope) + count(after, Op::If), 0);
  EXPECT_EQ(count(run_pass(loop_last_continue, switch_of(40)), Op::Scope), 1);
}

TEST(LoopLastContinue, CopiesAVeryShortRestToDropANestedReturn) {
  const std::string after = run_pass(
      loop_last_continue, fragment("scope {\nif %p {\nif %q {\nbreak\n}\n}\n%y = iadd %b, 1\n}\n%out = phi %a, %y"));
  EXPECT_EQ(count(after, Op::Scope), 0);
  EXPECT_EQ(count(after, Op::IAdd), 2);
}

int ifs_after_merging(const std::string& between, const std::string& condition,
                      const std::string& second = "imul %x, %c") {
  const std::string body = "if %p {\n%t = imul %a, %b\n} else {\n%e = xor %a, %b\n}\n%x = phi %t, %e\n" + between +
                           "\nif " + condition + " {\n%y = " + second + "\n}\n%z = phi %y, %x\n%out = iadd %z, %x";
  return count(run_pass(merge_ifs, fragment(body)), Op::If);
}

TEST(MergeIfs, JoinsNeighboursWithOneCondition) { EXPECT_EQ(ifs_after_merging("", "%p"), 1); }

TEST(MergeIfs, LooksPastAVectorOfScalarPhis) {
  const std::string body =
      "if %p {\n%t = imul %a, %b\n}\n%x = phi %t, %a\n%v:32x2 = vec %x, %c\n"
      "if %p {\n%y = extract %v component=0\n}\n%z = phi %y, %b\n%w = extract %v component=0\n%out = iadd %z, %w";
  EXPECT_EQ(count(run_pass(merge_ifs, fragment(body)), Op::If), 1);
}

TEST(MergeIfs, LeavesOthers) {
  EXPECT_EQ(ifs_after_merging("", "%q"), 2);
  EXPECT_EQ(ifs_after_merging("demote %q", "%p"), 2);
  EXPECT_EQ(ifs_after_merging("", "%p", "read_first %x"), 2);
}

TEST(Rebuilder, KnowsTheConditionInsideAnArm) {
  const auto selects_on = [](const std::string& condition) {
    const std::string body = "if %p {\n%s = select " + condition + ", %u, %c\n%t = imul %s, %a\n}\n%out = phi %t, %a";
    return count(run_pass(algebraic, fragment(body)), Op::Select);
  };
  EXPECT_EQ(selects_on("%p"), 0);
  EXPECT_EQ(selects_on("%q"), 1);
}

}  // namespace
}  // namespace kiln::opt::test
