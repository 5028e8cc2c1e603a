// What the passes do to machine code: each test compiles GLSL with a pass on and with it disabled.
#include <gmock/gmock.h>

#include "api/compiled.h"
#include "api/pipeline.h"
#include "frontend/frontend.h"

namespace kiln::api {
namespace {

using testing::HasSubstr;
using testing::Not;

/// The listing of a fragment shader with that body.
std::string compile(const std::string& body, const std::string& disabled_pass = "", bool search = false) {
  const std::string source = R"(#version 450
    layout(binding = 0) uniform sampler2D first;
    layout(binding = 1) uniform sampler2D second;
    layout(location = 0) in vec4 v;
    layout(location = 1) flat in uint bits;
    layout(location = 0) out vec4 color;
    layout(push_constant) uniform Push { uint mode; };
    void main() {)" + body + "}";
  const frontend::Words words = frontend::compile_glsl(source, "test.frag", Stage::Fragment).words;
  const StageInput stage{.stage = Stage::Fragment, .spirv = words};
  Options options{.check = true};
  options.search = search;
  if (!disabled_pass.empty()) options.disabled_passes = {disabled_pass};
  return assembly_listing(Compiler().compile({&stage, 1}, {}, options));
}

int count(const std::string& listing, const std::string& text) {
  int found = 0;
  for (size_t at = listing.find(text); at != std::string::npos; at = listing.find(text, at + 1)) ++found;
  return found;
}

int branches(const std::string& listing) { return count(listing, "s_cbranch") + count(listing, "saveexec"); }

TEST(ScalarizePhis, FetchesAndComputesOnlyTheChannelsThatAreUsed) {
  const std::string body = R"(
    vec4 picked;
    if (v.w > 0.5) picked = texture(first, v.xy); else picked = sqrt(v);
    color = vec4(picked.y);)";
  const std::string on = compile(body);
  EXPECT_THAT(on, HasSubstr("dmask:0x2"));
  EXPECT_EQ(count(on, "v_sqrt_f32"), 1) << on;
  EXPECT_THAT(compile(body, "scalarize-phis"), HasSubstr("dmask:0xf"));
}

TEST(ScalarizePhis, LetsWholeFetchesWriteTheSameRegisters) {
  for (const std::string condition : {"v.w > 0.5", "mode == 1"}) {
    for (const std::string otherwise : {"else picked = textureLod(second, v.zw, 0.0);", ""}) {
      const std::string listing =
          compile("vec4 picked; if (" + condition + ") picked = textureLod(first, v.xy, 0.0); " + otherwise +
                  "color = picked * picked;");
      EXPECT_EQ(count(listing, "dmask:0xf"), otherwise.empty() ? 1 : 2) << listing;
      EXPECT_EQ(count(listing, "v_mov_b32") + count(listing, "v_swap_b32"), 0) << listing;
    }
  }
}

TEST(ScalarizePhis, LetsAFetchRunOnPastAJoinWithConstants) {
  const std::string listing = compile(R"(
    mat2x3 m = mat2x3(1);
    if (v.w > 0.5) m = mat2x3(textureLod(first, v.xy, 0.0).zxy, textureLod(first, v.yz, 0.0).yzx);
    color = vec4(m * v.xy, 1);)");
  const size_t fetch = listing.rfind("image_sample");
  const std::string rest_of_arm = listing.substr(fetch, listing.find("exec", fetch) - fetch);
  EXPECT_THAT(rest_of_arm, Not(HasSubstr("s_waitcnt"))) << listing;
}

TEST(Products, OfAMatrixAndAPointNeedNoSeparateSum) {
  const std::string listing = compile("color = vec4(vec2(mat3x2(v, v.wz * v.x) * vec3(v.yw, 1)), 0, 0) * v.x;");
  EXPECT_EQ(count(listing, "v_add_f32"), 0) << listing;
}

TEST(IfToSelect, ReplacesNestedBranches) {
  const std::string body = R"(
    float x = v.x, y = v.y, z = v.z, picked;
    if (x > 0.5) { if (y > 0.5) picked = x * y; else picked = z; } else picked = y + z;
    color = vec4(picked);)";
  const std::string on = compile(body);
  EXPECT_EQ(branches(on), 0) << on;
  EXPECT_EQ(count(on, "v_cndmask_b32"), 2) << on;
  EXPECT_GT(branches(compile(body, "if-to-select")), 0);
}

TEST(LoopLastContinue, LetsTheLoopUnroll) {
  const std::string body = R"(
    float sum = v.x;
    for (int i = 0; i < 4; ++i) {
      if (v[i] < 0.0) continue;
      sum = sqrt(sum + v.y);
    }
    color = vec4(sum);)";
  EXPECT_EQ(count(compile(body), "v_sqrt_f32"), 4);
  EXPECT_EQ(count(compile(body, "loop-last-continue"), "v_sqrt_f32"), 1);
}

