// One dispatch or draw with all of its data. It is a plain value, which can be copied, changed and run again.
#pragma once

#include "cli/run/settings.h"
#include "cli/run/shader/types.h"
#include "cts/script/script.h"

namespace kiln::cli::run {

class DataFiles;
struct Program;

/// Something to fetch after the run.
struct Output {
  std::string name;
  std::string path;  // Empty if it is to be printed.
  cts::BufferId buffer = 0;
  Type type;  // Of a block or a part of one; or else of an image's texel, as the shader sees it.
  uint64_t offset = 0;
  bool is_image = false;
};

struct Workload {
  cts::Script script;                          // With one pipeline and no commands.
  std::vector<std::vector<uint32_t>> modules;  // One for each of the program's shaders.
  std::vector<cts::WriteAddress> addresses;    // They are known only once there is a device.
  Extent groups = {1, 1, 1};
  cts::Draw draw{};
  cts::Clear clear;
  VkExtent2D size{};  // Of the frame.

  std::vector<Output> outputs;
  std::optional<Output> picture;    // The image that best shows the result, whether or not it is saved.
  std::set<cts::BufferId> made_up;  // Those that hold nothing of the user's.
  std::vector<std::string> notes;   // On what was made up.

  [[nodiscard]] const cts::Pipeline& pipeline() const { return script.pipelines[0]; }
};

/// Reads the files that are bound, and makes up the rest. Throws Error.
Workload make_workload(const Program& program, const RunSettings& settings, DataFiles& files);

}  // namespace kiln::cli::run
