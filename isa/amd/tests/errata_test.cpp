// The workarounds of docs/internals/errata.md, each read off the code for a chip that needs it and for one that does
// not. cts/cases/errata has the values that graphics pipelines must give.
#include <algorithm>
#include <regex>

#include "api/compiled.h"
#include "api/pipeline.h"
#include "frontend/frontend.h"
#include "isa/amd/emit/emit.h"
#include "isa/amd/encoding/encode.h"
#include "isa/amd/tests/harness.h"

namespace kiln::amd::test {
namespace {

using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;

using Sources = std::vector<std::pair<Stage, std::string>>;

object::Pipeline pipeline_of(const Sources& sources, const std::string& options, const PipelineState& state = {}) {
  std::vector<Words> modules;
  std::vector<api::StageInput> stages;
  for (const auto& [stage, text] : sources) {
    modules.push_back(frontend::compile_glsl("#version 460\n" + text, "test", stage).words);
    stages.push_back({.stage = stage, .spirv = modules.back()});
  }
  return api::Compiler().compile(stages, state, api::parse_options("--check --target " + options));
}

std::string code_of(Stage stage, const std::string& text, const std::string& options, const PipelineState& state = {}) {
  return api::assembly_listing(pipeline_of({{stage, text}}, options, state));
}

ptrdiff_t count_of(const std::string& text, const std::string& pattern) {
  const std::regex expression(pattern);
  return std::distance(std::sregex_iterator(text.begin(), text.end(), expression), {});
}

std::vector<enc::Decoded> decoded(const object::Pipeline& pipeline, size_t executable = 0) {
  std::vector<enc::Decoded> instructions;
  for (std::span code = pipeline.executables.at(executable).code; !code.empty();) {
    instructions.push_back(enc::decode(*enc::find_chip(pipeline.target), code));
    code = code.subspan(instructions.back().size);
  }
  return instructions;
}

TEST(Errata, VegaHasTheSubgroupIdInTheOrderedAppendTerm) {
  const Words spirv =
      shader("#extension GL_KHR_shader_subgroup_basic : require\nvoid main() { d[i] = gl_SubgroupID; }");
  for (const auto& [target, field] : {std::pair("gfx900", "0x60006"), std::pair("gfx1030", "0x50014")}) {
    const std::string options = std::string("--wave 64 --target ") + target;
    EXPECT_THAT(api::assembly_listing(compile(spirv, options)), HasSubstr(field));
    expect_results(spirv, options, each_lane([](uint32_t i, uint32_t, uint32_t) { return i / 64; }));
  }
}

TEST(Errata, SharedVgprsLeaveRoomForTheWholeWorkgroup) {
  const std::string text = R"(#extension GL_KHR_shader_subgroup_shuffle : require
    #extension GL_EXT_control_flow_attributes : require
    layout(local_size_x = 1024) in;
    layout(binding = 0) buffer B { vec4 v[]; };
    layout(push_constant) uniform P { uint n; };
    void main() {
      uint i = gl_LocalInvocationID.x;
      vec4 a[36];
      [[unroll]] for (int k = 0; k < 36; ++k) a[k] = v[i + 1024 * k];
      for (uint r = 0; r < n; ++r) {
        float s = subgroupShuffle(a[0].x, (i * r) & 63u);
        [[unroll]] for (int k = 0; k < 36; ++k) a[k] = a[k] * s + a[(k + 1) % 36];
      }
      [[unroll]] for (int k = 0; k < 36; ++k) v[i + 1024 * k] = a[k];
    })";
  const object::Executable executable = pipeline_of({{Stage::Compute, text}}, "gfx1030 --wave 64").executables[0];
  EXPECT_LE(executable.vgprs, 120);
  EXPECT_EQ(executable.statistics.max_waves, 4);
}

TEST(Errata, NoHalfOfAPairReadsAnSgprBesideVcc) {
  const Words spirv = mapping(R"(uint f(uint i, uint x, uint u) {
    vec4 a = vec4(i, x & 63u, x >> 28, i & 3u);
    uint chosen = a.x < a.y ? x : u;
    return chosen + uint(a.w * a.y) + uint(a.x + a.w) + uint(a.z * a.x); })");
  EXPECT_THAT(api::assembly_listing(compile(spirv, "--target gfx1100 --wave 32")),
              Not(ContainsRegex("v_dual_cndmask_b32 v[0-9]+, s")));
  expect_results(spirv, "--target gfx1100 --wave 32", each_lane([](uint32_t i, uint32_t x, uint32_t u) {
                   return (i < (x & 63) ? x : u) + (i & 3) * (x & 63) + i + (i & 3) + (x >> 28) * i;
                 }));
}