TEST(LoopLastContinue, LetsALoopUnrollWhoseCounterRisesInEveryArm) {
  for (const std::string arms : {"if (v[k] < 0.0) { sum *= v[k]; k += 1; continue; } sum += v[k]; k += 1;",
                                 "if (v[k] < 0.0) { ++k; continue; } if (sum > 9.0) { ++k; continue; } sum += v[k++];",
                                 "if (v[k] < 0.0) sum *= v[k++]; else sum += v[k++];"}) {
    const std::string listing =
        compile("float sum = v.x; int k = 0; while (k < 3) { sum = sqrt(sum);" + arms + "} color = vec4(sum);");
    EXPECT_EQ(count(listing, "v_sqrt_f32"), 3) << listing;
  }
}

TEST(FlattenChains, SpillsNoMasks) {
  std::string branches, choices = "color = ";
  for (int n = 0; n < 200; ++n) {
    const std::string test = "bits == " + std::to_string(n),
                      fetch = "texelFetch(first, ivec2(" + std::to_string(n) + "), 0)";
    branches.append("if (").append(test).append(") color = ").append(fetch).append("; else ");
    choices.append(test).append(" ? ").append(fetch).append(" : ");
  }
  for (const std::string& body : {branches + "color = v;", choices + "v;"}) {
    EXPECT_EQ(count(compile(body), "v_writelane"), 0);
    EXPECT_GT(count(compile(body, "flatten-chains"), "v_writelane"), 0);
  }
}

TEST(Algebraic, ReversesBitsInOneInstruction) {
  const std::string body = R"(
    uint x = (bits << 16) | (bits >> 16);
    x = ((x & 0x00ff00ffu) << 8) | ((x & 0xff00ff00u) >> 8);
    x = ((x & 0xf0f0f0f0u) >> 4) | ((0x0f0f0f0fu & x) << 4);
    x = ((x & 0x33333333u) << 2) | ((x & 0xccccccccu) >> 2);
    x = ((x & 0x55555555u) << 1) | ((x & 0xaaaaaaaau) >> 1);
    color = vec4(float(x));)";
  const std::string on = compile(body);
  EXPECT_EQ(count(on, "v_bfrev_b32"), 1) << on;
  EXPECT_THAT(on, Not(HasSubstr("0x55555555")));
  EXPECT_EQ(count(compile(body, "algebraic"), "v_bfrev_b32"), 0);
}

TEST(Intrinsics, TurnsBothPolaritiesOfTheSampleMaskTestIntoTheHelperTest) {
  const auto body = [](const std::string& test) { return "color = vec4(dFdx(" + test + " ? 2.0 : 4.0));"; };
  const std::string helper = compile(body("gl_HelperInvocation"));
  const std::string covered = compile(body("!gl_HelperInvocation"));
  EXPECT_NE(helper, covered);
  const std::pair<std::string, std::string> cases[] = {
      {"gl_SampleMaskIn[0] == 0", helper},
      {"0 == gl_SampleMaskIn[0]", helper},
      {"gl_SampleMaskIn[0] != 0", covered},
      {"0 != gl_SampleMaskIn[0]", covered},
  };
  for (const auto& [test, expected] : cases) {
    EXPECT_EQ(compile(body(test)), expected) << test;
    EXPECT_NE(compile(body(test), "intrinsics"), expected) << test;
  }
}

TEST(Schedule, FillsTheRegistersOfAllWavesWithFetchesAndASearchBuysOneRound) {
  const std::string body = R"(
    vec3 sum = vec3(0);
    for (int y = -1; y <= 1; ++y)
      for (int x = -2; x <= 2; ++x) sum += texture(first, v.xy + vec2(x, y) * 0.01).rgb;
    color = vec4(sum, 1);)";
  const std::string on = compile(body);
  EXPECT_GE(count(on.substr(0, on.find("vmcnt")), "image_sample"), 8) << on;
  EXPECT_THAT(on, Not(HasSubstr("v32")));
  const std::string searched = compile(body, "", true);
  EXPECT_LT(searched.rfind("image_sample"), searched.find("vmcnt")) << searched;
  // Fifteen fetches of three channels take 45 VGPRs, of the 48 that cost the same occupancy.
  EXPECT_THAT(searched, Not(HasSubstr("v48")));
  EXPECT_THAT(compile(body, "schedule"), Not(HasSubstr("v31")));
}

TEST(SharedWork, ServesOnlyCompilesWithTheSameSubgroupSize) {
  const std::string source = R"(#version 450
    #extension GL_KHR_shader_subgroup_basic : require
    layout(binding = 0) buffer Data { uint size; };
    void main() { size = gl_SubgroupSize; })";
  const frontend::Words words = frontend::compile_glsl(source, "test.comp", Stage::Compute).words;
  const StageInput stage{.spirv = words};
  Compiler compiler;
  SharedWork shared;
  for (const std::string text : {"--wave 32", "--wave 64", "--wave 32 --target gfx1100"}) {
    const Options options = parse_options(text);
    EXPECT_TRUE(compiler.compile({&stage, 1}, {}, options, &shared) == compiler.compile({&stage, 1}, {}, options))
        << text;
  }
  EXPECT_EQ(shared.size(), 2);
}

}  // namespace
}  // namespace kiln::api
