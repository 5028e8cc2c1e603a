#include <random>

#include "ir/diagnostic.h"
#include "spirv_in/tests/harness.h"

namespace kiln::spirv_in::test {
namespace {

using testing::HasSubstr;

TEST(Refusal, NamesTheCause) {
  const std::pair<Assembly, const char*> modules[] = {
      {{.capabilities = "OpCapability GeometryStreams"},
       "word 7 (OpCapability): the capability GeometryStreams is not supported"},
      {{.capabilities = "OpCapability MeshShadingEXT"}, "the capability MeshShadingEXT is not supported"},
      {{.capabilities = "OpCapability RayTracingKHR"}, "the capability RayTracingKHR is not supported"},
      {{.capabilities = "OpCapability RayQueryKHR"}, "the capability RayQueryKHR is not supported"},
      {{.capabilities = "OpCapability TransformFeedback"}, "the capability TransformFeedback is not supported"},
      {{.capabilities = "OpCapability CooperativeMatrixNV"}, "the capability CooperativeMatrixNV is not supported"},
      {{.capabilities = "OpCapability !6022"}, "the capability CooperativeMatrixKHR is not supported"},
      {{.body = "OpReturnValue %x", .annotations = "OpExecutionMode %main RoundingModeRTZ 8"}, "16, 32 or 64 bits"},
      {{.body = "OpReturnValue %x",
        .annotations = "OpExecutionMode %main DenormPreserve 32  OpExecutionMode %main DenormFlushToZero 32"},
       "contradicts another"},
      {{.body = "%r = OpImageSparseTexelsResident %bool %x  OpReturnValue %x",
        .capabilities = "OpCapability SparseResidency"},
       "(OpImageSparseTexelsResident): the capability SparseResidency is not supported"},
      {{.capabilities = "OpCapability !99999"}, "the capability number 99999 is not supported"},
      {{.capabilities = "OpExtension \"SPV_KHR_ray_query\""}, "the extension SPV_KHR_ray_query is not supported"},
      {{.body = "%r = OpExtInst %uint %cl u_abs %x  OpReturnValue %r",
        .capabilities = "%cl = OpExtInstImport \"OpenCL.std\""},
       "the instruction set OpenCL.std is not supported"},
      {{.body = "OpReturnValue %x", .annotations = "OpExecutionMode %main Xfb"}, "the execution mode Xfb"},
      {{.body = "OpReturnValue %x", .annotations = "OpMemberDecorate %Data 3 Flat"},
       "a member that the structure lacks"},
      {{.body = "%r = OpGroupIAdd %uint %c2 Reduce %x  OpReturnValue %r", .capabilities = "OpCapability Groups"},
       "a group operation on more than a subgroup"},
      {{.body = "OpReturnValue %x", .annotations = "OpExecutionMode %main DerivativeGroupQuadsNV"},
       "a workgroup of even width and height"},
      {{"OpEmitVertex OpReturnValue %x"}, "only a geometry shader can emit a vertex"},
      {{"%r = OpFunctionCall %uint %f %x  OpReturnValue %r"}, "called recursively"},
      {{"OpReturnValue %missing"}, "is not a value that is defined here"},
      {{"OpReturnValue %true"}, "an operand has the wrong type"},
      {{"OpReturn"}, "the return does not fit"},
      {{"OpKill"}, "only a fragment shader may discard"},
      {{"OpBranch %a  %a = OpLabel  OpBranch %a"}, "not structured"},
      {{"OpBranch %start"}, "a later block of its function"},
      {{"%r = OpIAdd %uint %x %x"}, "the last block has no terminator"},
      {{"OpSelectionMerge %m None  OpSwitch %x %m 0 %a 1 %b  %a = OpLabel OpBranch %b  %b = OpLabel OpBranch %a"
        " %m = OpLabel OpReturnValue %x"},
       "fall through in a circle"},
      {{"%u = OpUndef %Huge  OpReturnValue %x", "%many = OpConstant %uint 100000000  %Huge = OpTypeArray %uint %many"},
       "more than the limit of 1048576 parts"},
      {{.body = "%r = OpIAdd %uint %x %x  OpLine %file 12 0  %bad = OpFAdd %float %r %r  OpReturnValue %r",
        .annotations = "%file = OpString \"water.hlsl\""},
       "water.hlsl:12: word "},
  };
  for (auto [pieces, message] : modules) {
    pieces.valid = false;
    EXPECT_THAT(refusal(assemble(pieces)), HasSubstr(message));
  }
}

TEST(Refusal, FeaturesThatTheBackEndLacks) {
  const Words module = compute("d[i] = uint(sqrt(double(i)));");
  ir::Builder builder;
  ir::Shader shader;
  EXPECT_THAT(
      [&] {
        Translator().translate({.words = module, .features = feature::kAll & ~feature::kFloat64}, builder, shader);
      },
      testing::ThrowsMessage<Error>(HasSubstr("the capability Float64 is not supported")));
  EXPECT_EQ(run(module), Words({0, 1, 1, 1, 2, 2, 2, 2}));
}

TEST(Refusal, NotForCodeThatCannotRun) {
  const std::string body = "if (kUsed) d[i] = uint(sparseTexelsResidentARB(int(i))); else d[i] = i;";
  const std::string head = "#extension GL_ARB_sparse_texture2 : require\nlayout(constant_id = 0) const bool kUsed = ";
  EXPECT_EQ(run(compute(body, head + "false;")), Words({0, 1, 2, 3, 4, 5, 6, 7}));
  EXPECT_THAT(refusal(compute(body, head + "true;")), HasSubstr("OpImageSparseTexelsResident is not supported"));
}

TEST(Refusal, Limits) {
  EXPECT_THAT(refusal(compute("s[i] = 1;", "shared uint s[20000];")), HasSubstr("shared memory is larger"));
  std::string doubling = "void f0() { d[0]++; }";
  std::string nested = "void f0() { d[0]++; }";
  for (int n = 1; n < 4200; ++n) nested += "void f" + std::to_string(n) + "() { f" + std::to_string(n - 1) + "(); }";
  for (int n = 1; n < 40; ++n) {
    const std::string call = "f" + std::to_string(n - 1) + "();";
    doubling += "void f" + std::to_string(n) + "() {" + call + call + "}";
  }
  EXPECT_THAT(refusal(compute("f4199();", nested)), HasSubstr("nested deeper than the limit"));
  EXPECT_THAT(refusal(compute("f39();", doubling)), HasSubstr("larger than the limit of 8388608 words"));
}

Words varied_module() {
  return glsl(R"(
    struct S { mat2 m; uvec3 v[2]; }; layout(binding = 0, row_major) buffer B { S s[]; };
    layout(binding = 1) uniform sampler2DArrayShadow maps[2]; layout(binding = 2, r32i) uniform iimage2D counts;
    layout(location = 0) in vec4 list[2]; layout(location = 2) flat in int n; layout(location = 0) out vec4 color;
    layout(constant_id = 0) const int kCount = 2;
    float pick(inout S t) { switch (n) { case 0: t.m = inverse(t.m); case 1: return t.m[n].y; default: break; } return 1; }
    void main() {
      S local[kCount + 1];
      for (int k = 0; k < n && gl_FrontFacing; ++k) { local[k] = s[k]; if (pick(local[k]) > 0) continue; if (k > 3) discard; }
      color = list[n] * texture(maps[n], gl_FragCoord) + imageAtomicAdd(counts, ivec2(n), subgroupAdd(n));
      color.y = atan(dFdx(color.x), float(double(n) / 3.0lf)); atomicOr(s[n].v[1].z, bitfieldInsert(1u, 2u, n, n));
    })",
              Stage::Fragment);
}

TEST(Refusal, EveryTruncation) {
  const Words module = varied_module();
  ASSERT_EQ(refusal(module, {.stage = Stage::Fragment}), "");
  for (size_t size = 0; size < module.size(); ++size) {
    EXPECT_NE(refusal({module.begin(), module.begin() + size}, {.stage = Stage::Fragment}), "") << size;
  }
}

void corrupt_each_word(const Words& module, Stage stage) {
  ASSERT_EQ(refusal(module, {.stage = stage}), "");
  std::mt19937 random(1);
  size_t refused = 0;
  for (size_t at = 5; at < module.size(); ++at) {
    const uint32_t word = module[at];
    const auto any = static_cast<uint32_t>(random());
    for (uint32_t wrong : {0U, ~0U, word + 1, word - 1, word - 0x10000, word ^ (1U << any % 32), any % module[3]}) {
      SCOPED_TRACE(testing::Message() << "word " << at << " = " << wrong);
      Words corrupt = module;
      corrupt[at] = wrong;
      refused += refusal(corrupt, {.stage = stage}).empty() ? 0 : 1;
    }
  }
  EXPECT_GT(refused, module.size());
}

TEST(Refusal, CorruptionGivesAnErrorOrValidIr) { corrupt_each_word(varied_module(), Stage::Fragment); }

TEST(Refusal, CorruptionOfExtensions) {
  corrupt_each_word(glsl(R"(
    #extension GL_AMD_gcn_shader : require
    #extension GL_AMD_shader_ballot : require
    #extension GL_AMD_shader_trinary_minmax : require
    #extension GL_AMD_texture_gather_bias_lod : require
    #extension GL_ARB_shader_ballot : require
    #extension GL_NV_compute_shader_derivatives : require
    layout(local_size_x = 2, local_size_y = 2, derivative_group_quadsNV) in;
    layout(binding = 0) buffer B { vec3 v; uint u; uint64_t mask; }; layout(binding = 1) uniform sampler2D map;
    void main() {
      v = swizzleInvocationsAMD(v, uvec4(1)) + mid3(v, dFdx(v), v.yzx) + textureGatherLodAMD(map, cubeFaceCoordAMD(v), 1.0).xyz;
      u = swizzleInvocationsMaskedAMD(u, uvec3(3, 4, 5)) + writeInvocationAMD(u, gl_LocalInvocationID.x, 2u);
      mask = mbcntAMD(mask) + ballotARB(cubeFaceIndexAMD(v) > 1) + timeAMD() + readInvocationARB(addInvocationsAMD(u), 1u);
    })"),
                    Stage::Compute);
}

TEST(Refusal, CorruptionOfVariablePointers) {
  corrupt_each_word(
      assemble({.body = R"(%odd = OpIEqual %bool %x %c1
      %pair = OpSelect %to_pair %odd %left %right  %a = OpAccessChain %to_matrix %pair %x %c0
      %matrix = OpSelect %to_matrix %odd %a %null  %whole = OpLoad %mat2 %matrix  OpStore %a %whole
      %column = OpAccessChain %to_column %matrix %x  %kept = OpSelect %to_column %odd %column %column
      %v = OpLoad %vec2 %kept  OpStore %column %v  OpStore %nowhere %x  %no_data = OpUndef %Data
      %r = OpGroupNonUniformRotateKHR %uint %c3 %x %c1 %c4  OpReturnValue %r)",
                .declarations = R"(%vec2 = OpTypeVector %float 2  %mat2 = OpTypeMatrix %vec2 2
      %Block = OpTypeStruct %mat2  %Pair = OpTypeArray %Block %c2  %to_pair = OpTypePointer StorageBuffer %Pair
      %to_matrix = OpTypePointer StorageBuffer %mat2  %to_column = OpTypePointer StorageBuffer %vec2
      %left = OpVariable %to_pair StorageBuffer  %right = OpVariable %to_pair StorageBuffer
      %null = OpConstantNull %to_matrix  %nowhere = OpConstantNull %to_local)",
                .annotations =
                    R"(OpDecorate %Block Block  OpMemberDecorate %Block 0 Offset 0  OpMemberDecorate %Block 0 RowMajor
      OpMemberDecorate %Block 0 MatrixStride 16  OpDecorate %left Binding 1  OpDecorate %right Binding 2)",
                .valid = false}),
      Stage::Compute);
}

}  // namespace
}  // namespace kiln::spirv_in::test
