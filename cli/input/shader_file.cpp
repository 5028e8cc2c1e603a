#include "cli/input/shader_file.h"

#include <algorithm>
#include <array>

#include "frontend/source.h"

#include "api/spelling.h"
#include "ir/diagnostic.h"

namespace kiln::cli {
namespace {

constexpr std::array<std::string_view, kStageNames.size()> kLongStageNames = {"vertex",   "tesscontrol", "tesseval",
                                                                              "geometry", "fragment",    "compute"};

struct ForeignStage {
  std::string_view extension;
  std::string_view description;
};

constexpr std::array<ForeignStage, 8> kForeignStages = {{{"mesh", "a mesh shader"},
                                                         {"task", "a task shader"},
                                                         {"rgen", "ray tracing"},
                                                         {"rint", "ray tracing"},
                                                         {"rahit", "ray tracing"},
                                                         {"rchit", "ray tracing"},
                                                         {"rmiss", "ray tracing"},
                                                         {"rcall", "ray tracing"}}};

}  // namespace

std::optional<Stage> find_stage(std::string_view name) {
  for (size_t i = 0; i < kStageNames.size(); ++i) {
    if (name == kStageNames[i] || name == kLongStageNames[i]) return static_cast<Stage>(i);
  }
  return std::nullopt;
}

ShaderFile classify(std::string path) {
  ShaderFile file{std::move(path)};
  std::string extension = frontend::extension_of(file.path);
  if (extension == "spv" || extension == "spvasm" || extension == "glsl") {
    if (extension != "glsl") file.language = extension == "spv" ? Language::Binary : Language::Assembly;
    file.extension_size = extension.size() + 1;
    extension = frontend::extension_of(file.stem());
  }
  if (std::ranges::count(kStageNames, extension) != 0) file.stage = find_stage(extension);
  const auto* foreign = std::ranges::find(kForeignStages, extension, &ForeignStage::extension);
  if (foreign != kForeignStages.end()) file.unsupported = foreign->description;
  if (file.stage || !file.unsupported.empty()) file.extension_size += extension.size() + 1;
  return file;
}

ShaderFile parse_shader_file(std::string_view text) {
  const size_t equals = text.find('=');
  if (equals == std::string_view::npos || equals + 1 == text.size()) {
    bad_input("--shader takes [STAGE][:ENTRY]=FILE, as in frag:main=x.spv, not '" + std::string(text) + "'");
  }
  ShaderFile file = classify(std::string(text.substr(equals + 1)));
  const size_t colon = std::min(text.find(':'), equals);
  if (const std::string_view stage = text.substr(0, colon); !stage.empty()) {
    file.stage = find_stage(stage);
    if (!file.stage) bad_input(api::unknown_name("stage", stage, kStageNames));
  }
  if (colon < equals) file.entry_point = text.substr(colon + 1, equals - colon - 1);
  return file;
}

}  // namespace kiln::cli