TEST(Errata, OnlyAWaveWithGeometryLanesIsDoneWithTheRing) {
  const object::Pipeline pipeline =
      pipeline_of({{Stage::Vertex, "layout(location = 0) in vec4 p; void main() { gl_Position = p; }"},
                   {Stage::Geometry, R"(layout(points) in; layout(points, max_vertices = 1) out;
                     void main() { gl_Position = gl_in[0].gl_Position; EmitVertex(); })"}},
                  "gfx900");
  const std::vector<enc::Decoded> code = decoded(pipeline);
  // The last branch is that of a wave without geometry lanes, and must pass every message.
  int32_t words_to_target = 0;
  int messages = 0;
  for (const enc::Decoded& each : code) {
    words_to_target -= static_cast<int32_t>(each.size);
    if (enc::info(each.instruction.opcode).has(enc::kBranch)) words_to_target = each.instruction.immediate;
    if (each.instruction.opcode != Opcode::s_sendmsg) continue;
    EXPECT_GE(words_to_target, 0);
    ++messages;
  }
  EXPECT_EQ(messages, 2);
  EXPECT_THAT(api::assembly_listing(pipeline), ContainsRegex("s_mov_b32 s[0-9]+, 64")) << "NUM_RECORDS";
}

TEST(Errata, AWaveWithoutPixelsExportsToATargetThatHasAFormat) {
  const auto exit_of = [](const std::string& outputs, const std::string& target) {
    const std::string text =
        "layout(location = 0) out vec4 c; layout(binding = 0) uniform sampler2D t;"
        "void main() { if (gl_FragCoord.x < 8) discard; vec4 v = texelFetch(t, ivec2(gl_FragCoord), 0);" +
        outputs + "}";
    uint8_t last = 0xff;
    for (const enc::Decoded& each : decoded(pipeline_of({{Stage::Fragment, text}}, target)))
      last = each.instruction.opcode == Opcode::exp ? each.instruction.exp.target : last;
    return last;
  };
  EXPECT_EQ(exit_of("gl_FragDepth = v.x;", "gfx1100"), enc::target::kDepth);
  EXPECT_EQ(exit_of("gl_SampleMask[0] = int(v.x);", "gfx1100"), enc::target::kDepth);
  EXPECT_EQ(exit_of("gl_FragDepth = v.x; c = v;", "gfx1100"), enc::target::kMrt0);
  EXPECT_EQ(exit_of("gl_FragDepth = v.x;", "gfx1030"), enc::target::kNull);
}

TEST(Errata, TheSourcesOfABlendAreExportedBackToBack) {
  const std::string text = R"(layout(location = 0, index = 0) out vec4 a; layout(location = 0, index = 1) out vec4 b;
    void main() { a = gl_FragCoord.xyxy; b = gl_FragCoord.yxyx; })";
  for (const std::string options : {"--wave 32", "--wave 64", "--force-spill"}) {
    const auto code =
        decoded(pipeline_of({{Stage::Fragment, text}}, "gfx1100 " + options, {.dual_source_blend = true}));
    const auto is_pair = [](const enc::Decoded& one, const enc::Decoded& next) {
      return one.instruction.exp.target == enc::target::kDualSource0 && !one.instruction.exp.done &&
             next.instruction.exp.target == enc::target::kDualSource1 && next.instruction.exp.done;
    };
    EXPECT_NE(std::ranges::adjacent_find(code, is_pair), code.end()) << options;
  }
}

