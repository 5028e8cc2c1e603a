// A shader that lies inside another file, such as a capture, which also says how it is to be compiled.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "api/stage_input.h"
#include "cli/store/digest.h"

namespace kiln::cli {

struct EmbeddedShader {
  /// Gives the bytes, on any thread. They are not kept, since a game's shaders need not fit in memory. Throws Error.
  std::function<std::string()> read;
  Digest digest;  // It changes whenever the bytes do.
  std::vector<api::Specialization> constants;
  uint32_t subgroup_size = 0;  // 0 unless one is required.
};

}  // namespace kiln::cli
