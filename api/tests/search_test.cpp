// `--search`: its choices, on made-up ratings, and its promises, on real shaders.
#include "api/search.h"

#include <gmock/gmock.h>

#include <cmath>
#include <map>

#include "api/pipeline.h"
#include "frontend/frontend.h"

namespace kiln::api {
namespace {

/// What a made-up target makes of one budget for unrolling.
struct Outcome {
  uint32_t size = 0;
  isa::Rating rating;
  std::optional<ErrorKind> error;
};

template <uint32_t kPercent>
constexpr isa::Variation kUnrollBy = {ir::Op::Loop, [](opt::Costs& costs) { costs.unrolling_percent = kPercent; }};

class MadeUpSearch : public testing::Test {
 protected:
  /// Tries 400 and then 25 after the default of 100, and gives the winner.
  uint32_t winner(const std::map<uint32_t, Outcome>& outcomes) {
    rated.clear();
    const auto link = [&](const opt::Options& options) {
      Candidate candidate{options, {ir::Shader{}}};
      ir::Function& body = candidate.shaders[0].body;
      while (body.size() < outcomes.at(options.costs.unrolling_percent).size) body.append(ir::Op::Nop, ir::kVoid, {});
      return candidate;
    };
    const auto rate = [&](const Candidate& candidate) {
      const Outcome& outcome = outcomes.at(rated.emplace_back(candidate.options.costs.unrolling_percent));
      if (outcome.error) throw Error(*outcome.error, "refused");
      return outcome.rating;
    };
    const SearchResult result =
        search_costs(link({}), std::array{kUnrollBy<400>, kUnrollBy<25>}, {link, rate}, written_size);
    retries = result.retries;
    return result.best.options.costs.unrolling_percent;
  }

  std::vector<uint32_t> rated;
  uint32_t retries = 0;
  std::optional<int64_t> written_size;
};

TEST_F(MadeUpSearch, KeepsTheBest) {
  EXPECT_EQ(winner({{100, {1000, {50}}}, {400, {1200, {40}}}, {25, {900, {45}}}}), 400U);
  EXPECT_EQ(winner({{100, {1000, {50}}}, {400, {1200, {40}}}, {25, {900, {30}}}}), 25U);
  EXPECT_EQ(winner({{100, {1000, {50}}}, {400, {1200, {60}}}, {25, {900, {49.9}}}}), 100U);
}

TEST_F(MadeUpSearch, AsksMoreOfLargerCode) {
  EXPECT_EQ(winner({{100, {1000, {50}}}, {400, {2000, {43}}}, {25, {1000, {50}}}}), 100U);
  EXPECT_EQ(winner({{100, {1000, {50}}}, {400, {2000, {41}}}, {25, {1000, {50}}}}), 400U);
}

TEST_F(MadeUpSearch, DistrustsARatingWithOtherGuesses) {
  EXPECT_EQ(winner({{100, {1000, {50, 2}}}, {400, {1200, {10, 1}}}, {25, {900, {45, 2}}}}), 25U);
}

TEST_F(MadeUpSearch, MakesNoCodeTwice) {
  EXPECT_EQ(winner({{100, {1000, {50}}}, {400, {1000, {1}}}, {25, {1000, {1}}}}), 100U);
  EXPECT_THAT(rated, testing::IsEmpty());
}

TEST_F(MadeUpSearch, StaysWithinItsWork) {
  winner({{100, {1000, {50}}}, {400, {1000, {50}}}, {25, {1000, {50}}}});
  const uint32_t most_retries = retries;
  EXPECT_EQ(winner({{100, {1000, {50}}}, {400, {9000, {1}}}, {25, {900, {60}}}}), 100U);
  EXPECT_THAT(rated, testing::ElementsAre(100, 25));
  EXPECT_LT(retries, most_retries);
}

TEST_F(MadeUpSearch, EarnsLittleWorkByUnrolling) {
  const std::map<uint32_t, Outcome> outcomes{{100, {9000, {50}}}, {400, {9500, {40}}}, {25, {900, {45}}}};
  EXPECT_EQ(winner(outcomes), 400U);
  written_size = 200;
  EXPECT_EQ(winner(outcomes), 100U);
  EXPECT_THAT(rated, testing::IsEmpty());
}

TEST_F(MadeUpSearch, DropsARefusedVariationButHidesNoFault) {
  EXPECT_EQ(winner({{100, {1000, {50}}}, {400, {1200, {1}, ErrorKind::Unsupported}}, {25, {900, {45}}}}), 25U);
  EXPECT_THROW(winner({{100, {1000, {50}}}, {400, {1200, {1}, ErrorKind::Internal}}}), Error);
  EXPECT_THROW(winner({{100, {1000, {50}, ErrorKind::BadInput}}, {400, {1200, {1}}}}), Error);
}

/// It has more trips than the default unrolls, and unrolling makes its weights constant.
constexpr std::string_view kFilter = R"(#version 450
  layout(binding = 0) uniform sampler2D image;
  layout(location = 0) in vec4 v;
  layout(location = 0) out vec4 color;
  void main() {
    vec4 sum = v;
    for (int k = 0; k < 41; ++k) sum.x += exp2(-0.01 * k * k) * sin(0.3 * k) * textureLod(image, v.xy + k, 0).x;
    color = sum;
  })";

object::Pipeline compile_filter(const Options& options, Compiler& compiler) {
  const frontend::Words words = frontend::compile_glsl(std::string(kFilter), "test.frag", Stage::Fragment).words;
  const StageInput stage{.stage = Stage::Fragment, .spirv = words};
  return compiler.compile({&stage, 1}, {}, options);
}

object::Pipeline compile_filter(const Options& options) {
  Compiler compiler;
  return compile_filter(options, compiler);
}

TEST(Search, FindsFasterCodeOnEachFamily) {
  for (const char* target : {"gfx900", "gfx1030", "gfx1100"}) {
    const object::Statistics plain = compile_filter({.target = target}).executables[0].statistics;
    const object::Statistics found =
        compile_filter({.target = target, .search = true, .check = true}).executables[0].statistics;
    EXPECT_LT(found.cycles / std::sqrt(found.max_waves), plain.cycles / std::sqrt(plain.max_waves)) << target;
  }
}

TEST(Search, LeavesNothingInTheCompiler) {
  Compiler compiler;
  const object::Pipeline found = compile_filter({.search = true}, compiler);
  EXPECT_EQ(compile_filter({}, compiler), compile_filter({}));
  EXPECT_EQ(compile_filter({.search = true}, compiler), found);
}

TEST(Search, GivesTheSameCodeWithDebugInformation) {
  const object::Executable traced = compile_filter({.search = true, .debug_info = true}).executables[0];
  EXPECT_EQ(traced.code, compile_filter({.search = true}).executables[0].code);
  EXPECT_THAT(traced.trace.steps, testing::Not(testing::IsEmpty()));
}

TEST(Search, DumpsOnlyTheCodeThatItKeeps) {
  std::vector<std::string> dumped;
  const auto note = [&](std::string_view pass, Stage, const std::string&) { dumped.emplace_back(pass); };
  EXPECT_EQ(compile_filter({.search = true, .dumped_passes = {"unroll", "select", "emit"}, .on_dump = note}),
            compile_filter({.search = true}));
  EXPECT_THAT(dumped, testing::ElementsAre("unroll", "select", "emit"));
}

TEST(Search, DoesNothingWithoutOptimisation) {
  EXPECT_EQ(compile_filter({.optimize = false, .search = true}), compile_filter({.optimize = false}));
}

}  // namespace
}  // namespace kiln::api
