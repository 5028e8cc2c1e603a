#include "frontend/frontend.h"

#include <fmt/core.h>
#include <gmock/gmock.h>

#include <future>

#include "frontend/source.h"

namespace kiln::frontend {
namespace {

using testing::AllOf;
using testing::Contains;
using testing::ContainsRegex;
using testing::Each;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;
using testing::StartsWith;

const std::string kName = "tests/data/main.comp";

std::string storing(const std::string& value, const std::string& header = "") {
  return "#version 450\n" + header + "layout(binding = 0) buffer Out { uint x; };\nvoid main() { x = " + value +
         "; }\n";
}

Words compute(const std::string& source, const GlslOptions& options = {}) {
  return compile_glsl(source, kName, Stage::Compute, options).words;
}

template <typename Action>
std::string error_of(Action action) {
  try {
    action();
  } catch (const SourceError& error) {
    return error.what();
  }
  return "no error";
}

std::string glsl_error(const std::string& source, Stage stage = Stage::Compute) {
  return error_of([&] { compile_glsl(source, kName, stage); });
}

std::string module_with(const std::string& interface, const std::string& declarations) {
  return "OpCapability Shader ; OpNop\nOpMemoryModel Logical GLSL450\nOpEntryPoint GLCompute %main \"main\" " +
         interface +
         "\nOpExecutionMode %main LocalSize 1 1 1\n%void = OpTypeVoid\n%type = OpTypeFunction %void\n"
         "%int = OpTypeInt 32 0\n" +
         declarations + "\n%main = OpFunction %void None %type\n%entry = OpLabel\nOpReturn\nOpFunctionEnd\n";
}

TEST(Glsl, CompilesEveryStageToValidSpirv) {
  const std::array<std::string, 6> layouts = {"",
                                              "layout(vertices = 3) out;",
                                              "layout(triangles) in;",
                                              "layout(points) in; layout(points, max_vertices = 1) out;",
                                              "",
                                              ""};
  for (size_t i = 0; i < layouts.size(); ++i) {
    const Words words = compile_glsl("#version 450\n" + layouts[i] + "void main() {}", "a", Stage(i)).words;
    EXPECT_EQ(words[1], 0x10600U);
    EXPECT_NO_THROW(validate(words, "a"));
  }
}

TEST(Glsl, TargetsTheEnvironmentAskedFor) {
  EXPECT_EQ(compute(storing("1"), {*parse_environment("vulkan1.1")})[1], 0x10300U);
  EXPECT_EQ(compute(storing("1"), {*parse_environment("spv1.4")})[1], 0x10400U);
  EXPECT_EQ(compute(storing("1"), {*parse_environment("vulkan1.4")})[1], 0x10600U);
  EXPECT_FALSE(parse_environment("spv1.7"));
}

TEST(Glsl, AppliesDefines) {
  EXPECT_THAT(compute(storing("A + B"), {.defines = {"A=54320", "B"}}), Contains(54321));
  EXPECT_THAT(error_of([] { compute(storing("1"), {.defines = {"=1"}}); }), HasSubstr("NAME=VALUE"));
}

TEST(Glsl, ListsEachIncludeOnce) {
  const GlslResult result = compile_glsl(storing("kOuter", "#include <outer.glsl>\n#include \"lib/outer.glsl\"\n"),
                                         kName, Stage::Compute, {.include_folders = {"tests/data/lib"}});
  EXPECT_THAT(result.words, Contains(12345));
  EXPECT_EQ(result.warnings, "");
  EXPECT_THAT(result.includes, ElementsAre("tests/data/lib/outer.glsl", "tests/data/lib/../inner.glsl"));
}

TEST(Glsl, HonoursPragmaOnceOnlyWhereItIsActive) {
  const std::string source = storing("54320u\n#include \"step.glsl\"\n#include \"step.glsl\"\n");
  EXPECT_THAT(compute(source), Contains(54322));
  EXPECT_THAT(compute(source, {.defines = {"ONCE"}}), AllOf(Contains(54321), Not(Contains(54322))));
  EXPECT_THAT(preprocess_glsl(source, kName, Stage::Compute, {.defines = {"ONCE"}}).text, Not(HasSubstr("<pragma")));
}

TEST(Glsl, NamesOtherLanguages) {
  const std::string hlsl = "float4 main(float3 place : POSITION) : SV_Position { return float4(place, 1); }";
  EXPECT_THAT(glsl_error(hlsl), AllOf(HasSubstr("this is HLSL"), HasSubstr("DXC"), Not(HasSubstr("#version"))));
  EXPECT_THAT(glsl_error("[numthreads(1, 1, 1)] void main() {}"), HasSubstr("this is HLSL"));
  EXPECT_THAT(glsl_error("#include <metal_stdlib>\nkernel void f(device float4* a) {}"), HasSubstr("MSL"));
  EXPECT_THAT(glsl_error("@compute @workgroup_size(1) fn main() {}"), HasSubstr("this is WGSL"));
  const std::string container("DXBC\0\1\2\3", 8);
  EXPECT_THAT(glsl_error(container), HasSubstr("this is DXIL"));
  EXPECT_THAT(error_of([&] { read_binary(container, "a.spv"); }), HasSubstr("this is DXIL"));
  EXPECT_THAT(error_of([&] { assemble(hlsl, "a.spvasm"); }), HasSubstr("this is HLSL"));

  EXPECT_THAT(glsl_error("// From a cbuffer.\nvoid main() {}"), Not(HasSubstr("HLSL")));
  EXPECT_THAT(glsl_error("#version 450\nvoid main() { float4 a; }"), Not(HasSubstr("HLSL")));
}

TEST(Glsl, KeepsTablesApart) {
  const Words words = compute(storing("a[x] + a[x + 1] + b[x] + c[x].y", R"(
      const uint a[] = {70001, 70002}, b[] = {70001, 70003};
      const uvec2 c[] = {uvec2(70001, 70002), uvec2(70001, 70004)};
  )"));
  EXPECT_NO_THROW(validate(words, "a"));
  for (const uint32_t value : {70001, 70002, 70003, 70004}) EXPECT_EQ(std::ranges::count(words, value), 1);
}

TEST(Glsl, QuotesTheLineOfAnError) {
  EXPECT_EQ(glsl_error(storing("nothing")),
            "tests/data/main.comp:3: error: 'nothing' : undeclared identifier\n    3 | void main() { x = nothing; }");
  EXPECT_EQ(glsl_error(storing("1", "#include \"broken.glsl\"\n")),
            "tests/data/broken.glsl:2: error: 'missing' : undeclared identifier\n    2 | float broken = missing;");
}

TEST(Glsl, ExplainsMistakes) {
  EXPECT_THAT(glsl_error(storing("1", "#include \"endless.glsl\"\n")), HasSubstr("include itself"));
  EXPECT_THAT(glsl_error(storing("1", "#include \"absent.glsl\"\n")), HasSubstr("-I"));
  EXPECT_THAT(glsl_error("void main() {}", Stage::Fragment), HasSubstr("#version 450"));
  EXPECT_THAT(glsl_error("#version 450\nuniform float x;\nvoid main() {}"), HasSubstr("put them in a block"));
  EXPECT_THAT(glsl_error("#version 450\n"), StartsWith(kName + ": error: "));
  EXPECT_THAT(glsl_error(storing("atomicMax(x + 1u, 3u)")), StartsWith(kName + ":3: error: "));
  EXPECT_THAT(glsl_error(""), HasSubstr("empty"));
}

TEST(Glsl, ReadsWhatWindowsWrites) {
  std::string crlf = "\xef\xbb\xbf";
  std::string utf16 = "\xff\xfe";
  for (const char letter : storing("7")) {
    crlf += letter == '\n' ? "\r\n" : std::string(1, letter);
    utf16 += {letter, '\0'};
  }
  EXPECT_EQ(compute(crlf), compute(storing("7")));
  EXPECT_EQ(compute(utf16), compute(storing("7")));
}

TEST(Glsl, RunsOnManyThreads) {
  std::vector<std::future<Words>> results;
  for (int i = 0; i < 4; ++i) results.push_back(std::async(std::launch::async, [] { return compute(storing("9")); }));
  for (auto& result : results) EXPECT_EQ(result.get(), compute(storing("9")));
}

TEST(Assembly, FindsItsVersion) {
  const std::string variable = "%pointer = OpTypePointer Private %int\n%x = OpVariable %pointer Private";
  EXPECT_EQ(assemble(module_with("", ""), "a")[1], 0x10000U);
  EXPECT_EQ(assemble(module_with("%x", variable), "a")[1], 0x10400U);
  EXPECT_EQ(assemble("; SPIR-V\n; Version: 1.5\n" + module_with("", ""), "a")[1], 0x10500U);
  EXPECT_EQ(assemble(module_with("", ""), "a", {.spirv_minor = 2})[1], 0x10200U);
}

TEST(Assembly, QuotesTheLineOfAnError) {
  EXPECT_THAT(error_of([] { assemble(module_with("", "%x = OpNonsense"), "a"); }), StartsWith("a:8: error: "));
  const std::string invalid = module_with("", "%v = OpTypeVector %int 7");
  EXPECT_THAT(error_of([&] { assemble(invalid, "a"); }), HasSubstr("\n    8 | %v = OpTypeVector %int 7"));
  const Words unchecked = assemble(invalid, "a", {.validate = false});
  EXPECT_THAT(error_of([&] { validate(unchecked, "b"); }), StartsWith("b: error: invalid SPIR-V"));
}

TEST(Binary, ReadsEitherByteOrder) {
  const Words words = assemble(module_with("", ""), "a");
  std::string bytes(reinterpret_cast<const char*>(words.data()), words.size() * 4);
  EXPECT_EQ(read_binary(bytes, "a"), words);
  for (auto word = bytes.begin(); word != bytes.end(); word += 4) std::reverse(word, word + 4);
  EXPECT_EQ(read_binary(bytes, "a"), words);
  EXPECT_THAT(error_of([&] { read_binary(bytes.substr(0, 22), "a"); }), HasSubstr("cut short"));
  EXPECT_THAT(error_of([] { read_binary("text", "a"); }), HasSubstr("magic number"));
}

TEST(Validation, AllowsScalarLayout) {
  EXPECT_NO_THROW(validate(compute("#version 450\n#extension GL_EXT_scalar_block_layout : require\n"
                                   "layout(binding = 0, scalar) buffer B { float a; vec3 b[2]; };\n"
                                   "void main() { a = b[1].x; }"),
                           "a"));
}

TEST(Validation, AllowsVariablesThatHoldImages) {
  EXPECT_NO_THROW(assemble(R"(OpCapability Shader  OpMemoryModel Logical GLSL450
      OpEntryPoint GLCompute %main "main"  OpExecutionMode %main LocalSize 1 1 1
      %void = OpTypeVoid  %procedure = OpTypeFunction %void
      %sampler = OpTypeSampler  %pointer = OpTypePointer Function %sampler
      %main = OpFunction %void None %procedure  %entry = OpLabel  %held = OpVariable %pointer Function
      %value = OpLoad %sampler %held  OpStore %held %value  OpReturn  OpFunctionEnd)",
                           "a"));
}

TEST(Glsl, PacksBlocksAsHlslDoesOnRequest) {
  const std::string source = storing("b.x", "layout(binding = 1) buffer In { uint a; uvec3 b; };\n");
  EXPECT_NE(compute(source, {.dialect = {.hlsl_offsets = true}}), compute(source));
}

TEST(Validation, AllowsComponentsOfArrayedInputs) {
  const std::string source = R"(#version 450
      layout(points) in; layout(points, max_vertices = 1) out;
      layout(location = 0, component = 1) in float a[][2];
      void main() { gl_Position = vec4(a[0][1]); EmitVertex(); })";
  EXPECT_NO_THROW(validate(compile_glsl(source, "a", Stage::Geometry).words, "a"));
}

/// The error of the module as assembly, and as a binary if it can be assembled.
std::vector<std::string> errors_of_module(const std::string& first, const std::string& middle) {
  const std::string text = "OpCapability Shader " + first + R"( OpMemoryModel Logical GLSL450
      OpEntryPoint GLCompute %main "main"  OpExecutionMode %main LocalSize 1 1 1 )" +
                           middle + R"(
      %void = OpTypeVoid  %procedure = OpTypeFunction %void
      %main = OpFunction %void None %procedure  %entry = OpLabel  OpReturn  OpFunctionEnd)";
  return {error_of([&] { assemble(text, "a"); }), error_of([&] { validate(assemble(text, "a", {3, false}), "a"); })};
}

