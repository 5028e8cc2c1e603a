// The pipelines of a Fossilize capture, as Steam records one for each Vulkan game. docs/fossilize.md has the rules.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "cli/bake/remarks.h"
#include "cli/fossilize/archive.h"
#include "cli/fossilize/state.h"
#include "cli/input/shader_file.h"

namespace kiln::cli::fossilize {

struct CapturedPipeline {
  std::string name;  // Its hash.
  std::vector<ShaderFile> files;
  uint64_t bytes = 0;  // Of its modules.
  CapturedState captured;
  std::string refusal;  // Why it cannot be compiled. If there is a reason, there are no files and no state.
};

/// Hands each pipeline but the libraries to `take`. Throws Error only for what spoils them all.
void read_capture(const std::shared_ptr<const Archive>& archive, const std::string& path, Remarks& remarks,
                  const std::function<void(CapturedPipeline)>& take);

}  // namespace kiln::cli::fossilize
