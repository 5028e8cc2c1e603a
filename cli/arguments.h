// The command line, parsed and checked.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "api/options.h"
#include "api/stage_input.h"
#include "cli/report/report.h"
#include "cli/system/status.h"
#include "frontend/frontend.h"

namespace kiln::cli {

enum class Command : uint8_t { Compile, Bake, Disassemble, Inspect, Optimize, ListPasses, ListTargets, Report };

struct Arguments {
  Command command = Command::Compile;
  std::vector<std::string> inputs;
  std::string output;  // "-" is standard output.

  frontend::GlslOptions glsl;
  std::optional<uint32_t> assembly_version;
  std::optional<Stage> stage;
  std::string entry_point;
  std::vector<api::Specialization> specializations;
  bool validate = true;
  bool prefer_spirv = false;

  std::vector<std::string> targets;  // At least one. Each in turn becomes options.target.
  api::Options options;
  std::string state_file;
  std::vector<std::string> passes;

  bool assembly = false;
  bool write_dependencies = false;
  std::string dependency_file;
  std::string statistics_file;
  unsigned threads = 1;
  bool quiet = false;

  ReportFormat report_format = ReportFormat::Text;
  std::vector<Threshold> thresholds;
  unsigned shaders_named = 3;
};

/// Returns the exit status if there is no more to do: help was asked for, or the usage was wrong and has been reported.
std::optional<Status> parse_arguments(int count, const char* const* words, Arguments& arguments);

}  // namespace kiln::cli