/// How many memory instructions belong to a run that overwrites a register which it reads.
int count_unrepeatable(const object::Pipeline& pipeline) {
  std::vector<uint32_t> read, written;
  const auto add = [](std::vector<uint32_t>& registers, enc::Operand first, uint32_t count) {
    for (uint32_t n = 0; n < count; ++n) registers.push_back(first.code + n);
  };
  int count = 0;
  enc::Unit last = enc::Unit::Control;
  for (const enc::Decoded& each : decoded(pipeline)) {
    const enc::Instruction& instruction = each.instruction;
    const enc::Unit unit = enc::info(instruction.opcode).unit;
    if (std::exchange(last, unit) != unit) read = written = {};
    if (unit != enc::Unit::Smem && unit != enc::Unit::Vmem) continue;
    for (uint32_t n = 0; n < enc::kMaxSources; ++n)
      add(read, instruction.src[n], enc::source_dwords(instruction, n, 64));
    add(written, instruction.dst[0], enc::destination_dwords(instruction, 0, 64));
    count += std::ranges::find_first_of(read, written) != read.end() ? 1 : 0;
  }
  return count;
}

TEST(Errata, NoClauseThatMayBeReplayedOverwritesItsSources) {
  const Words spirv = mapping(R"(uint f(uint i, uint x, uint u) {
    uint sum = inputs[inputs[u & 255u] & 255u];
    for (uint n = 0; n < 8; ++n) sum += inputs[(x >> 3 * n) & 1023u];
    return sum; })");
  const Words expected = each_lane([](uint32_t, uint32_t x, uint32_t u) {
    uint32_t sum = inputs()[inputs()[u & 255] & 255];
    for (uint32_t n = 0; n < 8; ++n) sum += inputs()[(x >> 3 * n) & 1023];
    return sum;
  });
  EXPECT_GT(count_unrepeatable(compile(spirv, "--target gfx900")), 0);
  for (const std::string target : {"--target gfx902", "--target gfx909", "--target gfx90c"}) {
    for (const char* rest : {"", " --max-vgprs 8 --max-sgprs 24", " --force-spill"}) {
      EXPECT_EQ(count_unrepeatable(compile(spirv, target + rest)), 0) << target << rest;
      expect_results(spirv, target + rest, expected);
    }
  }
  EXPECT_EQ(enc::reserved_sgprs(*enc::find_chip("gfx902"), false), 4);
}

TEST(Errata, NothingThatMayBeReplayedIsPendingAtABarrier) {
  const Words spirv = shader("void main() { d[i] = i; barrier(); d[i] += u; }");
  EXPECT_THAT(api::assembly_listing(compile(spirv, "--target gfx902")),
              ContainsRegex("vmcnt\\(0\\)[^\n]*\n\\s*s_barrier"));
}

TEST(Errata, AnAcquireOnVegaDropsEveryLine) {
  const std::string code = api::assembly_listing(
      compile(shader("void main() { d[i] = i; memoryBarrier(); d[i] += d[i ^ 1u]; }"), "--target gfx900"));
  EXPECT_THAT(code, HasSubstr("buffer_wbinvl1"));
  EXPECT_THAT(code, Not(HasSubstr("buffer_wbinvl1_vol")));
}

TEST(Errata, ScalarLoadsOfVega10EndWhereTheShaderStopsReading) {
  const std::string text = R"(layout(binding = 0) uniform U { vec3 v; }; layout(binding = 1) buffer B { float r; };
    void main() { r = v.x * v.y + v.z; })";
  EXPECT_THAT(code_of(Stage::Compute, text, "gfx909"), HasSubstr("s_buffer_load_dwordx4"));
  for (const char* target : {"gfx900", "gfx902"}) {
    EXPECT_EQ(count_of(code_of(Stage::Compute, text, target), "s_buffer_load_dword(x2)? "), 2);
    EXPECT_EQ(count_of(code_of(Stage::Compute, text, target, {.robust_buffer_access = true}), "s_buffer_load_dword "),
              3);
  }
}