TEST(Validation, TakesAnySourceLanguage) {
  for (const std::string language : {"Slang", "!10", "!9999", "Future"}) {
    const std::string source = "OpSource " + language + " 1\n";
    EXPECT_THAT(errors_of_module("", source + source), Each("no error")) << language;
  }
}

TEST(Validation, DoesNotCallInvalidWhatItDoesNotKnow) {
  const auto unsupported = [](const std::string& what) {
    return Each(AllOf(HasSubstr(what + " is not supported"), Not(ContainsRegex("[Ii]nvalid"))));
  };
  EXPECT_THAT(errors_of_module("OpCapability !60000", ""), unsupported("capability 60000"));
  EXPECT_THAT(errors_of_module("OpCapability FutureKHR", ""), unsupported("capability FutureKHR"));
  EXPECT_THAT(errors_of_module("", "OpExecutionMode %main !60000"), unsupported("execution mode 60000"));
  EXPECT_THAT(errors_of_module("", "OpDecorate %main !60000"), unsupported("decoration 60000"));
  EXPECT_THAT(errors_of_module("", "OpDecorate %main BuiltIn !60000"), unsupported("60000"));
  EXPECT_THAT(errors_of_module("", "OpNoLine !0x1ea60"), unsupported("opcode 60000"));
  EXPECT_THAT(errors_of_module("", "OpFutureKHR"), unsupported("instruction OpFutureKHR"));
  EXPECT_THAT(errors_of_module("%set = OpExtInstImport \"Future.1\"", ""), unsupported("instruction set Future.1"));
  const std::string long_vector = "%int = OpTypeInt 32 0  %long = OpTypeVector %int 7";
  EXPECT_THAT(errors_of_module("OpExtension \"SPV_KHR_future\"", long_vector), unsupported("extension SPV_KHR_future"));
  EXPECT_THAT(errors_of_module("", long_vector), Each(HasSubstr("invalid SPIR-V")));

  Words newer = assemble(module_with("", ""), "a");
  newer[1] = 0x10900;
  EXPECT_EQ(error_of([&] { validate(newer, "a"); }), "a: error: SPIR-V 1.9 is not supported");
}

