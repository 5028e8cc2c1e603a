#include "frontend/frontend.h"

#include <gmock/gmock.h>

#include <future>

#include "frontend/source.h"

namespace kiln::frontend {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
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

TEST(Validation, CopesWithWhatIsNewerThanSpirvTools) {
  const auto check = [](const std::string& capability, const std::string& source) {
    const std::string text = "OpCapability Shader " + capability + R"( OpMemoryModel Logical GLSL450
        OpEntryPoint GLCompute %main "main"  OpExecutionMode %main LocalSize 1 1 1 )" +
                             source + R"(
        %void = OpTypeVoid  %procedure = OpTypeFunction %void
        %main = OpFunction %void None %procedure  %entry = OpLabel  OpReturn  OpFunctionEnd)";
    validate(assemble(text, "a", {3, false}), "a");
  };
  EXPECT_NO_THROW(check("", "OpSource !11 1"));
  EXPECT_THAT(error_of([&] { check("OpCapability !6022", ""); }), HasSubstr("CooperativeMatrix"));
}

TEST(Files, GiveTheReasonForFailure) {
  EXPECT_THAT(error_of([] { read_file("absent"); }), StartsWith("absent: error: cannot read the file: No such"));
  EXPECT_THAT(error_of([] { read_file("tests"); }), HasSubstr("directory"));
}

}  // namespace
}  // namespace kiln::frontend