TEST(Errata, ScalarLoadsOfVega10ReadAheadOnlyToWhatIsSureToBeRead) {
  const auto loads = [](const std::string& body, const char* target) {
    const std::string text =
        "layout(binding = 0) restrict readonly buffer A { uint a[]; }; layout(binding = 1) buffer B { uint r; };"
        "layout(push_constant) uniform P { uint n; }; void main() {" +
        body + "}";
    return count_of(code_of(Stage::Compute, text, target), "s_buffer_load");
  };
  const std::string guarded = "for (uint k = 0; a[k] != n; k += 2) { if (k + 1 == n) break; r = a[k + 1]; }";
  EXPECT_EQ(loads(guarded, "gfx900"), 2);
  const std::string early = "uint x = a[0]; if (x == n) return; r = a[1] + x;";
  EXPECT_EQ(loads(early, "gfx900"), 2);
  EXPECT_EQ(loads("r = a[0] + a[1] + a[2] + a[40];", "gfx900"), 2);
}

TEST(Errata, ALongImageInstructionDoesNotFollowAWriteOfExec) {
  const auto nops_for = [](std::initializer_list<Location> addresses) {
    Program program{.chip = &enc::kGfx1030};
    std::vector<Operand> sources{Operand::fixed(0, 8), Operand::fixed(8, 4), {}};
    for (Location vgpr : addresses) sources.push_back(Operand::fixed(enc::code::kFirstVgpr + vgpr, 1, Bank::Vector));
    const Instr sample = program.make(Opcode::image_sample_d, Pseudo::None, {}, sources);
    const Instr restore =
        program.make(Opcode::s_mov_b64, Pseudo::None, std::array{program.exec()}, std::array{Operand::fixed(12, 2)});
    FlatCode flat;
    flat.code.assign(std::array{restore, Instr{.pseudo = Pseudo::Label}, sample, sample});
    separate_long_images(program, flat);
    return std::ranges::count_if(flat.code, [](const Instr& instr) { return instr.is(Opcode::s_nop); });
  };
  EXPECT_EQ(nops_for({0, 1, 2, 3, 4, 9}), 1);
  EXPECT_EQ(nops_for({0, 1, 2, 3, 9}), 0);
  EXPECT_EQ(nops_for({0, 1, 2, 3, 4, 5}), 0);
}

/// A fragment shader that outputs an expression of `p` and of `t`, which is so declared at binding 0.
std::string reading(const std::string& declaration, const std::string& expression) {
  return "#extension GL_EXT_samplerless_texture_functions : require\nlayout(binding = 0) " + declaration +
         " t; layout(location = 0) out vec4 c; void main() { ivec2 p = ivec2(gl_FragCoord); c = " + expression + "; }";
}

TEST(Robustness, WordsOnEitherSideOfAWrapStayApart) {
  const auto code = [](const std::string& type, const std::string& value, const PipelineState& state) {
    const std::string text = "layout(local_size_x = 64) in; layout(binding = 0) restrict readonly buffer A { " + type +
                             " a[]; }; layout(binding = 1) buffer B { uvec2 r[]; };"
                             "void main() { uint i = gl_GlobalInvocationID.x, k = r[i].x; r[i] = " +
                             value + "; }";
    return code_of(Stage::Compute, text, "gfx1030", state);
  };
  const PipelineState exact{.robust_buffer_access2 = true};
  EXPECT_THAT(code("uint", "uvec2(a[k], a[k + 1])", {.robust_buffer_access = true}), HasSubstr("buffer_load_dwordx2"));
  EXPECT_THAT(code("uint", "uvec2(a[k], a[k + 1])", exact), Not(HasSubstr("buffer_load_dwordx2")));
  EXPECT_THAT(code("uvec2", "a[k]", exact), HasSubstr("buffer_load_dwordx2"));
}

TEST(FloatModes, HalvesAndDoublesShareOne) {
  const auto with_modes = [](const std::string& first, const std::string& second) {
    const auto mode = [](const std::string& operands) {
      return "spirv_execution_mode(extensions = [\"SPV_KHR_float_controls\"], " + operands + ");";
    };
    const std::string text =
        "#extension GL_EXT_spirv_intrinsics : require\n" + mode(first) + mode(second) + "void main() {}";
    return pipeline_of({{Stage::Compute, text}}, "gfx1030");
  };
  const std::string preserve = "capabilities = [4464], 4459, ";
  const std::string flush = "capabilities = [4465], 4460, ";
  const std::string nearest = "capabilities = [4467], 4462, ";
  const std::string toward_zero = "capabilities = [4468], 4463, ";
  EXPECT_THROW(with_modes(preserve + "16", flush + "64"), Error);
  EXPECT_THROW(with_modes(nearest + "64", toward_zero + "16"), Error);
  EXPECT_NO_THROW(with_modes(preserve + "32", flush + "64"));
}

