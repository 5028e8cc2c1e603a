#include "spirv_in/tests/harness.h"

#include <cstring>

#include "frontend/frontend.h"
#include "ir/printer.h"
#include "ir/validator.h"

namespace kiln::spirv_in::test {

Words glsl(const std::string& text, Stage stage) {
  std::string source = "#version 460\n";
  for (const char* extension :
       {"EXT_scalar_block_layout", "EXT_shader_explicit_arithmetic_types", "EXT_buffer_reference2",
        "EXT_nonuniform_qualifier", "EXT_null_initializer", "EXT_demote_to_helper_invocation",
        "KHR_memory_scope_semantics", "KHR_shader_subgroup_vote", "KHR_shader_subgroup_ballot",
        "KHR_shader_subgroup_arithmetic", "KHR_shader_subgroup_clustered", "KHR_shader_subgroup_shuffle",
        "KHR_shader_subgroup_shuffle_relative", "KHR_shader_subgroup_quad"}) {
    source += std::string("#extension GL_") + extension + " : enable\n";
  }
  return frontend::compile_glsl(source + text, "test", stage).words;
}

Words compute(const std::string& body, const std::string& declarations) {
  return glsl("layout(local_size_x = 8) in; layout(binding = 0) buffer Data { uint d[]; };\n" + declarations +
              "\nvoid main() { uint i = gl_LocalInvocationIndex;\n" + body + "}");
}

Words assemble(const Assembly& pieces) {
  std::string numbers;
  for (int n = 0; n < 10; ++n) numbers += "%c" + std::to_string(n) + " = OpConstant %uint " + std::to_string(n) + '\n';
  const std::string text = "OpCapability Shader\n" + pieces.capabilities + R"(
    %std = OpExtInstImport "GLSL.std.450"
    OpMemoryModel Logical GLSL450
    OpEntryPoint GLCompute %main "main" %lane %data
    OpExecutionMode %main LocalSize 8 1 1
    )" + pieces.annotations +
                           R"(
    OpDecorate %lane BuiltIn LocalInvocationIndex
    OpDecorate %data DescriptorSet 0
    OpDecorate %data Binding 0
    OpDecorate %Data Block
    OpMemberDecorate %Data 0 Offset 0
    OpDecorate %words ArrayStride 4
    %void = OpTypeVoid  %bool = OpTypeBool  %uint = OpTypeInt 32 0  %float = OpTypeFloat 32
    %true = OpConstantTrue %bool  %false = OpConstantFalse %bool
    %words = OpTypeRuntimeArray %uint  %Data = OpTypeStruct %words
    %to_Data = OpTypePointer StorageBuffer %Data  %to_word = OpTypePointer StorageBuffer %uint
    %to_input = OpTypePointer Input %uint  %to_local = OpTypePointer Function %uint
    %lane = OpVariable %to_input Input  %data = OpVariable %to_Data StorageBuffer
    %procedure = OpTypeFunction %void  %mapping = OpTypeFunction %uint %uint
    )" + numbers + pieces.declarations +
                           R"(
    %main = OpFunction %void None %procedure
    %start = OpLabel
    %own = OpLoad %uint %lane
    %answer = OpFunctionCall %uint %f %own
    %place = OpAccessChain %to_word %data %c0 %own
    OpStore %place %answer
    OpReturn
    OpFunctionEnd
    %f = OpFunction %uint None %mapping
    %x = OpFunctionParameter %uint
    %entry = OpLabel
    )" + pieces.body + "\nOpFunctionEnd";
  return frontend::assemble(text, "test", {5, pieces.valid});
}

ir::Shader translate(const Words& words, Input input) {
  // One translator serves all tests, so that each also checks that the module before has left nothing behind.
  static Translator translator;
  static ir::Builder builder;
  input.words = words;
  input.features = feature::kAll;
  ir::Shader shader;
  translator.translate(input, builder, shader);
  if (const auto fault = ir::validate(shader)) ADD_FAILURE() << *fault << '\n' << ir::print(shader);
  return shader;
}

std::string refusal(const Words& words, Input input) {
  try {
    translate(words, input);
    return {};
  } catch (const Error& error) {
    EXPECT_NE(error.kind(), ErrorKind::Internal) << error.what();
    return error.what();
  }
}

ir::Bytes to_bytes(const Words& words) {
  const auto* first = reinterpret_cast<const uint8_t*>(words.data());
  return {first, first + 4 * words.size()};
}

Words to_words(const ir::Bytes& bytes) {
  Words words(bytes.size() / 4);
  std::memcpy(words.data(), bytes.data(), bytes.size());
  return words;
}

Words run(const ir::Shader& shader, const Words& data, const Words& other) {
  ir::Environment environment;
  environment.launch(shader, shader.workgroup_size[0] * shader.workgroup_size[1] * shader.workgroup_size[2]);
  environment.buffers[{0, 0}] = to_bytes(data);
  environment.push_constants = environment.global_memory = environment.buffers[{0, 1}] = to_bytes(other);
  ir::interpret(shader, environment);
  return to_words(environment.buffers[{0, 0}]);
}

std::vector<ir::Value> find(const ir::Shader& shader, ir::Op op) {
  std::vector<ir::Value> found;
  for (ir::Value value : shader.body.all()) {
    if (shader.body.op(value) == op) found.push_back(value);
  }
  return found;
}

}  // namespace kiln::spirv_in::test
