// Machine text is complete: after every pass of a real compile it reads back as itself, and once the registers are
// chosen, the remaining passes make the same words from the text as from the program.
#include <algorithm>

#include "api/pipeline.h"
#include "frontend/frontend.h"
#include "isa/amd/machine_passes.h"
#include "isa/amd/tests/harness.h"

namespace kiln::amd::test {
namespace {

constexpr const char* kBusyComputeShader = R"(#version 460
  #extension GL_KHR_shader_subgroup_arithmetic : require
  #extension GL_EXT_shader_explicit_arithmetic_types : require
  layout(local_size_x = 128) in;
  layout(binding = 0) coherent buffer Data { uint n; uint d[]; };
  layout(binding = 1, r32ui) uniform uimage3D counts;
  shared uint words[256];
  void main() {
    uint i = gl_LocalInvocationIndex, x = d[i], local[40];
    words[i] = x; words[i + 64] = n;
    barrier();
    for (uint a = 0; a < n; ++a) {
      for (uint b = 0; b < x; ++b) {
        if (d[b] == a) break;
        if (d[b] > 9) continue;
        local[b % 40] = atomicAdd(d[a], words[b] + (x >> 8 & 255));
      }
      if (x == a) return;
    }
    f16vec2 h = unpackFloat2x16(x) * -unpackFloat2x16(n).yx;
    x += imageAtomicMax(counts, ivec3(i, x, n), packFloat2x16(h)) + uint(double(x) / double(n));
    d[i] = subgroupInclusiveAdd(x) + local[n];
  })";

constexpr const char* kPassingVertexShader = R"(#version 460
  layout(location = 0) out vec4 place;
  void main() { gl_Position = place = vec4(gl_VertexIndex, gl_InstanceIndex, 0, 1); })";

constexpr const char* kBusyFragmentShader = R"(#version 460
  layout(binding = 0) uniform sampler2DArray image;
  layout(location = 0) in vec4 place;
  layout(location = 0) out vec4 color;
  void main() {
    if (place.w < 0) discard;
    color = texture(image, place.xyz);
    while (color.a > 0.5) color = clamp(-abs(color) * textureGrad(image, color.xyz, dFdx(place.xy), place.zw), 0, 1);
  })";

Words finish_from_text(MachineState& state, std::string_view last_pass) {
  const std::span<const MachinePass> passes = machine_passes();
  for (auto pass = std::ranges::find(passes, last_pass, &MachinePass::name) + 1; pass != passes.end(); ++pass) {
    if (pass->applies(state.program)) run_machine_pass(pass->name, state);
  }
  object::Executable executable;
  assemble(state, executable);
  return executable.code;
}

void expect_round_trips(std::span<const api::StageInput> stages, const std::string& flags) {
  SCOPED_TRACE(flags);
  std::vector<Words> from_text;
  api::Options options = api::parse_options("--check --dump-ir all " + flags);
  options.on_dump = [&](std::string_view pass, Stage, const std::string& text) {
    if (!is_machine_text(text)) return;
    MachineState state;
    parse_machine(text, state);
    EXPECT_EQ(print(state), text) << pass;
    if (state.form != Form::Ssa) from_text.push_back(finish_from_text(state, pass));
  };
  const object::Pipeline pipeline = api::Compiler().compile(stages, {}, options);
  EXPECT_GE(from_text.size(), 5 * stages.size());
  for (const Words& code : from_text)
    EXPECT_EQ(std::ranges::count(pipeline.executables, code, &object::Executable::code), 1);
}

TEST(MachineText, RoundTripsAfterEveryPass) {
  const Words compute = frontend::compile_glsl(kBusyComputeShader, "test.comp", Stage::Compute).words;
  const Words vertex = frontend::compile_glsl(kPassingVertexShader, "test.vert", Stage::Vertex).words;
  const Words fragment = frontend::compile_glsl(kBusyFragmentShader, "test.frag", Stage::Fragment).words;
  for (const std::string chip : {"gfx900", "gfx902", "gfx1030", "gfx1100 --wave 32", "gfx1100 --wave 64"}) {
    for (const char* rest : {" -g", " --force-spill"}) {
      expect_round_trips(std::array{api::StageInput{.spirv = compute}}, "--target " + chip + rest);
      expect_round_trips(std::array{api::StageInput{.stage = Stage::Vertex, .spirv = vertex},
                                    api::StageInput{.stage = Stage::Fragment, .spirv = fragment}},
                         "--target " + chip + rest);
    }
  }
}

}  // namespace
}  // namespace kiln::amd::test
