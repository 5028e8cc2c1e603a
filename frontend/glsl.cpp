// GLSL to SPIR-V through glslang.
#include <fmt/core.h>
#include <glslang/Public/ResourceLimits.h>
#include <glslang/SPIRV/GlslangToSpv.h>

#include <array>

#include "frontend/frontend.h"
#include "frontend/glslang_log.h"
#include "frontend/includer.h"
#include "frontend/source.h"

namespace kiln::frontend {
namespace {

constexpr std::array<EShLanguage, kStageNames.size()> kLanguages = {
    EShLangVertex, EShLangTessControl, EShLangTessEvaluation, EShLangGeometry, EShLangFragment, EShLangCompute};

constexpr int kVulkanDialect = 100;
constexpr int kVersionIfAbsent = 100;

/// glslang then stays up until the process ends, so that it builds its tables of built-ins only once.
void start_glslang() {
  static const bool started = glslang::InitializeProcess();
  if (!started) internal_error("glslang did not start");
}

std::string make_preamble(const GlslOptions& options, const std::string& name) {
  std::string preamble = "#extension GL_GOOGLE_include_directive : enable\n";
  for (const std::string_view define : options.defines) {
    const size_t equals = define.find('=');
    if (define.empty() || equals == 0 || define.find('\n') != std::string_view::npos || define.ends_with('\\')) {
      fail({name}, fmt::format("the define '{}' is not NAME or NAME=VALUE on one line", define));
    }
    preamble += fmt::format("#define {} {}\n", define.substr(0, equals),
                            equals == std::string_view::npos ? "1" : define.substr(equals + 1));
  }
  return preamble;
}

void set_environment(glslang::TShader& shader, const Environment& environment) {
  shader.setEnvInput(glslang::EShSourceGlsl, shader.getStage(), glslang::EShClientVulkan, kVulkanDialect);
  shader.setEnvClient(glslang::EShClientVulkan, static_cast<glslang::EShTargetClientVersion>(
                                                    glslang::EShTargetVulkan_1_0 | environment.vulkan_minor << 12));
  shader.setEnvTarget(glslang::EShTargetSpv, static_cast<glslang::EShTargetLanguageVersion>(
                                                 glslang::EShTargetSpv_1_0 | environment.spirv_minor << 8));
}

Words generate(const glslang::TIntermediate& tree, const std::string& name, bool debug_info) {
  glslang::SpvOptions options;
  options.generateDebugInfo = debug_info;
  spv::SpvBuildLogger logger;
  Words words;
  glslang::GlslangToSpv(tree, words, &logger, &options);
  // What glslang could not translate, it leaves out and only mentions here.
  const std::string log = logger.getAllMessages();
  if (log.find("Missing functionality") != std::string::npos || log.find("error: ") != std::string::npos) {
    fail({name}, fmt::format("glslang cannot translate this shader: {}", trim(log)));
  }
  return words;
}

}  // namespace

GlslResult compile_glsl(std::string_view source, const std::string& name, Stage stage, const GlslOptions& options) {
  Includer includer({name, decode_text(source, name) + "\n"}, options.include_folders);
  if (trim(includer.files().front().text).empty()) fail({name}, "the file is empty");
  const char* text = includer.files().front().text.c_str();
  const char* text_name = name.c_str();
  const std::string preamble = make_preamble(options, name);

  start_glslang();
  const EShLanguage language = kLanguages[static_cast<size_t>(stage)];
  glslang::TShader shader(language);
  shader.setStringsWithLengthsAndNames(&text, nullptr, &text_name, 1);
  shader.setPreamble(preamble.c_str());
  set_environment(shader, options.environment);

  const auto rules = static_cast<EShMessages>(EShMsgSpvRules | EShMsgVulkanRules |
                                              (options.debug_info ? EShMsgDebugInfo : EShMsgDefault));
  glslang::TProgram program;
  program.addShader(&shader);
  const bool accepted =
      shader.parse(GetDefaultResources(), kVersionIfAbsent, false, rules, includer) && program.link(rules);
  std::string log = rewrite_log(std::string(shader.getInfoLog()) + program.getInfoLog(), includer.files());
  if (!accepted && log.empty()) fail({name}, "glslang rejects this shader and gives no reason");
  if (!accepted) throw SourceError(log);

  GlslResult result{generate(*program.getIntermediate(language), name, options.debug_info), {}, std::move(log)};
  for (size_t i = 1; i < includer.files().size(); ++i) result.includes.push_back(includer.files()[i].path);
  return result;
}

}  // namespace kiln::frontend
