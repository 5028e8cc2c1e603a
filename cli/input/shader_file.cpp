#include "cli/input/shader_file.h"

#include <algorithm>
#include <array>

#include "frontend/source.h"

#include "api/spelling.h"
#include "ir/diagnostic.h"

namespace kiln::cli {
namespace {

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

bool names_source_language(std::string_view extension) {
  return extension == "glsl" || extension == "hlsl" || extension == "slang";
}

/// Takes the stage from the extension that ends the file's stem, if that is one.
bool take_stage(ShaderFile& file) {
  const std::string extension = frontend::extension_of(file.stem());
  if (std::ranges::count(kStageNames, extension) != 0) file.stage = find_stage(extension);
  const auto* foreign = std::ranges::find(kForeignStages, extension, &ForeignStage::extension);
  if (foreign != kForeignStages.end()) file.unsupported = foreign->description;
  if (!file.stage && file.unsupported.empty()) return false;
  file.extension_size += extension.size() + 1;
  return true;
}

}  // namespace

ShaderFile classify(std::string path) {
  ShaderFile file{std::move(path)};
  const std::string last = frontend::extension_of(file.path);
  const bool is_spirv = last == "spv" || last == "spvasm";
  if (is_spirv) file.language = last == "spv" ? Language::Binary : Language::Assembly;
  if (is_spirv || names_source_language(last)) file.extension_size = last.size() + 1;
  if (take_stage(file) || !is_spirv) return file;

  // Build scripts append .spv to the source's whole name, as in x.frag.hlsl.spv.
  const std::string source = frontend::extension_of(file.stem());
  if (!names_source_language(source)) return file;
  file.extension_size += source.size() + 1;
  if (!take_stage(file)) file.extension_size -= source.size() + 1;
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
