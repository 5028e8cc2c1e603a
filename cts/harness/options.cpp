// The command line of kiln-cts.
#include "cts/harness/options.h"

#include <CLI/CLI.hpp>
#include <regex>
#include <thread>

namespace kiln::cts {
namespace {

void read_shard(const std::string& text, Selection& selection) {
  std::smatch numbers;
  if (std::regex_match(text, numbers, std::regex(R"((\d{1,6})/(\d{1,6}))"))) {
    selection.shard = std::stoi(numbers[1]);
    selection.shard_count = std::stoi(numbers[2]);
  }
  if (numbers.empty() || selection.shard == 0 || selection.shard > selection.shard_count)
    throw CLI::ValidationError("--shard takes I/N with I from 1 to N, not '" + text + "'");
}

void add_selection(CLI::App& app, Options& options) {
  Selection& selection = options.selection;
  app.add_option("PATH", selection.paths,
                 "A script, a folder of scripts, or FILE.test:GROUP.CASE; with --deqp, a case, a group or a pattern");
  app.add_option("--list", selection.lists, "A file with one PATH a line, relative to that file")
      ->allow_extra_args(false);
  app.add_option("--match", selection.matches, "Only cases whose name contains this text (repeat for alternatives)")
      ->allow_extra_args(false);
  app.add_option("--every", selection.every, "Only every Nth case")->check(CLI::Range(1u, 1000000u));
  CLI::Option* fraction = app.add_option("--fraction", selection.fraction, "Only about one case in N, drawn by name")
                              ->check(CLI::Range(1u, 1000000u));
  app.add_option("--seed", selection.seed, "Draws another fraction (default: 0)")->needs(fraction);
  app.add_option_function<std::string>(
         "--shard", [&](const std::string& text) { read_shard(text, selection); },
         "Take every Nth case, starting with the Ith")
      ->type_name("I/N");
  app.add_flag("--names", options.names_only, "Print the names of the selected cases, and run nothing");
}

void add_running(CLI::App& app, Options& options) {
  app.add_option("--driver", options.driver,
                 "kiln (the default): Kiln on its simulator; system: the loader's first device; radv: its first with "
                 "Mesa's RADV")
      ->check(CLI::IsMember({"kiln", "system", "radv"}));
  app.add_flag("--describe", options.describe_only, "Print the device and its driver, and run nothing");
  app.add_option("--compiler", options.compiler, "kiln (the default), or aco: Mesa's RADV on Kiln's simulator")
      ->check(CLI::IsMember({"kiln", "aco"}));
  app.add_option("-j,--jobs", options.jobs, "Cases to run at once (default: one for each core)")
      ->check(CLI::Range(1, 256));
  app.add_option("--timeout", options.timeout, "Seconds after which a case fails (default: 120)")
      ->check(CLI::PositiveNumber);
}

void add_results(CLI::App& app, Options& options) {
  app.add_flag("--fail-skips", options.fail_skips, "Count a skipped case as a failure");
  app.add_option("--known-failures,--baseline", options.known_failures,
                 "A file of NAME REASON lines, or with --deqp of NAME,STATUS: exactly these must fail")
      ->allow_extra_args(false);
  app.add_option("--junit", options.junit, "Write the results to this file as JUnit XML");
  app.add_option("--json", options.json,
                 "Write a JSON line for each case to this file, and time scripts by GPU timestamps");
  app.add_option("--write-failures", options.failures_list,
                 "Write the unexpected results' names to this file, for --list");
  app.add_flag("-v,--verbose", options.verbose, "Print passes too");
}

void add_script_options(CLI::App& app, Options& options) {
  app.add_flag("--validate", options.instance.validate, "Fail a case on any error from the Khronos validation layer");
  app.add_flag("--ignore-format-limits", options.instance.ignore_format_limits,
               "Run cases whose formats or sample counts the driver does not advertise, as Amber does");
  app.add_option("--undefined-outputs", options.undefined_outputs,
                 "A file of NAME REASON lines, in place of the built-in one: cases that may output undefined values");
  app.add_option("--require-spills", options.least_spilling_percent,
                 "Fail unless this percentage of the passing cases executed a spill and a fill")
      ->check(CLI::Range(0, 100));
  app.add_option("--pictures", options.pictures, "Write the images of failed expectations to this folder, as PNG");
}

void add_deqp_options(CLI::App& app, Options& options) {
  CLI::Option* deqp = app.add_option("--deqp", options.deqp.path, "Run the Khronos CTS: the path of its deqp-vk");
  for (const char* name : {"--validate", "--ignore-format-limits", "--require-spills", "--pictures"})
    deqp->excludes(name);
  app.add_option("--deqp-option", options.deqp.options, "Pass this to deqp-vk, as in --deqp-option=--deqp-base-seed=7")
      ->allow_extra_args(false)
      ->needs(deqp);
  app.add_option("--skips", options.skips, "A file of regular expressions: cases that are not to run")
      ->allow_extra_args(false)
      ->needs(deqp);
  app.add_option("--resume", options.journal, "Keep each result in this file, and run only the cases that it lacks")
      ->needs(deqp);
  app.add_option("--keep-shaders", options.kept_shaders,
                 "Keep each case's log, shaders and state in this folder, and print how to compile them")
      ->needs(deqp)
      ->excludes("--resume");
}

}  // namespace

std::variant<Options, int> parse_options(int argc, char** argv) {
  constexpr int kBadUsage = 2;
  Options options{.jobs = std::max(std::thread::hardware_concurrency(), 1u), .program = argv[0]};
  CLI::App app("Runs AmberScript, VkScript and shader-library tests, or the Khronos CTS, on a Vulkan driver.",
               "kiln-cts");
  add_selection(app, options);
  add_running(app, options);
  add_results(app, options);
  app.option_defaults()->group("Scripts");
  add_script_options(app, options);
  app.option_defaults()->group("The Khronos CTS");
  add_deqp_options(app, options);
  try {
    app.parse(argc, argv);
    if (options.selection.paths.empty() && options.selection.lists.empty() && !options.describe_only)
      throw CLI::RequiredError("A PATH or --list");
    if (options.driver != "kiln" && options.compiler == "aco")
      throw CLI::ExcludesError("--compiler aco", "--driver " + options.driver);
    if (options.driver == "radv" && !options.deqp.path.empty())
      throw CLI::ValidationError("with --deqp, use --driver system, and --deqp-option=--deqp-vk-device-id=N to choose");
    options.instance.radv_only = options.driver == "radv";
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : kBadUsage;
  }
  return options;
}

}  // namespace kiln::cts
