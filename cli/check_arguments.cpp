#include "cli/check_arguments.h"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>

#include "api/passes.h"
#include "api/spelling.h"
#include "cli/bake/plan.h"
#include "cli/run/options.h"
#include "cli/system/paths.h"

namespace kiln::cli {
namespace {

/// A slip of the hand must not cost a source file. OutputGuard sees to the files that the command line does not name.
void check_overwrites(const Arguments& arguments) {
  std::vector<std::string> inputs = arguments.inputs;
  inputs.push_back(arguments.state_file);
  PathResolver resolve;
  std::vector<std::string> earlier_outputs;
  for (const std::string& output : {arguments.output, arguments.overview_file, arguments.statistics_file,
                                    arguments.dependency_file, arguments.ninja_file.value_or("")}) {
    if (output.empty() || names_stream(output) || is_special_file(output)) continue;
    const std::optional<FileIdentity> replaced = file_replaced_by(output);
    if (replaced && std::ranges::count(inputs, replaced, file_read_from) != 0) {
      bad_input(fmt::format("the output {} is also an input", output));
    }
    const std::string path = resolve(output);
    if (std::ranges::count(earlier_outputs, path) != 0) bad_input(fmt::format("two outputs are both {}", output));
    earlier_outputs.push_back(path);
  }
}

/// A capture says these things itself, and its shaders are no files that another command could name.
void check_capture(const Arguments& arguments) {
  if (!arguments.state_file.empty() || !arguments.state_text.empty() || !arguments.specializations.empty())
    bad_input("a capture has each pipeline's own state and constants, so it takes no --state or --spec");
  if (arguments.ninja_file) bad_input("--emit-ninja needs shaders in files; --shard divides a capture");
}

void check_bake(Arguments& arguments) {
  // In `--emit-ninja shaders.json`, the option has taken the input for its own value.
  if (arguments.inputs.empty() && !arguments.ninja_file.value_or("").empty()) {
    arguments.inputs = {arguments.ninja_file.value_or("")};
    arguments.ninja_file = "";
  }
  if (arguments.inputs.empty()) bad_input("a folder or a manifest is required");
  std::error_code ignored;
  const std::filesystem::path capture = std::filesystem::path(arguments.inputs.front()) / "kiln-capture.json";
  if (std::filesystem::exists(capture, ignored)) arguments.inputs.front() = capture;
  if (is_capture(arguments.inputs.front())) check_capture(arguments);
  if (arguments.writes_folder() && arguments.output == "-")
    bad_input("bake writes a folder, so -o cannot be standard output");
  if (arguments.watch && arguments.state_file == "-") bad_input("--watch cannot read standard input again");
  if (arguments.ninja_file == "") arguments.ninja_file = arguments.output + "/build.ninja";
  if (!arguments.ninja_file && !arguments.list) return;
  if (arguments.ninja_file && arguments.list) bad_input("--emit-ninja and --list exclude each other");
  if (arguments.watch) bad_input("--emit-ninja and --list build nothing, so there is nothing to --watch");
  if (arguments.ninja_file && (!arguments.statistics_file.empty() || arguments.writes_rules() || arguments.prune)) {
    bad_input("--emit-ninja builds nothing, so it takes no --stats, -MD, -MF or --prune");
  }
}

/// Its input says what `kiln analyze` does.
void settle_analysis(Arguments& arguments) {
  const auto has_many = [](const std::string& path) {
    std::error_code ignored;
    return path.ends_with(".json") || path.ends_with(".jsonl") || is_capture(path) ||
           std::filesystem::is_directory(path, ignored);
  };
  if (arguments.output.empty() && !arguments.writes_summary())
    bad_input("-o is required, unless --format is text or json");
  if (arguments.output.empty()) arguments.output = "-";
  if (std::ranges::none_of(arguments.inputs, has_many)) return;
  if (arguments.inputs.size() > 1 || !arguments.shader_files.empty()) {
    bad_input("a folder, a manifest or a file of statistics must be given alone");
  }
  arguments.command = arguments.inputs.front().ends_with(".jsonl") ? Command::Overview : Command::Bake;
  if (arguments.command == Command::Overview && arguments.writes_summary())
    bad_input("a file of statistics has no source lines, so it gives only a page");
  if (arguments.command == Command::Overview || arguments.writes_summary()) return;
  std::error_code ignored;
  const std::filesystem::path page = arguments.overview_file = arguments.output;
  if (page == "-" || !page.has_filename() || std::filesystem::is_directory(page, ignored)) {
    bad_input("-o must name the overview's file, such as OUT.html; its pipelines' pages go to OUT.pages/");
  }
  arguments.output = std::filesystem::path(page).replace_extension(".pages");
}

void check_output_form(Arguments& arguments) {
  const bool has_format = std::ranges::count(arguments.spelled, "--mfmt") != 0;
  const bool stops = arguments.stop != Stop::Never;
  if (arguments.assembly && (has_format || stops)) bad_input("-S excludes -mfmt, -E and -M");
  if (arguments.stop == Stop::AfterText && arguments.writes_rules()) bad_input("-E takes no -MD or -MF; see -M");
  if (arguments.command != Command::Compile || arguments.assembly || stops) return;
  if (arguments.output.empty()) bad_input("-o is required, unless -S is given");
  if (!has_format && arguments.output.ends_with(".h")) arguments.container = Container::Header;
}

void check_combination(Arguments& arguments) {
  if (arguments.page) settle_analysis(arguments);
  // On a copy, since the default target must not overrule a manifest's.
  Settings settled = arguments;
  settle_targets(settled);
  for (const std::string& pass : arguments.passes) api::find_pass(pass);

  check_output_form(arguments);
  if (arguments.command == Command::Init && arguments.output.empty())
    arguments.output = std::filesystem::path(arguments.inputs.front()) / "kiln.json";
  if (arguments.output.empty()) arguments.output = "-";
  const bool baking = arguments.command == Command::Bake;
  const bool to_standard_output = arguments.output == "-";
  if (arguments.command == Command::Report) {
    if (arguments.inputs.size() != 2) bad_input("report takes two files");
    if (std::ranges::count(arguments.inputs, "-") == 2) bad_input("only one file can be standard input");
  } else if (arguments.command != Command::Compile && arguments.inputs.size() > 1) {
    bad_input("there is more than one input");
  }
  if (!baking && settled.targets.size() > 1) {
    bad_input(arguments.page ? "a pipeline's page is for one --target"
                             : "compile takes one --target; bake takes several");
  }
  if (baking) check_bake(arguments);
  if (arguments.command == Command::Compile && arguments.inputs.empty() && arguments.shader_files.empty()) {
    bad_input("FILE is required");
  }
  if (arguments.stop == Stop::AfterRule) return;
  if (!arguments.writes_rules() && (!arguments.dependency_target.empty() || arguments.phony_dependencies)) {
    bad_input("-MT and -MP need -MD or -MF");
  }
  if (to_standard_output && arguments.statistics_file == "-") bad_input("-o and --stats cannot share standard output");
  if (to_standard_output && arguments.writes_rules() &&
      (arguments.dependency_file.empty() || arguments.dependency_target.empty())) {
    bad_input("-MD and -MF need a file to make a rule for: name it with -o");
  }
}

/// Kiln reads the log back, and syncs the report.
void require_plain_file(std::string_view option, const std::string& path) {
  if (names_stream(path) || is_special_file(path)) bad_input(fmt::format("{} must name a regular file", option));
}

/// The layer has no way to stop a program for a slip in this list.
void check_hashes(const std::string& list) {
  const auto is_hash = [](std::string_view text) {
    return !text.empty() && text.size() <= 16 && text.find_first_not_of("0123456789abcdefABCDEF") == text.npos;
  };
  for (size_t start = 0, end = 0; end != std::string::npos; start = end + 1) {
    end = list.find(',', start);
    const std::string item = list.substr(start, end - start);
    const size_t dash = item.find('-');
    if (!is_hash(item.substr(0, dash)) || (dash != std::string::npos && !is_hash(item.substr(dash + 1))))
      bad_input(fmt::format("--pipelines takes hashes, their first digits, or ranges such as 80-bf, not '{}'", item));
  }
}

void check_launch(const Arguments& arguments) {
  if (arguments.program.empty()) bad_input("a program is required, after --");
  if (!arguments.layer.pipelines.empty()) check_hashes(arguments.layer.pipelines);
  const std::string& log = arguments.layer.log;
  if (log.empty()) return;
  require_plain_file("--log", log);
  const std::optional<FileIdentity> replaced = file_replaced_by(log);
  if (replaced && std::ranges::count(arguments.program, replaced, file_read_from) != 0)
    bad_input(fmt::format("the log {} is also in the program's command", log));
}

}  // namespace

void check_arguments(Arguments& arguments) {
  if (arguments.command == Command::Launch) return check_launch(arguments);
  if (arguments.command == Command::Run) return run::check_run(arguments);
  if (arguments.command == Command::SelfTest) return require_plain_file("-o", arguments.self_test.report);
  check_combination(arguments);
  check_overwrites(arguments);
}

}  // namespace kiln::cli
