// What a shader file's name says about it.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "frontend/stage_names.h"
#include "ir/stage.h"

namespace kiln::cli {

/// From source to product.
enum class Language : uint8_t { Glsl, Assembly, Binary };

struct EmbeddedShader;

struct ShaderFile {
  std::string path;
  Language language = Language::Glsl;
  std::optional<Stage> stage;
  std::string_view unsupported;  // What the name promises that Kiln cannot compile, such as "a mesh shader".
  size_t extension_size = 0;     // Of `.frag.spv`; what comes before is the pipeline's name.
  std::string entry_point;       // Empty unless one was chosen for this very file.
  std::shared_ptr<const EmbeddedShader> embedded;  // If there is one, `path` serves only for messages.

  /// Whether the name alone shows a shader. `common.glsl` is taken for an include.
  [[nodiscard]] bool is_shader() const { return stage || language != Language::Glsl || !unsupported.empty(); }
  [[nodiscard]] std::string_view stem() const { return {path.data(), path.size() - extension_size}; }
};

ShaderFile classify(std::string path);

/// The argument of --shader: `[STAGE][:ENTRY]=FILE`. Throws Error.
ShaderFile parse_shader_file(std::string_view text);

/// Up to and including the last slash.
inline std::string_view folder_of(std::string_view path) { return path.substr(0, path.rfind('/') + 1); }

using frontend::find_stage;

}  // namespace kiln::cli