TEST(DescriptorFeatures, MultisampledFetchesReadFmaskWhereThereCanBeOne) {
  const auto loads = [](const std::string& text, const char* target, const PipelineState& state = {}) {
    return count_of(code_of(Stage::Fragment, text, target, state), "image_load");
  };
  const std::string combined = reading("uniform sampler2DMS", "texelFetch(t, p, 1)");
  const std::string separate = reading("uniform texture2DMSArray", "texelFetch(t, p.xyx, 1) + texelFetch(t, p.xyx, 2)");
  EXPECT_EQ(loads(combined, "gfx900"), 2);
  EXPECT_EQ(loads(separate, "gfx1030"), 3);
  EXPECT_EQ(loads(reading("layout(input_attachment_index = 0) uniform subpassInputMS", "subpassLoad(t, 1)"), "gfx1030"),
            2);
  EXPECT_EQ(loads(reading("layout(rgba8) uniform image2DMS", "imageLoad(t, p, 1)"), "gfx1030"), 1);
  EXPECT_EQ(loads(combined, "gfx1100"), 1);
  EXPECT_EQ(loads(combined, "gfx1030", {.fmask_descriptors = false}), 1);

  const auto placed = [](DescriptorType type, DescriptorPlacement placement) {
    return PipelineState{.layout = PipelineLayout{{{.type = type, .placement = placement}}}};
  };
  EXPECT_EQ(loads(separate, "gfx1030", placed(DescriptorType::SampledImage, {0, 32})), 2);
  EXPECT_EQ(loads(combined, "gfx1030", placed(DescriptorType::CombinedImageSampler, {0, 64, 32})), 1);
  EXPECT_EQ(loads(combined, "gfx1030", placed(DescriptorType::CombinedImageSampler, {0, 80, 64})), 2);
}

TEST(DescriptorFeatures, APitchIsNotTakenForANumberOfLayers) {
  const auto is_plain_image = ContainsRegex("s_cmp_(eq|lg)_u32 s[0-9]+, 9");
  const std::string layers = reading("uniform sampler2DArray", "vec4(textureSize(t, 0).z)");
  EXPECT_THAT(code_of(Stage::Fragment, layers, "gfx1030"), is_plain_image);
  EXPECT_THAT(code_of(Stage::Fragment, layers, "gfx900"), Not(is_plain_image));
}

TEST(DescriptorFeatures, GathersDoNotTruncateCoordinates) {
  const auto clears = ContainsRegex("s_and_b32.*0xf7ffffff");
  const std::string gather = reading("uniform sampler2D", "textureGather(t, p)");
  EXPECT_THAT(code_of(Stage::Fragment, gather, "gfx1030"), clears);
  EXPECT_THAT(code_of(Stage::Fragment, gather, "gfx1030", {.truncating_samplers = false}), Not(clears));
  EXPECT_THAT(code_of(Stage::Fragment, reading("uniform sampler2D", "texture(t, p)"), "gfx1030"), Not(clears));
}

TEST(DescriptorFeatures, ImageLoadsTurnWriteCompressionOffOnThreeChips) {
  const auto clears = ContainsRegex("s_and_b32.*0xffefffff");
  const std::string load = reading("layout(rgba8) uniform image2D", "imageLoad(t, p)");
  for (const char* target : {"gfx1032", "gfx1033", "gfx1035"})
    EXPECT_THAT(code_of(Stage::Fragment, load, target), clears);
  EXPECT_THAT(code_of(Stage::Fragment, load, "gfx1030"), Not(clears));
  EXPECT_THAT(code_of(Stage::Fragment, load, "gfx1033", {.compressed_storage_images = false}), Not(clears));
}

}  // namespace
}  // namespace kiln::amd::test
