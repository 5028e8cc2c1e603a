// Inputs, outputs, built-ins, images and reflection.
#include "frontend/frontend.h"
#include "spirv_in/tests/harness.h"

namespace kiln::spirv_in::test {
namespace {

using ir::ImageArg;
using ir::Op;
using testing::ElementsAre;
using testing::FieldsAre;
using testing::UnorderedElementsAre;

ir::Shader stage_of(Stage stage, const std::string& text) { return translate(glsl(text, stage), {.stage = stage}); }

/// The outputs of a lane whose input in slot s and component c is the integer 10 * s + c.
std::map<ir::Varying, uint64_t> outputs_of(const ir::Shader& shader) {
  ir::Environment environment;
  for (uint32_t slot = 0; slot < ir::slot::kCount; ++slot) {
    for (uint32_t n = 0; n < 4; ++n) environment.lanes[0].inputs[slot][n] = 10 * slot + n;
  }
  ir::interpret(shader, environment);
  return environment.lanes[0].outputs;
}

TEST(Interface, LocationsComponentsAndDynamicIndices) {
  const ir::Shader shader = stage_of(Stage::Vertex, R"(
    layout(location = 0) in uvec2 index; layout(location = 1, component = 2) in uvec2 list[3];
    layout(location = 4) in mat2 m; layout(location = 6) in u64vec3 wide;
    layout(location = 1) out Block { uvec3 a; layout(location = 5, component = 1) float b; uint64_t c; } block;
    layout(location = 8) out uint chosen[2];
    invariant gl_Position;
    void main() {
      block.a.z = list[index.y][index.y]; block.b = m[1].x; block.c = wide.z;
      chosen[0] = 3; chosen[1] = 4; chosen[index.y] += 1;
      gl_Position.w = 1; gl_ClipDistance[4] = 2;
    })");
  const std::map<ir::Varying, uint64_t> expected{{{1, 2}, 23},
                                                 {{5, 1}, 50},
                                                 {{6, 0}, 70},
                                                 {{6, 1}, 71},
                                                 {{8, 0}, 3},
                                                 {{9, 0}, 5},
                                                 {{ir::slot::kPosition, 3}, bits(1)},
                                                 {{ir::slot::kClipDistance + 1, 0}, bits(2)}};
  EXPECT_EQ(outputs_of(shader), expected);
  EXPECT_THAT(shader.inputs[3], FieldsAre(0xc, ir::NumberKind::Unsigned));
  EXPECT_THAT(shader.outputs[1], FieldsAre(0x7, ir::NumberKind::Unsigned));
  EXPECT_EQ(shader.outputs[ir::slot::kPointSize].components, 0);
  EXPECT_EQ(shader.clip_distances, 5);
  for (ir::Value store : find(shader, Op::StoreOutput)) {
    EXPECT_EQ(shader.body[store].is(ir::flag::kExact), shader.body[store].get(ir::field::kSlot) == ir::slot::kPosition);
  }
}

TEST(Interface, NothingIsSimplifiedBeforeInvarianceIsKnown) {
  const ir::Simplifier first_operand = [](ir::Builder&, const ir::Proposal& proposal) { return proposal.args[0]; };
  for (const std::string qualifier : {"", "invariant"}) {
    const Words module = glsl("layout(location = 0) in float x; layout(location = 0) " + qualifier +
                                  " out float y; void main() { y = x * 3.0; }",
                              Stage::Vertex);
    const ir::Shader shader = translate(module, {.stage = Stage::Vertex, .simplifier = first_operand});
    EXPECT_EQ(find(shader, Op::FMul).empty(), qualifier.empty());
    EXPECT_EQ(shader.body.simplified, qualifier.empty());
  }
}

TEST(Interface, Interpolation) {
  const ir::Shader shader = stage_of(Stage::Fragment, R"(
    layout(early_fragment_tests) in;
    layout(location = 0) noperspective centroid in float a; layout(location = 1) sample in float b;
    layout(location = 2) flat in float c; layout(location = 0, index = 1) out vec4 color;
    void main() { color = vec4(a, b + c, interpolateAtOffset(a, vec2(0.25)), interpolateAtSample(b, 2)); })");
  using namespace ir::field;
  std::vector<uint64_t> weights;
  for (ir::Value value : find(shader, Op::Barycentric)) weights.push_back(shader.body[value].imm);
  EXPECT_THAT(weights, ElementsAre(kSampling(ir::Sampling::Centroid) | kLinear(1), kSampling(ir::Sampling::Sample)));
  EXPECT_EQ(shader.body[find(shader, Op::LoadInput).at(0)].get(kSlot), 2);
  EXPECT_EQ(shader.body[find(shader, Op::BarycentricAtOffset).at(0)].imm, kLinear(1));
  EXPECT_TRUE(shader.body.is_constant(shader.body.arg(find(shader, Op::BarycentricAtSample).at(0), 0), 2));
  EXPECT_TRUE(shader.runs_per_sample);
  EXPECT_TRUE(shader.early_fragment_tests);
  EXPECT_EQ(shader.outputs[1].components, 0xf);
}

TEST(Interface, InvocationIds) {
  const ir::Shader shader = translate(glsl(R"(
    layout(local_size_x = 2, local_size_z = 3) in; layout(binding = 0) buffer Data { uint d[]; };
    void main() { uvec3 id = gl_GlobalInvocationID; d[gl_LocalInvocationIndex] = 10000 * id.z + 100 * id.y + id.x; })"));
  ir::Environment environment;
  environment.launch(shader, 6);
  for (ir::Lane& lane : environment.lanes) lane.builtin(ir::Builtin::WorkgroupId) = {5, 7, 2};
  environment.buffers[{0, 0}].resize(24);
  ir::interpret(shader, environment);
  EXPECT_EQ(to_words(environment.buffers[{0, 0}]), Words({60710, 60711, 70710, 70711, 80710, 80711}));
}

TEST(Interface, ReflectsWhatTheEntryPointNames) {
  const ir::Shader shader = stage_of(Stage::Fragment, R"(
    layout(set = 1, binding = 2) uniform sampler2D maps[2][3]; layout(binding = 1) uniform texture2D all[];
    layout(binding = 2) uniform sampler plain; layout(binding = 3) uniform samplerBuffer texels;
    layout(binding = 4) uniform sampler2D unused; layout(binding = 5) uniform Scene { int n; };
    layout(binding = 6, input_attachment_index = 0) uniform subpassInput below;
    layout(push_constant) uniform Push { layout(offset = 16) mat3 m; };
    layout(location = 0) out vec4 color;
    vec4 look(sampler2D map) { return texture(map, m[0].xy); }
    void main() {
      color = look(maps[1][2]) + texture(sampler2D(all[nonuniformEXT(n)], plain), vec2(0)) + subpassLoad(below);
      if (false) color = texelFetch(texels, 0);
    })");
  using enum DescriptorType;
  EXPECT_THAT(
      shader.resources,
      UnorderedElementsAre(FieldsAre(1, 2, CombinedImageSampler, 6, "maps"), FieldsAre(0, 1, SampledImage, 0, "all"),
                           FieldsAre(0, 2, Sampler, 1, "plain"), FieldsAre(0, 3, UniformTexelBuffer, 1, "texels"),
                           FieldsAre(0, 5, UniformBuffer, 1, "Scene"), FieldsAre(0, 6, InputAttachment, 1, "below")));
  EXPECT_EQ(shader.push_constant_bytes, 16 + 44);
  const ir::Function& body = shader.body;
  const std::vector<ir::Value> samples = find(shader, Op::ImageSample);
  EXPECT_TRUE(body.is_constant(body.arg(body.arg(samples.at(0), ImageArg::Sampler), 0), 5));
  EXPECT_TRUE(body[body.arg(samples.at(1), ImageArg::Image)].is(ir::flag::kNonUniform));
  EXPECT_EQ(body[body.arg(samples.at(1), ImageArg::Sampler)].get(ir::field::kBinding), 2);
}

/// The constant components of an image operation's operand.
Words operand_of(const ir::Shader& shader, Op op, ImageArg which, size_t occurrence = 0) {
  const ir::Value value = shader.body.arg(find(shader, op).at(occurrence), which);
  if (value == ir::kNone) return {};
  if (shader.body.is_constant(value)) return {static_cast<uint32_t>(shader.body[value].imm)};
  Words components;
  for (ir::Value part : shader.body.args(value)) components.push_back(shader.body[part].imm);
  return components;
}

TEST(Interface, ImageOperands) {
  const ir::Shader shader = stage_of(Stage::Fragment, R"(
    layout(binding = 0) uniform sampler2DShadow shadow; layout(binding = 1) uniform sampler2DArray layers;
    layout(binding = 2, r32ui) uniform uimage2DMS counts; layout(binding = 3, r32f) uniform imageCubeArray cubes;
    layout(location = 0) out vec4 color;
    void main() {
      color = vec4(textureProjOffset(shadow, vec4(2, 4, 1, 4), ivec2(1, -1), 3.0));
      color += textureGrad(layers, vec3(1, 2, 3), vec2(4, 5), vec2(6, 7));
      color += textureGatherOffsets(layers, vec3(0), ivec2[](ivec2(1, 2), ivec2(3, 4), ivec2(5, 6), ivec2(7, 0)), 2);
      color += texelFetch(layers, ivec3(1, 2, 3), 4) + imageAtomicCompSwap(counts, ivec2(1, 2), 3, 4, 5);
      imageStore(cubes, ivec3(1, 2, 3), vec4(imageSize(cubes), 1));
    })");
  EXPECT_THAT(operand_of(shader, Op::ImageSample, ImageArg::Coord), ElementsAre(bits(0.5F), bits(1)));
  EXPECT_THAT(operand_of(shader, Op::ImageSample, ImageArg::Compare), ElementsAre(bits(0.25F)));
  EXPECT_THAT(operand_of(shader, Op::ImageSample, ImageArg::Bias), ElementsAre(bits(3)));
  EXPECT_THAT(operand_of(shader, Op::ImageSample, ImageArg::Offset), ElementsAre(1, ~0U));
  EXPECT_THAT(operand_of(shader, Op::ImageSample, ImageArg::Ddy, 1), ElementsAre(bits(6), bits(7)));
  EXPECT_THAT(operand_of(shader, Op::ImageGather, ImageArg::Offset, 2), ElementsAre(5, 6));
  EXPECT_EQ(shader.body[find(shader, Op::ImageGather).at(3)].get(ir::field::kGathered), 2);
  EXPECT_THAT(operand_of(shader, Op::ImageLoad, ImageArg::Lod), ElementsAre(4));
  EXPECT_TRUE(shader.body[find(shader, Op::ImageLoad).at(0)].is(ir::flag::kReadOnly));
  EXPECT_THAT(operand_of(shader, Op::ImageAtomic, ImageArg::Sample), ElementsAre(3));
  EXPECT_THAT(operand_of(shader, Op::ImageAtomic, ImageArg::Comparand), ElementsAre(4));
  EXPECT_THAT(operand_of(shader, Op::ImageAtomic, ImageArg::Data), ElementsAre(5));
  EXPECT_THAT(operand_of(shader, Op::ImageStore, ImageArg::Coord), ElementsAre(1, 2, 3));
}

TEST(Interface, ChoosesAmongEntryPoints) {
  const Words module = frontend::assemble(R"(
    OpCapability Shader  OpMemoryModel Logical GLSL450
    OpEntryPoint GLCompute %a "small"  OpEntryPoint GLCompute %b "large"  OpEntryPoint Vertex %c "corner"
    OpExecutionMode %a LocalSize 2 1 1  OpExecutionModeId %b LocalSizeId %n %n %n
    %void = OpTypeVoid  %type = OpTypeFunction %void  %uint = OpTypeInt 32 0  %n = OpConstant %uint 4
    %a = OpFunction %void None %type  %1 = OpLabel  OpReturn  OpFunctionEnd
    %b = OpFunction %void None %type  %2 = OpLabel  OpReturn  OpFunctionEnd
    %c = OpFunction %void None %type  %3 = OpLabel  OpReturn  OpFunctionEnd)",
                                          "test", {6});
  EXPECT_THAT(list_entry_points(module),
              ElementsAre(FieldsAre(Stage::Compute, "small"), FieldsAre(Stage::Compute, "large"),
                          FieldsAre(Stage::Vertex, "corner")));
  EXPECT_THAT(translate(module, {.entry_point = "small"}).workgroup_size, ElementsAre(2, 1, 1));
  EXPECT_THAT(translate(module, {.entry_point = "large"}).workgroup_size, ElementsAre(4, 4, 4));
  EXPECT_EQ(translate(module, {.stage = Stage::Vertex}).entry_point, "corner");
  EXPECT_EQ(refusal(module), "the module has several comp entry points: name one");
  EXPECT_EQ(refusal(module, {.entry_point = "corner"}), "the module has no comp entry point called corner");
}

}  // namespace
}  // namespace kiln::spirv_in::test
