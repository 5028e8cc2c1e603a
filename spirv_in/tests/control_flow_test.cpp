#include "spirv_in/tests/harness.h"

namespace kiln::spirv_in::test {
namespace {

struct Shape {
  const char* name;
  const char* body;
  Words expected;
};

// clang-format off
const Shape kShapes[] = {
  {"selection in a continue construct, blocks out of order", R"(
    OpBranch %head
    %head = OpLabel  %n = OpPhi %uint %c0 %entry %n1 %join  %sum = OpPhi %uint %c0 %entry %new %join
      %more = OpULessThan %bool %n %c4  OpLoopMerge %exit %test None  OpBranchConditional %more %test %exit
    %exit = OpLabel  OpReturnValue %sum
    %test = OpLabel  %first = OpIEqual %bool %n %c0  OpSelectionMerge %join None  OpBranchConditional %first %then %else
    %else = OpLabel  %b = OpIAdd %uint %sum %x  OpBranch %join
    %join = OpLabel  %new = OpPhi %uint %a %then %b %else  %n1 = OpIAdd %uint %n %c1  OpBranch %head
    %then = OpLabel  %a = OpIAdd %uint %sum %c5  OpBranch %join)", {5, 8, 11, 14, 17, 20, 23, 26}},
  {"shuffled cases, an unreachable default, phi operands by label", R"(
    %low = OpBitwiseAnd %uint %x %c3  OpSelectionMerge %join None  OpSwitch %low %never 0 %a 1 %b 2 %c 3 %d
    %c = OpLabel  OpBranch %join
    %never = OpLabel  OpUnreachable
    %join = OpLabel  %r = OpPhi %uint %c9 %d %c7 %a %c2 %c %c4 %b  OpReturnValue %r
    %a = OpLabel  OpBranch %join
    %d = OpLabel  OpBranch %join
    %b = OpLabel  OpBranch %join)", {7, 4, 2, 9, 7, 4, 2, 9}},
  {"the exit reads the phi and not its update", R"(
    OpBranch %head
    %head = OpLabel  %n = OpPhi %uint %c0 %entry %n1 %head  %n1 = OpIAdd %uint %n %c1
      %more = OpULessThan %bool %n %x  OpLoopMerge %exit %head None  OpBranchConditional %more %head %exit
    %exit = OpLabel  OpReturnValue %n)", {0, 1, 2, 3, 4, 5, 6, 7}},
  {"phis that swap", R"(
    OpBranch %head
    %head = OpLabel  %a = OpPhi %uint %c3 %entry %b %head  %b = OpPhi %uint %c8 %entry %a %head
      %n = OpPhi %uint %c0 %entry %n1 %head  %n1 = OpIAdd %uint %n %c1  %done = OpIEqual %bool %n %x
      OpLoopMerge %exit %head Unroll  OpBranchConditional %done %exit %head
    %exit = OpLabel  OpReturnValue %a)", {3, 8, 3, 8, 3, 8, 3, 8}},
  {"a continue construct that is the whole body", R"(
    OpBranch %head
    %head = OpLabel  %n = OpPhi %uint %c0 %entry %n1 %join  %sum = OpPhi %uint %c0 %entry %new %join
      OpLoopMerge %exit %test DontUnroll  OpBranch %test
    %test = OpLabel  %below = OpULessThan %bool %n %x  OpSelectionMerge %join Flatten|DontFlatten
      OpBranchConditional %below %then %join
    %then = OpLabel  %added = OpIAdd %uint %sum %c2  OpBranch %join
    %join = OpLabel  %new = OpPhi %uint %added %then %sum %test  %n1 = OpIAdd %uint %n %c1
      %more = OpULessThan %bool %n1 %c4  OpBranchConditional %more %head %exit
    %exit = OpLabel  OpReturnValue %new)", {0, 2, 4, 6, 8, 8, 8, 8}},
  {"continue and break without a merge", R"(
    OpBranch %head
    %head = OpLabel  %n = OpPhi %uint %c0 %entry %n1 %next  %sum = OpPhi %uint %c0 %entry %new %next
      %more = OpULessThan %bool %n %c5  OpLoopMerge %exit %next None  OpBranchConditional %more %body %exit
    %body = OpLabel  %skip = OpIEqual %bool %n %c2  OpBranchConditional %skip %next %rest
    %rest = OpLabel  %added = OpIAdd %uint %sum %n  %stop = OpIEqual %bool %n %x  OpBranchConditional %stop %exit %next
    %next = OpLabel  %new = OpPhi %uint %sum %body %added %rest  %n1 = OpIAdd %uint %n %c1  OpBranch %head
    %exit = OpLabel  %r = OpPhi %uint %c9 %head %added %rest  OpReturnValue %r)", {0, 1, 9, 4, 8, 9, 9, 9}},
  {"every case continues, and the switch's merge is dead", R"(
    OpBranch %head
    %head = OpLabel  %n = OpPhi %uint %c0 %entry %n1 %next  %more = OpULessThan %bool %n %x
      OpLoopMerge %exit %next None  OpBranchConditional %more %body %exit
    %body = OpLabel  OpSelectionMerge %dead None  OpSwitch %n %other 0 %zero
    %zero = OpLabel  OpBranch %next
    %other = OpLabel  OpBranch %next
    %dead = OpLabel  OpBranch %next
    %next = OpLabel  %by = OpPhi %uint %c3 %zero %c2 %other %c9 %dead  %n1 = OpIAdd %uint %n %by  OpBranch %head
    %exit = OpLabel  OpReturnValue %n)", {0, 3, 3, 3, 5, 5, 7, 7}},
  {"a switch of only a default leaves an endless loop", R"(
    OpBranch %head
    %head = OpLabel  OpLoopMerge %exit %next None  OpBranch %body
    %body = OpLabel  OpSelectionMerge %dead None  OpSwitch %x %only
    %only = OpLabel  %r = OpIAdd %uint %x %c1  OpBranch %exit
    %dead = OpLabel  OpUnreachable
    %next = OpLabel  OpBranch %head
    %exit = OpLabel  OpReturnValue %r)", {1, 2, 3, 4, 5, 6, 7, 8}},
  {"a case that is the merge block", R"(
    OpSelectionMerge %join None  OpSwitch %x %other 1 %join 2 %two 5 %join 6 %other
    %other = OpLabel  OpBranch %join
    %two = OpLabel  OpBranch %join
    %join = OpLabel  %r = OpPhi %uint %c1 %entry %c2 %two %c9 %other  OpReturnValue %r)", {9, 1, 2, 9, 9, 1, 9, 9}},
  {"falling through the default, on a condition, with phis", R"(
    %odd = OpBitwiseAnd %uint %x %c1  %is_odd = OpIEqual %bool %odd %c1
    OpSelectionMerge %join None  OpSwitch %x %other 0 %a 1 %a 4 %b 5 %c
    %b = OpLabel  %in_b = OpPhi %uint %c0 %entry %from_other %other  %from_b = OpIAdd %uint %in_b %c4  OpBranch %join
    %other = OpLabel  %in_other = OpPhi %uint %c0 %entry %c1 %a  %from_other = OpIAdd %uint %in_other %c2  OpBranch %b
    %a = OpLabel  OpBranchConditional %is_odd %other %join
    %c = OpLabel  OpReturnValue %c9
    %join = OpLabel  %r = OpPhi %uint %c1 %a %from_b %b  OpReturnValue %r)", {1, 7, 6, 6, 4, 9, 6, 6}},
  {"both targets are one block, and another has no predecessor", R"(
    %small = OpULessThan %bool %x %c4  OpSelectionMerge %join None  OpBranchConditional %small %both %both
    %orphan = OpLabel  OpReturnValue %c9
    %both = OpLabel  OpBranch %join
    %join = OpLabel  OpReturnValue %x)", {0, 1, 2, 3, 4, 5, 6, 7}},
  {"a value outlives its arm because the other is unreachable", R"(
    %fine = OpULessThan %bool %x %c9  OpSelectionMerge %join None  OpBranchConditional %fine %then %else
    %then = OpLabel  %r = OpIMul %uint %x %x  OpBranch %join
    %else = OpLabel  OpUnreachable
    %join = OpLabel  OpReturnValue %r)", {0, 1, 4, 9, 16, 25, 36, 49}},
  {"an arm leaves early for its merge", R"(
    %big = OpULessThan %bool %c1 %x  OpSelectionMerge %join None  OpBranchConditional %big %then %join
    %then = OpLabel  %huge = OpULessThan %bool %c5 %x  OpBranchConditional %huge %join %rest
    %rest = OpLabel  OpBranch %join
    %join = OpLabel  %r = OpPhi %uint %c1 %entry %c2 %then %c3 %rest  OpReturnValue %r)", {1, 1, 3, 3, 3, 3, 2, 2}},
  {"a pointer with a dynamic index outlives its loop", R"(
    OpBranch %head
    %head = OpLabel  %n = OpPhi %uint %c0 %entry %n1 %head  %n1 = OpIAdd %uint %n %c1
      %p = OpAccessChain %to_word %data %c0 %n  %more = OpULessThan %bool %n %x
      OpLoopMerge %exit %head None  OpBranchConditional %more %head %exit
    %exit = OpLabel  OpStore %p %n1  %r = OpLoad %uint %p  OpReturnValue %r)", {1, 2, 3, 4, 5, 6, 7, 8}},
};
// clang-format on

TEST(ControlFlow, Shapes) {
  for (const Shape& shape : kShapes) EXPECT_EQ(run(assemble({shape.body})), shape.expected) << shape.name;
}

TEST(ControlFlow, AThousandCasesDoNotNest) {
  std::string targets;
  std::string cases;
  std::string operands;
  for (int n = 0; n < 1000; ++n) {
    const std::string label = " %case" + std::to_string(n);
    targets += ' ' + std::to_string(999 - n) + label;
    cases += label + " = OpLabel OpBranch %join\n";
    operands += " %c" + std::to_string(n % 10) + label;
  }
  const std::string body = "OpSelectionMerge %join None OpSwitch %x %case0" + targets + cases +
                           "%join = OpLabel %r = OpPhi %uint" + operands + " OpReturnValue %r";
  EXPECT_EQ(run(assemble({.body = body, .valid = false})), Words({9, 8, 7, 6, 5, 4, 3, 2}));
}

TEST(ControlFlow, PhiOfAStructureOfAnArray) {
  const Words module = assemble({R"(
    %small = OpULessThan %bool %x %c2  OpSelectionMerge %join None  OpBranchConditional %small %then %join
    %then = OpLabel  %changed = OpCompositeInsert %S %c7 %zero 1 1  OpBranch %join
    %join = OpLabel  %s = OpPhi %S %changed %then %zero %entry  %r = OpCompositeExtract %uint %s 1 1  OpReturnValue %r)",
                                 "%A = OpTypeArray %uint %c3  %S = OpTypeStruct %bool %A  %zero = OpConstantNull %S"});
  EXPECT_EQ(run(module), Words({7, 7, 0, 0, 0, 0, 0, 0}));
}

/// Functions that are both GLSL and C++, so that the host's compiler gives the expected values.
#define KILN_BOTH_LANGUAGES(...)                 \
  constexpr char kFunctionText[] = #__VA_ARGS__; \
  using uint = uint32_t;                         \
  __VA_ARGS__

// clang-format off
KILN_BOTH_LANGUAGES(
  uint total;
  uint early(uint x) { if (x < 2) return 1; total += x; if (x == 3) { total++; } else if (x > 5) return 2; return x; }
  uint both(uint x) { if (x > 3) { if (x == 5) return 7; else return 8; } else { return early(x); } }
  void effect(uint x) { if (x == 1) return; if (x > 4) { total += 3; if (x == 6) return; } total *= 2; }
  uint nested(uint x) {
    uint sum = 1;
    for (uint a = 0; a < 6; ++a) {
      uint b = a;
      do {
        if (b == x) continue;
        if (a + b == x + 5) return sum;
        if (b > x + 1 && early(b) == 2) break;
        sum = sum * 3 + b;
      } while (++b < 8);
      switch ((a + x) % 5) {
        case 0: if (sum % 2 == 0) break; continue;
        default: sum ^= 5; break;
        case 3: while (true) { if (++sum % 4 == 0) break; } break;
      }
      effect(a);
      sum += b;
    }
    return sum;
  }
  uint stale(uint x) {
    uint kept = 3; uint changed = 4; uint seen = 0;
    for (uint n = 0; n < x; ++n) { seen += kept + changed; changed = n; }
    if (x > 2) kept = 9; else seen += kept;
    return seen * 100 + kept * 10 + changed;
  }
  uint everything(uint x) { total = 0; uint r = both(x); r += 10 * nested(x); r += stale(x); effect(x); return r + total; }
)
// clang-format on

TEST(ControlFlow, AgreesWithTheHostCompiler) {
  Words expected;
  for (uint32_t lane = 0; lane < kLanes; ++lane) expected.push_back(everything(lane));
  EXPECT_EQ(run(compute("d[i] = everything(i);", kFunctionText)), expected);
}

TEST(ControlFlow, EarlyReturnsNeedNoBreak) {
  const ir::Shader shader =
      translate(compute("d[i] = f(i);", "uint f(uint x) { if (x < 2) return 1; if (x > 5) return 2; return x; }"));
  EXPECT_THAT(find(shader, ir::Op::Break), testing::IsEmpty());
  EXPECT_EQ(run(shader), Words({1, 1, 2, 3, 4, 5, 2, 2}));
}

TEST(ControlFlow, ManyEarlyReturnsStayWithinTheNestingLimit) {
  std::string returns;
  for (int n = 400; n > 0; --n) returns += "if (x == " + std::to_string(n) + ") return 2 * x;";
  EXPECT_EQ(run(compute("d[i] = f(i);", "uint f(uint x) {" + returns + "return 9; }")),
            Words({9, 2, 4, 6, 8, 10, 12, 14}));
}

TEST(ControlFlow, StraightLineCodeNeedsNoVariables) {
  const ir::Shader shader = translate(
      compute("uvec2 v; v.y = i; uint r; twice(v.y, r); d[i] = r;", "void twice(uint x, out uint r) { r = x + x; }"));
  EXPECT_THAT(shader.variables, testing::IsEmpty());
  EXPECT_EQ(run(shader), Words({0, 2, 4, 6, 8, 10, 12, 14}));
}

TEST(ControlFlow, DiscardedLanesHaveNoEffect) {
  const std::string start =
      "layout(binding = 0) buffer B { uint d[]; }; layout(location = 0) flat in uint i;"
      "uint never() { discard; return 1; } void main() {";
  const std::pair<const char*, Words> cases[] = {
      {"if (i < 2) discard; d[i] = 1;", {0, 0, 1, 1}},
      {"if (i < 2) { d[i] = 5; discard; } d[i] = 1;", {5, 5, 1, 1}},
      {"for (uint n = 0;; ++n) { d[i] = n; if (n == i) discard; }", {0, 1, 2, 3}},
      {"for (uint n = 0; n < 2; ++n) if (n == i) d[i] = never(); d[i] = 7;", {0, 0, 7, 7}},
      {"if (i == 1) demote; d[i] = 3;", {3, 0, 3, 3}},
  };
  for (const auto& [body, expected] : cases) {
    const ir::Shader shader = translate(glsl(start + body + "}", Stage::Fragment), {.stage = Stage::Fragment});
    ir::Environment environment;
    environment.launch(shader, 4);
    for (uint32_t n = 0; n < 4; ++n) environment.lanes[n].inputs[0][0] = n;
    environment.buffers[{0, 0}].resize(16);
    ir::interpret(shader, environment);
    EXPECT_EQ(to_words(environment.buffers[{0, 0}]), expected) << body;
  }
}

}  // namespace
}  // namespace kiln::spirv_in::test
