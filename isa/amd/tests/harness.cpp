#include "isa/amd/tests/harness.h"

#include <random>

#include "api/pipeline.h"
#include "frontend/frontend.h"
#include "isa/object/elf.h"
#include "sim/run_compute.h"

namespace kiln::amd::test {

const Words& inputs() {
  static const Words words = [] {
    Words made{0, 1, 2, 0x7fffffff, 0x80000000, 0x80000001, 0xfffffffe, 0xffffffff};
    for (std::mt19937 random(1); made.size() < 1024;) made.push_back(random());
    return made;
  }();
  return words;
}

Words shader(const std::string& text) {
  const std::string source = "#version 460\nlayout(local_size_x = " + std::to_string(kLanes) + R"() in;
    #extension GL_EXT_control_flow_attributes : require
    #extension GL_EXT_shader_explicit_arithmetic_types : require
    layout(binding = 0) buffer Data { uint d[]; };
    layout(binding = 1) readonly buffer Inputs { uint inputs[]; };
    layout(push_constant) uniform Push { uint u; };
    uint i = gl_LocalInvocationIndex;
    )";
  return frontend::compile_glsl(source + text, "test.comp", Stage::Compute).words;
}

Words mapping(const std::string& text) { return shader(text + "\nvoid main() { d[i] = f(i, inputs[i], u); }"); }

object::Pipeline compile(const Words& spirv, const std::string& options) {
  static api::Compiler compiler;
  const api::StageInput stage{.spirv = spirv};
  return compiler.compile({&stage, 1}, {}, api::parse_options("--check " + options));
}

Outcome run(const object::Pipeline& pipeline, size_t data_words) {
  Outcome outcome{Words(data_words)};
  Words read = inputs();
  const sim::ComputeJob job{{sim::bind_buffer(0, 0, outcome.data), sim::bind_buffer(0, 1, read)}, {kUniform}};
  outcome.error = sim::run_compute(object::write_elf(pipeline), job).error;
  return outcome;
}

void expect_results(const Words& spirv, const std::string& options, const Words& expected) {
  SCOPED_TRACE(options);
  try {
    const Outcome outcome = run(compile(spirv, options), expected.size());
    ASSERT_EQ(outcome.error, "");
    EXPECT_EQ(outcome.data, expected);
  } catch (const Error& error) {
    ADD_FAILURE() << error.what();
  }
}

void expect_everywhere(const Words& spirv, const Words& expected) {
  for (const std::string wave :
       {"--wave 32 ", "--wave 64 ", "--target gfx900 ", "--target gfx1100 --wave 32 ", "--target gfx1100 --wave 64 ",
        "--target gfx1201 --wave 32 ", "--target gfx1201 --wave 64 "}) {
    for (const char* rest : {"", "--max-vgprs 16 --max-sgprs 32", "--force-spill", "-O0"})
      expect_results(spirv, wave + rest, expected);
  }
}

}  // namespace kiln::amd::test
