#include "cli/gpu/launch.h"

#include <fmt/core.h>
#include <unistd.h>

#include <cstring>
#include <filesystem>

#include "cli/gpu/layer_log.h"
#include "cli/system/files.h"
#include "frontend/source.h"

namespace kiln::cli {
namespace {

/// A mistake must show now, and not after an hour of play.
void prepare_folders(const LayerSettings& settings) {
  std::error_code error;
  if (!settings.baked.empty() && !std::filesystem::is_directory(settings.baked, error))
    frontend::fail({settings.baked}, "--baked takes a folder that `kiln bake` wrote, and this is no folder");
  if (settings.capture.empty()) return;
  std::filesystem::create_directories(settings.capture, error);
  if (error || access(settings.capture.c_str(), W_OK) != 0)
    frontend::fail({settings.capture}, "cannot capture here: " + (error ? error.message() : std::strerror(errno)));
}

std::string summary_of(const LayerCounts& counts) {
  const size_t total = counts.kiln + counts.radv;
  std::string text;
  if (total == 0) {
    text =
        "kiln: the layer saw no pipeline, so none of Kiln's code ran. The program made none through Vulkan, is a\n"
        "      32-bit program, or could not load the layer; VK_LOADER_DEBUG=layer shows which.\n";
  } else {
    text = fmt::format("kiln: {} of {} pipelines got Kiln's code ({} compiled, {} baked)\n", counts.kiln, total,
                       counts.kiln - counts.baked, counts.baked);
  }
  if (counts.radv != 0)
    text += fmt::format("kiln: {} kept the driver's code:\n{}", counts.radv, counts.describe_reasons());
  if (counts.damaged_lines != 0) text += fmt::format("kiln: damaged lines in the log: {}\n", counts.damaged_lines);
  return text;
}

ChildEnding run_with_layer(const std::vector<std::string>& command, LayerSettings settings) {
  const ScratchFolder scratch;
  const bool is_log_wanted = !settings.log.empty();
  if (!is_log_wanted) settings.log = scratch.file("log.jsonl");
  Environment environment = with_layer(settings);
  // The summary has no use for RADV's statistics, which would cost a compile by RADV for each pipeline.
  if (!is_log_wanted) environment["KILN_LAYER_STATISTICS"] = "0";
  prepare_folders(settings);
  write_output(settings.log, "");
  const ChildEnding ending = run_child(command, environment);
  if (ending.start_error != 0) {
    print_diagnostic(frontend::describe({command.front()}, "error", ending.describe()) + "\n");
  } else {
    print_diagnostic(summary_of(read_layer_log(settings.log)));
  }
  return ending;
}

}  // namespace

void launch(const std::vector<std::string>& command, const LayerSettings& settings) {
  end_likewise(run_with_layer(command, settings));
}

}  // namespace kiln::cli
