// What a shader file's name says about it.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "ir/stage.h"

namespace kiln::cli {

/// From source to product.
enum class Language : uint8_t { Glsl, Assembly, Binary };

struct ShaderFile {
  std::string path;
  Language language = Language::Glsl;
  std::optional<Stage> stage;
  std::string_view unsupported;  // What the name promises that Kiln cannot compile, such as "a mesh shader".
  size_t extension_size = 0;     // Of `.frag.spv`; what comes before is the pipeline's name.

  /// Whether the name alone shows a shader. `common.glsl` is taken for an include.
  [[nodiscard]] bool is_shader() const { return stage || language != Language::Glsl || !unsupported.empty(); }
  [[nodiscard]] std::string_view stem() const { return {path.data(), path.size() - extension_size}; }
};

ShaderFile classify(std::string path);

/// Takes `frag` and `fragment` alike.
std::optional<Stage> find_stage(std::string_view name);

}  // namespace kiln::cli
