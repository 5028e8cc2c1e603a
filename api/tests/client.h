// A user of the C interface, with one compiler and one shader.
#pragma once

#include <gmock/gmock.h>
#include <kiln.h>
#include <kiln_glsl.h>

inline std::vector<uint32_t> from_glsl(uint32_t stage, const std::string& text, bool no_validate = false) {
  const KilnSourceInfo source = {
      .struct_size = sizeof source, .text = text.c_str(), .no_validate = no_validate, .stage = stage};
  KilnSpirv* spirv = nullptr;
  EXPECT_EQ(kiln_spirv_from_glsl(&source, &spirv), KILN_SUCCESS) << spirv->message;
  std::vector<uint32_t> words(spirv->words, spirv->words + spirv->word_count);
  kiln_spirv_destroy(spirv);
  return words;
}

inline std::vector<uint32_t> compute_shader() {
  return from_glsl(KILN_STAGE_COMPUTE,
                   "#version 450\nlayout(local_size_x = 64) in;\n"
                   "layout(constant_id = 3) const uint kValue = 1;\n"
                   "layout(binding = 0) buffer Data { uint values[]; };\n"
                   "void main() { values[gl_GlobalInvocationID.x] = kValue; }");
}

struct Client {
  ~Client() {
    kiln_pipeline_destroy(pipeline);
    kiln_compiler_destroy(compiler);
  }

  KilnResult compile() {
    kiln_pipeline_destroy(pipeline);
    const KilnPipelineInfo info = {sizeof info, &stage, 1, &state, &options};
    return kiln_compile(compiler, &info, &pipeline);
  }

  std::string compile_to_elf() {
    EXPECT_EQ(compile(), KILN_SUCCESS) << kiln_compiler_message(compiler);
    return elf();
  }

  std::string elf() const {
    size_t size = 0;
    const auto* bytes = static_cast<const char*>(kiln_pipeline_elf(pipeline, &size));
    return {bytes, bytes + size};
  }

  std::vector<uint32_t> words = compute_shader();
  KilnStageInfo stage = {.struct_size = sizeof stage,
                         .stage = KILN_STAGE_COMPUTE,
                         .spirv = words.data(),
                         .spirv_word_count = words.size(),
                         .name = "fill.comp"};
  KilnPipelineState state = {.struct_size = sizeof state};
  KilnOptions options = {.struct_size = sizeof options, .check = true};
  KilnCompiler* compiler = kiln_compiler_create();
  KilnPipeline* pipeline = nullptr;
};
