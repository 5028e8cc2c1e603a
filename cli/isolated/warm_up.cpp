#include "cli/isolated/warm_up.h"

#include <fmt/core.h>

#include <charconv>
#include <set>
#include <tuple>

#include "cli/system/files.h"
#include "cli/system/paths.h"
#include "frontend/frontend.h"
#include "frontend/source.h"

namespace kiln::cli {
namespace {

/// A version that none of this many jobs has is too rare to be worth reading every file for.
constexpr size_t kSampledJobs = 32;

/// An empty shader of the file's version, or nothing if that is not plain to see.
std::string empty_shader_like(const ShaderFile& file) {
  if (file.language != Language::Glsl || !file_read_from(file.path)) return {};
  constexpr std::string_view kDirective = "#version";
  const std::string text = read_if_present(file.path).value_or("");
  const size_t start = text.find(kDirective);
  if (start == std::string::npos) return {};
  std::string_view rest = std::string_view(text).substr(start + kDirective.size());
  const std::string_view line = frontend::trim(frontend::take_line(rest));
  uint16_t version = 0;
  const std::string_view profile(std::from_chars(line.begin(), line.end(), version).ptr, line.end());
  const bool is_es = frontend::trim(profile).starts_with("es");
  return fmt::format("#version {}{}\nvoid main() {{}}", version, is_es ? " es" : "");
}

}  // namespace

void warm_up_glslang(std::span<const Job* const> jobs) {
  std::set<std::tuple<std::string, uint32_t, uint32_t>> done;
  for (size_t i = 0; i < jobs.size(); i += jobs.size() / kSampledJobs + 1) {
    const frontend::GlslOptions& glsl = jobs[i]->recipe->settings.glsl;
    const frontend::Environment& environment = glsl.environment;
    for (const ShaderFile& file : jobs[i]->files) {
      const std::string shader = empty_shader_like(file);
      if (shader.empty() || !done.emplace(shader, environment.vulkan_minor, environment.spirv_minor).second) continue;
      try {
        frontend::preprocess_glsl(shader, file.path, Stage::Vertex,
                                  {.environment = environment, .dialect = glsl.dialect});
      } catch (const Error&) {
        // The file's own job reports a version that does not exist.
      }
    }
  }
}

}  // namespace kiln::cli
