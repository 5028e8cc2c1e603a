// `kiln run`, from top to bottom.
#include <fmt/core.h>

#include "cli/bake/plan.h"
#include "cli/run/checking.h"
#include "cli/run/entry.h"
#include "cli/run/formats/data_files.h"
#include "cli/run/options.h"
#include "cli/run/outputs.h"
#include "cli/run/profile/profiler.h"
#include "cli/run/program.h"
#include "cli/run/run_file.h"
#include "cli/run/shader/listing.h"
#include "cli/system/files.h"
#include "cli/system/process.h"

namespace kiln::cli::run {
namespace {

/// The options of the back end, as the driver takes them.
std::string compiler_options(const Settings& settings) {
  std::string text = "--target " + settings.targets.front();
  for (auto word = settings.spelled.begin(); word != settings.spelled.end(); ++word) {
    const auto option = std::ranges::find(api::option_spellings(), *word, &api::OptionSpelling::name);
    if (option == api::option_spellings().end()) continue;
    text += " " + *word;
    if (!option->value_name.empty()) text += (option->name.starts_with("--") ? " " : "") + *++word;
  }
  return text;
}

void print_notes(const Workload& workload, bool has_other_outputs) {
  for (const std::string& note : workload.notes) print_diagnostic(fmt::format("kiln: default: {}\n", note));
  if (workload.outputs.empty() && !has_other_outputs)
    print_diagnostic("kiln: note: nothing will be written; see -o, --save and --print\n");
}

Status run_pipeline(const Arguments& arguments, const RunSettings& settings, const std::string& run_file,
                    const std::string& home) {
  Sightings sightings;
  const Plan plan = make_plan(arguments, sightings);
  const Job& job = plan.jobs.front();
  Subprocess process;
  std::vector<Input> sources;
  const LoadedPipeline loaded = load_pipeline(job, process, sources, nullptr);
  print_diagnostic(loaded.warnings);

  const Program program(loaded, settings, arguments.output);
  if (settings.list) {
    write_output("-", list_interface(program.interface));
    return Status::Success;
  }
  DataFiles files(process);
  const Workload workload = make_workload(program, settings, files);

  std::vector<std::string> inputs = files.paths();
  inputs.push_back(run_file);
  for (const Input& source : sources) inputs.push_back(source.path);
  check_outputs(workload, settings.other_outputs(), inputs);
  if (!arguments.quiet) print_notes(workload, settings.needs_profile());

  const DriverOptions driver{settings.system_driver ? "" : home + "/kiln_icd.json",
                             compiler_options(job.recipe->settings), arguments.threads, settings.instruction_limit,
                             !arguments.quiet};
  // The checks come first, since they may explain why the simulator stops the run itself.
  const check::Outcome checked = check_workload(program, workload, settings, driver);
  write_output("-", checked.printed);
  print_diagnostic(checked.diagnostics);
  if ((checked.has_errors || checked.has_warnings) && !arguments.quiet && !workload.notes.empty())
    print_diagnostic("kiln: note: the defaults above are made up and may be the cause; give real inputs to be sure\n");
  Execution execution(workload, driver);
  const Profiler profiler(job, program, workload, settings);
  const VkSimulationReportKILN report = profiler.run(execution);
  print_diagnostic(checked.failure);
  if (*report.pWarning != '\0' && !checked.has_errors)
    print_diagnostic(fmt::format("{}: warning: {}\n", job.subject(), report.pWarning));
  if (!arguments.quiet && shows_only_background(workload, execution)) {
    print_diagnostic(
        "kiln: note: the whole frame has the background colour; if nothing was drawn, the fragment shader was not "
        "checked either; see --set and --mesh\n");
  }
  write_outputs(workload, execution);
  profiler.report(execution);
  return checked.has_errors ? Status::BadInput : Status::Success;
}

std::optional<Status> parse_words(const std::vector<std::string>& command_line, Arguments& arguments) {
  std::vector<const char*> words = {"kiln"};
  for (const std::string& word : command_line) words.push_back(word.c_str());
  arguments = {};
  return parse_arguments(static_cast<int>(words.size()), words.data(), arguments);
}

Status run_command(const std::string& home, const std::vector<std::string>& command_line) {
  Arguments arguments;
  try {
    prepare_process();
    if (const std::optional<Status> status = parse_words(command_line, arguments)) return *status;
    const std::vector<Assignment> typed = read_settings(arguments).assignments;
    const std::string run_file = find_run_file(arguments);
    if (!run_file.empty()) {
      if (const std::optional<Status> status = parse_words(expand_run_file(run_file, arguments), arguments))
        return *status;
    }
    RunSettings settings = read_settings(arguments);
    put_typed_last(settings.assignments, typed);
    return run_pipeline(arguments, settings, run_file, home);
  } catch (...) {
    const Failure failure = current_failure(arguments.inputs.size() == 1 ? input_name(arguments.inputs[0]) : "kiln");
    print_diagnostic(failure.message + "\n");
    return failure.status;
  }
}

}  // namespace
}  // namespace kiln::cli::run

int kiln_run(const char* home, int count, const char* const* words) {
  return static_cast<int>(kiln::cli::run::run_command(home, {words + 1, words + count}));
}
