// Random shaders give the same results on the simulator as on the interpreter, which runs their IR as it was read.
// KILN_RANDOM_SHADERS=FIRST-LAST runs other seeds.
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <random>

#include "ir/interpreter.h"
#include "isa/tests/harness.h"
#include "isa/tests/random_shader.h"
#include "spirv_in/translator.h"

namespace kiln::isa::test {
namespace {

ir::Bytes to_bytes(const Words& words) {
  const auto bytes = std::span(reinterpret_cast<const uint8_t*>(words.data()), words.size() * 4);
  return {bytes.begin(), bytes.end()};
}

Words interpret(const Words& spirv) {
  ir::Builder builder;
  ir::Shader shader;
  spirv_in::Translator().translate({.words = spirv, .features = spirv_in::feature::kAll}, builder, shader);
  Words data((kLanes + 1) * kWordsPerLane);
  ir::Environment environment{.push_constants = to_bytes({kUniform}), .step_budget = 50'000'000};
  environment.launch(shader, kLanes);
  environment.buffers = {{{0, 0}, to_bytes(data)}, {{0, 1}, to_bytes(inputs())}};
  ir::interpret(shader, environment);
  std::memcpy(data.data(), environment.buffers[{0, 0}].data(), data.size() * 4);
  return data;
}

std::string random_options(std::mt19937& random) {
  std::string options = random() % 2 == 0 ? "--wave 32" : "--wave 64";
  if (random() % 2 == 0) options += " --max-vgprs " + std::to_string(16 + random() % 16);
  if (random() % 2 == 0) options += " --max-sgprs " + std::to_string(32 + random() % 16);
  if (random() % 5 == 0) options += " --force-spill";
  if (random() % 4 == 0) options += " -O0";
  return options;
}

TEST(RandomShaders, AgreeWithTheInterpreter) {
  uint32_t first = 0;
  uint32_t last = 39;
  if (const char* range = std::getenv("KILN_RANDOM_SHADERS")) {
    ASSERT_EQ(std::sscanf(range, "%u-%u", &first, &last), 2);
  }
  for (uint32_t seed = first; seed <= last; ++seed) {
    const std::string text = random_shader(seed);
    SCOPED_TRACE("seed " + std::to_string(seed) + (first == last ? text : ""));
    const Words spirv = shader(text);
    const Words expected = interpret(spirv);
    std::mt19937 random(seed);
    for (int round = 0; round < 3; ++round) expect_results(spirv, random_options(random), expected);
  }
}

}  // namespace
}  // namespace kiln::isa::test
