// The command line, parsed and checked.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "cli/folder/filter.h"
#include "cli/gpu/layer_setup.h"
#include "cli/gpu/selftest.h"
#include "cli/input/settings.h"
#include "cli/input/shader_file.h"
#include "cli/report/gate.h"
#include "cli/system/status.h"

namespace kiln::cli {

/// `kiln analyze` is Compile or Bake with Settings::page, or else Overview.
enum class Command : uint8_t {
  Compile,
  Bake,
  Init,
  Overview,
  Disassemble,
  Inspect,
  Optimize,
  ListPasses,
  ListTargets,
  Report,
  Run,
  Launch,
  SelfTest
};

/// How far `compile` goes: -E and -M stop it after the preprocessor.
enum class Stop : uint8_t { Never, AfterText, AfterRule };

/// The part of a bake that one of several machines takes.
struct Shard {
  unsigned index = 0;  // From 0.
  unsigned count = 1;
};

struct Arguments : Settings {
  Command command = Command::Compile;
  std::vector<std::string> inputs;
  std::vector<ShaderFile> shader_files;  // Of --shader.
  std::string pipeline_name;
  Stop stop = Stop::Never;
  std::string output;  // "-" is standard output.
  std::vector<std::string> passes;
  std::vector<std::string> command_line;  // Without the program's name.

  bool write_dependencies = false;
  std::string dependency_file;
  std::string dependency_target;
  bool phony_dependencies = false;
  bool show_inputs = false;
  std::string statistics_file;
  std::string overview_file;
  std::string cache_folder;
  uint64_t cache_bytes = uint64_t{1} << 30;

  Filter filter;
  bool prefer_spirv = false;
  bool pair_by_name = false;
  unsigned threads = 1;
  Shard shard;
  bool quiet = false;
  bool table = false;
  bool force = false;
  bool prune = false;
  bool watch = false;
  bool list = false;
  std::optional<std::string> ninja_file;

  ReportFormat report_format = ReportFormat::Text;
  std::vector<Threshold> thresholds;
  unsigned shaders_named = 3;

  std::vector<std::pair<std::string_view, std::string>> run_options;  // By their names in run::run_options().

  std::vector<std::string> program;  // What `launch` runs, with its arguments.
  LayerSettings layer;
  SelfTestSettings self_test;

  /// Whether all pipelines' analyses go to one output, as text or JSON.
  [[nodiscard]] bool writes_summary() const { return page_format != analyze::Format::Html; }
  [[nodiscard]] bool writes_folder() const { return command == Command::Bake && !writes_summary(); }
  [[nodiscard]] bool writes_rules() const { return write_dependencies || !dependency_file.empty(); }
  [[nodiscard]] bool writes_rules_beside_outputs() const { return write_dependencies && dependency_file.empty(); }
};

/// Returns the exit status if there is no more to do: help was asked for, or the usage was wrong and has been reported.
std::optional<Status> parse_arguments(int count, const char* const* words, Arguments& arguments);

}  // namespace kiln::cli
