// GLSL to SPIR-V through glslang.
#include <fmt/core.h>
#include <glslang/Public/ResourceLimits.h>
#include <glslang/SPIRV/GlslangToSpv.h>

#include <array>

#include "frontend/embedded_text.h"
#include "frontend/foreign.h"
#include "frontend/frontend.h"
#include "frontend/glslang_log.h"
#include "frontend/includer.h"
#include "frontend/source.h"

namespace kiln::frontend {
namespace {

constexpr std::array<EShLanguage, kStageNames.size()> kLanguages = {
    EShLangVertex, EShLangTessControl, EShLangTessEvaluation, EShLangGeometry, EShLangFragment, EShLangCompute};

constexpr std::array<EProfile, 3> kProfiles = {ENoProfile, ECoreProfile, EEsProfile};
constexpr std::array<glslang::TResourceType, kResourceCount> kResourceTypes = {
    glslang::EResSampler, glslang::EResTexture, glslang::EResImage, glslang::EResUbo, glslang::EResSsbo};

constexpr int kVulkanDialect = 100;
constexpr int kVersionIfAbsent = 100;

/// glslang then stays up until the process ends, so that it builds its tables of built-ins only once.
void start_glslang() {
  static const bool started = glslang::InitializeProcess();
  if (!started) internal_error("glslang did not start");
}

constexpr std::string_view kEnableIncludes = "#extension GL_GOOGLE_include_directive : enable\n";

/// glslang prints the preamble first, but a shader must begin with its version.
std::string with_version_first(std::string text) {
  const size_t version = text.find("\n#version ");
  const size_t line_end = version == std::string::npos ? version : text.find('\n', version + 1);
  if (!text.starts_with(kEnableIncludes) || line_end == std::string::npos) return text;
  text.insert(line_end + 1, kEnableIncludes);
  return text.substr(kEnableIncludes.size());
}

std::string make_preamble(const GlslOptions& options, const std::string& name) {
  std::string preamble(kEnableIncludes);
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

/// For SPIR-V 1.6, newer versions of glslang would make a demotion of `discard`, after which GLSL's loops might not
/// end.
void keep_discard_terminating(auto& shader) {
  if constexpr (requires { shader.setDiscardIsTerminate(true); }) shader.setDiscardIsTerminate(true);
}

void set_environment(glslang::TShader& shader, const Environment& environment) {
  keep_discard_terminating(shader);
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

void set_dialect(glslang::TShader& shader, Stage stage, const Dialect& dialect) {
  shader.setAutoMapBindings(dialect.assign_bindings);
  shader.setAutoMapLocations(dialect.assign_locations);
  shader.setNanMinMaxClamp(dialect.nan_clamp);
  // Kiln's own glslang is built without HLSL, and goes by this in place of EShMsgHlslOffsets.
  if (dialect.hlsl_offsets) shader.addProcesses({"hlsl-offsets"});
  for (size_t i = 0; i < kResourceCount; ++i) {
    shader.setShiftBinding(kResourceTypes[i], dialect.binding_bases[static_cast<size_t>(stage)][i]);
  }
}

EShLanguage language_of(Stage stage) {
  start_glslang();
  return kLanguages[static_cast<size_t>(stage)];
}

/// One source in glslang's hands, which keep pointers to its text, its name and its preamble.
class Translation {
 public:
  Translation(std::string_view source, const std::string& name, Stage stage, const GlslOptions& options)
      : name_(name),
        options_(options),
        dialect_(options.dialect),
        includer_(name, source, stage, options),
        text_(includer_.files().front().marked_text.c_str()),
        alias_(includer_.alias_for(name)),
        text_name_(alias_.c_str()),
        preamble_(make_preamble(options, name)),
        shader_(language_of(stage)) {
    if (trim(includer_.files().front().text).empty())
      fail({name}, "the file is empty; a shader needs a #version line and a function main");
    shader_.setStringsWithLengthsAndNames(&text_, nullptr, &text_name_, 1);
    shader_.setPreamble(preamble_.c_str());
    set_environment(shader_, options.environment);
    set_dialect(shader_, stage, dialect_);
  }

  GlslResult compile() {
    glslang::TProgram program;
    program.addShader(&shader_);
    const bool accepted =
        shader_.parse(GetDefaultResources(), version(), profile(), dialect_.version != 0, false, rules(), includer_) &&
        program.link(rules()) && (!maps_interface() || program.mapIO());
    std::string warnings = judge(accepted, program.getInfoLog());
    Words words = generate(*program.getIntermediate(shader_.getStage()), name_, options_.debug_info);
    if (options_.debug_info) words = with_exact_text(words, includer_.files());
    return {std::move(words), includes(), std::move(warnings)};
  }

  PreprocessedGlsl preprocess() {
    std::string text;
    const bool accepted = shader_.preprocess(GetDefaultResources(), version(), profile(), dialect_.version != 0, false,
                                             rules(), &text, includer_);
    return {with_version_first(std::move(text)), includes(), judge(accepted, "")};
  }

 private:
  [[nodiscard]] int version() const { return dialect_.version != 0 ? dialect_.version : kVersionIfAbsent; }
  [[nodiscard]] EProfile profile() const { return kProfiles[static_cast<size_t>(dialect_.profile)]; }

  [[nodiscard]] EShMessages rules() const {
    return static_cast<EShMessages>(EShMsgSpvRules | EShMsgVulkanRules |
                                    (options_.debug_info ? EShMsgDebugInfo : EShMsgDefault) |
                                    (dialect_.hlsl_offsets ? EShMsgHlslOffsets : EShMsgDefault));
  }

  [[nodiscard]] bool maps_interface() const {
    return dialect_.assign_bindings || dialect_.assign_locations || dialect_.binding_bases != Dialect().binding_bases;
  }

  [[nodiscard]] std::vector<std::string> includes() const {
    std::vector<std::string> paths;
    for (size_t i = 1; i < includer_.files().size(); ++i) paths.push_back(includer_.files()[i].path);
    return paths;
  }

  /// Throws the errors, and returns the warnings.
  std::string judge(bool accepted, const char* link_log) {
    const std::string log =
        rewrite_log(includer_.without_aliases(std::string(shader_.getInfoLog()) + link_log), includer_.files());
    if (!accepted) refuse_if_foreign(includer_.files().front().text, name_);
    if (!accepted && log.empty()) fail({name_}, "glslang rejects this shader and gives no reason");
    if (!accepted) throw SourceError(log);
    if (!log.empty() && dialect_.warnings == Warnings::Errors) {
      throw SourceError(log + "\n" + describe({name_}, "error", "warnings are errors under -Werror"));
    }
    return dialect_.warnings == Warnings::Hidden ? "" : log;
  }

  const std::string& name_;
  const GlslOptions& options_;
  const Dialect& dialect_;
  Includer includer_;
  const char* text_;
  std::string alias_;
  const char* text_name_;
  std::string preamble_;
  glslang::TShader shader_;
};

}  // namespace

GlslResult compile_glsl(std::string_view source, const std::string& name, Stage stage, const GlslOptions& options) {
  return Translation(source, name, stage, options).compile();
}

PreprocessedGlsl preprocess_glsl(std::string_view source, const std::string& name, Stage stage,
                                 const GlslOptions& options) {
  return Translation(source, name, stage, options).preprocess();
}

}  // namespace kiln::frontend
