// The kiln program: its commands.

#include <charconv>

#include "api/compiled.h"
#include "api/passes.h"
#include "api/targets.h"
#include "cli/analyze/pages.h"
#include "cli/arguments.h"
#include "cli/bake/build.h"
#include "cli/bake/ninja.h"
#include "cli/bake/output.h"
#include "cli/bake/watch.h"
#include "cli/folder/init.h"
#include "cli/glslc/preprocess.h"
#include "cli/gpu/launch.h"
#include "cli/run/entry.h"
#include "cli/system/files.h"
#include "cli/system/process.h"
#include "frontend/source.h"

namespace kiln::cli {
namespace {

object::Pipeline read_pipeline(const std::string& path) {
  const std::string bytes = read_input(path);
  return api::load_pipeline({reinterpret_cast<const uint8_t*>(bytes.data()), bytes.size()});
}

std::string optimize_text(const std::string& path, const Arguments& arguments) {
  api::Options options = arguments.options;
  if (!arguments.targets.empty()) options.target = arguments.targets.front();
  const std::string name = input_name(path);
  const std::string text = frontend::decode_text(read_input(path), name);
  try {
    return api::run_passes(text, arguments.passes, options);
  } catch (const Error& error) {
    const std::string_view message = error.what();
    const size_t place_size = message.find_first_not_of("0123456789:");
    size_t line = 0;
    std::from_chars(message.data(), message.data() + message.size(), line);
    if (line == 0 || place_size == std::string_view::npos || error.kind() == ErrorKind::Internal) throw;
    frontend::fail({name, line, text}, frontend::trim(message.substr(place_size)));
  }
}

/// The output of a command that turns one file into text.
std::string filter(const Arguments& arguments) {
  const std::string& input = arguments.inputs.front();
  if (arguments.command == Command::Optimize) return optimize_text(input, arguments);
  const object::Pipeline pipeline = read_pipeline(input);
  std::string text =
      arguments.command == Command::Inspect ? api::metadata_listing(pipeline) : api::assembly_listing(pipeline);
  return text.ends_with('\n') ? text : text + "\n";
}

std::string list_passes() {
  std::string text;
  for (const api::PassName& pass : api::pass_names())
    text.append(pass.name).append(pass.optional ? " optional\n" : "\n");
  return text;
}

std::string overview_of(const std::string& path) {
  const JsonFile statistics{path, read_input(path)};
  check_statistics(statistics);
  return analyze::overview_page(path, frontend::decode_text(statistics.text, path), "");
}

std::string text_of(const Arguments& arguments) {
  if (arguments.command == Command::Overview) return overview_of(arguments.inputs.front());
  if (arguments.command == Command::ListPasses) return list_passes();
  if (arguments.command == Command::ListTargets) return api::describe_targets();
  return filter(arguments);
}

Status report(const Arguments& arguments) {
  const auto read = [&](size_t index) {
    return JsonFile{input_name(arguments.inputs[index]), read_input(arguments.inputs[index])};
  };
  Report result = compare_statistics(read(0), read(1));
  result.regressions = find_regressions(result, arguments.thresholds);
  write_output(arguments.output, format_report(result, arguments.report_format, arguments.shaders_named));
  for (const std::string& warning : result.warnings) print_diagnostic("kiln: warning: " + warning + "\n");
  for (const std::string& regression : result.regressions) print_diagnostic("kiln: regression: " + regression + "\n");
  return result.regressions.empty() ? Status::Success : Status::BadInput;
}

std::string list_outputs(const Plan& plan, const Arguments& arguments) {
  std::string text;
  for (const Job& job : plan.jobs) {
    for (const std::string& target : job.recipe->settings.targets)
      text += output_path(arguments, job.name, target) + "\n";
  }
  return text;
}

Status bake(const Arguments& arguments) {
  if (arguments.watch) watch(arguments);
  Sightings sightings;
  const Plan plan = make_plan(arguments, sightings);
  if (arguments.stop != Stop::Never) {
    OutputGuard guard(plan, arguments);
    preprocess(plan.jobs.front(), arguments, guard);
  } else if (arguments.command == Command::Init) {
    write_manifest(plan, arguments);
  } else if (arguments.list) {
    write_output("-", list_outputs(plan, arguments));
  } else if (arguments.ninja_file) {
    OutputGuard(plan, arguments).write(*arguments.ninja_file, ninja_text(plan, arguments));
  } else {
    return build(plan, arguments, sightings);
  }
  return Status::Success;
}

Status perform(const Arguments& arguments) {
  // These start other programs, which must not inherit the limits and signals that Kiln sets for itself.
  if (arguments.command == Command::Launch) launch(arguments.program, arguments.layer);
  if (arguments.command == Command::SelfTest) return self_test(arguments.self_test);
  if (arguments.command == Command::Run) return run::enter(arguments.command_line);
  prepare_process();
  if (arguments.command == Command::Report) return report(arguments);
  if (arguments.command == Command::Compile || arguments.command == Command::Init || arguments.command == Command::Bake)
    return bake(arguments);
  write_output(arguments.output, text_of(arguments));
  return Status::Success;
}

Status run_program(int count, const char* const* words) {
  Arguments arguments;
  try {
    const std::optional<Status> finished = parse_arguments(count, words, arguments);
    return finished ? *finished : perform(arguments);
  } catch (...) {
    const Failure failure = current_failure(arguments.inputs.empty() ? "kiln" : input_name(arguments.inputs.front()));
    print_diagnostic(failure.message + "\n");
    return failure.status;
  }
}

}  // namespace
}  // namespace kiln::cli

int main(int count, char** words) { return static_cast<int>(kiln::cli::run_program(count, words)); }
