// Run while configuring: prints each of a few true expressions that glslang does not fold to true, and then fails.
#include <glslang/Public/ResourceLimits.h>
#include <glslang/Public/ShaderLang.h>

#include <cstdio>
#include <string>

int main() {
  glslang::InitializeProcess();
  int status = 0;
  for (const std::string truth :
       {"abs(int16_t(-5)) == int16_t(5)", "sign(int8_t(-5)) == int8_t(-1)", "5000000000l % 4294967296l == 705032704l",
        "isinf(float16_t(70000.0))", "mat2[1][2](mat2[2](mat2(1), mat2(5)))[0][1][0][0] == 5.0"}) {
    // An array of no elements is an error.
    const std::string source =
        "#version 450\n#extension GL_EXT_shader_explicit_arithmetic_types : require\n"
        "int holds[int(" +
        truth + ")];\nvoid main() {}\n";
    const char* text = source.c_str();
    glslang::TShader shader(EShLangCompute);
    shader.setStrings(&text, 1);
    if (!shader.parse(GetDefaultResources(), 450, false, EShMsgDefault)) {
      std::printf("  %s\n", truth.c_str());
      status = 1;
    }
  }
  return status;
}