/// Links of `else if`, of `?:`, or of `else` with braces.
std::string chain(int links, const std::string& link, const std::string& last, const std::string& closing = "") {
  std::string body;
  for (int n = 0; n < links; ++n) body += fmt::format(fmt::runtime(link), n);
  body += last;
  for (int n = 0; n < links; ++n) body += closing;
  return "#version 450\nlayout(binding = 0) buffer Out { uint x; };\nvoid main() { " + body + " }\n";
}

TEST(Nesting, EndsAtTheLimitOfSpirv) {
  const auto error_at = [](const std::string& source) { return error_of([&] { validate(compute(source), "a"); }); };
  EXPECT_EQ(error_at(chain(1023, "if (x == {0}) x = 2 * {0}; else ", "x = 0;")), "no error");
  EXPECT_THAT(error_at(chain(1024, "if (x == {0}) x = 2 * {0}; else ", "x = 0;")), HasSubstr("limit of 1023"));
  EXPECT_THAT(error_at(chain(1024, "x == {0} ? x++ : ", "x--;")), HasSubstr("limit of 1023"));
  EXPECT_THAT(error_at(chain(50'000, "if (x == {0}) {{", "x = 0;", "}")), HasSubstr("nested deeper"));
}

TEST(Files, GiveTheReasonForFailure) {
  EXPECT_THAT(error_of([] { read_file("absent"); }), StartsWith("absent: error: cannot read the file: No such"));
  EXPECT_THAT(error_of([] { read_file("tests"); }), HasSubstr("directory"));
}

}  // namespace
}  // namespace kiln::frontend
