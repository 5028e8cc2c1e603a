// The passes that work back from a shader's outputs: dead-code, invariance and the linking of varyings.
#include <gmock/gmock.h>

#include "ir/parser.h"
#include "ir/printer.h"
#include "opt/tests/fragment.h"
#include "opt/tests/pass_test.h"

namespace kiln::opt::test {
namespace {

using ir::Op;
using testing::HasSubstr;

TEST(DeadCode, RemovesDeadLoopsAndKeepsEffects) {
  const std::string after = run_pass(dead_code, fragment(R"(
    loop {
      %i = phi 0, %next
      %next = iadd %i, 1
      %done = uge %i, 3
      if %done {
        break
      }
    }
    if %p {
      %unused = atomic_buffer %ssbo, 0, 1
    }
    %out = imul %a, %b)"));
  EXPECT_EQ(count(after, Op::Loop) + count(after, Op::IAdd) + count(after, Op::ImageLoad), 0);
  EXPECT_EQ(count(after, Op::AtomicBuffer), 1);
}

TEST(DeadCode, NarrowsFetchesAndLoads) {
  const std::string after = run_pass(dead_code, fragment(R"(
    %v:32x4 = load_buffer %ubo, 0
    %whole:32x4 = load_push 16
    store_buffer %ssbo, 0, %whole
    %x = extract %v component=1
    %dead = extract %v component=3
    %y = extract %texel component=2
    %out = iadd %x, %y)"));
  EXPECT_THAT(after, HasSubstr("32x2 = load_buffer"));
  EXPECT_THAT(after, HasSubstr("32x4 = load_push"));
  EXPECT_THAT(after, HasSubstr("unused=11"));
}

TEST(DeadCode, DropsUndefinedOutputs) {
  ir::Shader shader = ir::parse("shader vert\nstore_output undef\nstore_output 1 component=1");
  ir::Workspace workspace;
  Context context{workspace};
  EXPECT_TRUE(dead_code(shader, context));
  EXPECT_EQ(ir::print(shader), normalized("shader vert\nstore_output 1 component=1"));
}

TEST(Invariance, ReachesThroughConditionsAndVariablesAndNoFurther) {
  const auto text = [](const std::string& exact) {
    return fragment("variable 0 32\n%f = fmul %a, %b" + exact + "\nstore_var 0, %f\n%less = flt %a, %c" + exact + R"(
      if %less {
        %loaded = load_var 0
      }
      %position = phi %loaded, %c
      store_output %position slot=32 exact
      %out = fadd %position, %a)");
  };
  EXPECT_EQ(run_pass(propagate_invariance, text("")), normalized(text(" exact")));
}

TEST(LinkVaryings, RemovesPropagatesSharesAndPacks) {
  ir::Shader vertex = ir::parse(R"(
    shader vert
    %a = load_input
    %b = load_input component=1
    store_output %a slot=32
    store_output %b slot=0
    store_output %b slot=1 component=2
    store_output 7 slot=2
    store_output %a slot=3 component=3
    store_output %a slot=4 exact
    store_output %b slot=5 component=1)");
  ir::Shader pixel = ir::parse(R"(
    shader frag
    %w:32x2 = barycentric
    %dead = interpolate %w slot=0
    %flat = load_input slot=1 component=2
    %constant = interpolate %w slot=2
    %first = interpolate %w slot=3 component=3
    %again = interpolate %w slot=4
    %second = interpolate %w slot=5 component=1
    %unwritten = interpolate %w slot=6
    %v = vec %flat, %constant, %first, %again, %second, %unwritten
    store_shared 0, %v)");
  ir::Workspace workspace;
  Context context{workspace};
  dead_code(pixel, context);
  EXPECT_TRUE(link_varyings(vertex, pixel, context));
  EXPECT_EQ(ir::print(vertex), normalized(R"(
    shader vert
    output 0 3 float
    output 1 1 unsigned
    %a = load_input
    %b = load_input component=1
    store_output %a slot=32
    store_output %b slot=1
    store_output %a slot=0 exact
    store_output %b slot=0 component=1)"));
  EXPECT_EQ(ir::print(pixel), normalized(R"(
    shader frag
    input 0 3 float
    input 1 1 unsigned
    %w:32x2 = barycentric
    %flat = load_input slot=1
    %first = interpolate %w slot=0
    %again = interpolate %w slot=0
    %second = interpolate %w slot=0 component=1
    %v = vec %flat, 7, %first, %again, %second, 0
    store_shared 0, %v)"));
}

TEST(LinkVaryings, KeepsWhatAnIndexCanReachAndWhatTheControlShaderReadsBack) {
  const auto control_text = [](const std::string& unread) {
    return R"(
      shader tesc
      %id = load_builtin builtin=invocation_id
      store_arrayed_output %id, _, %id slot=1
      store_arrayed_output %id, _, 2 slot=5
      %back = load_arrayed_output 0, _ slot=5
      store_arrayed_output _, _, %back slot=45
    )" + unread;
  };
  ir::Shader control =
      ir::parse(control_text("store_arrayed_output %id, _, 3 slot=1 component=1\n"
                             "store_arrayed_output %id, _, 4 slot=2\nstore_arrayed_output _, _, 5 slot=1"));
  ir::Shader evaluation = ir::parse(R"(
    shader tese
    %id = load_builtin builtin=primitive_id
    %reached = load_arrayed_input 0, %id reach=4 whole_slots=1
    %unwritten = load_arrayed_input 0, _ slot=3
    store_output %reached slot=32
    store_output %unwritten slot=33)");
  ir::Workspace workspace;
  Context context{workspace};
  EXPECT_TRUE(link_varyings(control, evaluation, context));
  EXPECT_EQ(ir::print(control), normalized(control_text("")));
  EXPECT_EQ(count(ir::print(evaluation), Op::LoadArrayedInput), 1);
  EXPECT_THAT(ir::print(evaluation), HasSubstr("store_output 0 slot=33"));
}

TEST(LinkVaryings, PassesOnWhatAControlShaderGivesOnlyOneConstant) {
  const auto linked = [](const std::string& second_store, const std::string& index) {
    ir::Shader control = ir::parse(
        "shader tesc\n%id = load_builtin builtin=invocation_id\nstore_arrayed_output %id, _, 7\n" + second_store);
    ir::Shader evaluation =
        ir::parse("shader tese\n%id = load_builtin builtin=primitive_id\n%x = load_arrayed_input 0, " + index +
                  "\nstore_output %x slot=32");
    ir::Workspace workspace;
    Context context{workspace};
    link_varyings(control, evaluation, context);
    return ir::print(control) + ir::print(evaluation);
  };
  const std::string same = linked("store_arrayed_output %id, _, 7 component=1", "%id reach=1");
  EXPECT_THAT(same, HasSubstr("store_output 7 "));
  EXPECT_THAT(same, testing::Not(HasSubstr("arrayed")));
  EXPECT_THAT(linked("store_arrayed_output %id, _, 8 component=1", "%id reach=1"), HasSubstr("load_arrayed_input"));
  EXPECT_THAT(linked("store_arrayed_output %id, _, 8", "_"), HasSubstr("load_arrayed_input"));
  EXPECT_THAT(linked("store_arrayed_output %id, _, %id", "_"), HasSubstr("load_arrayed_input"));
}

TEST(LinkVaryings, WhatIsTheSameForTheWholeDrawIsNotInterpolated) {
  const auto interpolations_of = [](const std::string& source) {
    ir::Shader vertex = ir::parse("shader vert\n%a = " + source + "\n%b = fmul %a, %a\nstore_output %b");
    ir::Shader pixel = ir::parse("shader frag\n%w:32x2 = barycentric\n%b = interpolate %w\nstore_output %b");
    ir::Workspace workspace;
    Context context{workspace};
    link_varyings(vertex, pixel, context);
    return count(ir::print(pixel), Op::Interpolate);
  };
  EXPECT_EQ(interpolations_of("load_push 0"), 0);
  EXPECT_EQ(interpolations_of("load_input"), 1);
}

/// How many interpolations are left of a centre %u and the taps %a and %b, which the vertex shader's `taps` make.
int interpolations_of_taps(const std::string& taps, const std::string& second_coordinate = "%b") {
  ir::Shader vertex = ir::parse("shader vert\n%u = load_input\n%step = load_push 0\n%own = load_input slot=1\n" + taps +
                                "\nstore_output %u\nstore_output %a slot=1\nstore_output %b slot=2");
  ir::Shader pixel = ir::parse(R"(
    shader frag
    %w:32x2 = barycentric
    %u = interpolate %w
    %a = interpolate %w slot=1
    %b = interpolate %w slot=2
    %image:32x8 = descriptor 0 kind=image
    %sampler:32x4 = descriptor 0 kind=sampler
    %at = vec %u, %a, )" + second_coordinate +
                               R"(
    %texel:32x4 = image_sample image=%image sampler=%sampler coord=%at dim=3d
    store_shared %b, %texel)");
  ir::Workspace workspace;
  Context context{workspace};
  link_varyings(vertex, pixel, context);
  return count(ir::print(pixel), Op::Interpolate);
}

TEST(LinkVaryings, TapsAtAFixedDistanceAreComputedFromTheirCentre) {
  const std::string two_of_a_step = "%a = fadd %u, %step\n%far = fmul %step, -2.0\n%b = fadd %u, %far";
  EXPECT_EQ(interpolations_of_taps(two_of_a_step), 1);
  EXPECT_EQ(interpolations_of_taps("%a = fadd %u, 0.5\n%b = fadd %u, %step"), 2);
  EXPECT_EQ(interpolations_of_taps(two_of_a_step, "0.0"), 3);
  EXPECT_EQ(interpolations_of_taps("%a = fadd %u, 0.5 exact\n%b = fadd %u, %own"), 3);
}

}  // namespace
}  // namespace kiln::opt::test
