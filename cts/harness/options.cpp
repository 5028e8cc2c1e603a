// The command line of kiln-cts.
#include "cts/harness/options.h"

#include <CLI/CLI.hpp>
#include <thread>

namespace kiln::cts {

std::variant<Options, int> parse_options(int argc, char** argv) {
  constexpr int kBadUsage = 2;
  Options options{.jobs = std::max(std::thread::hardware_concurrency(), 1u)};
  Selection& selection = options.selection;
  CLI::App app("Runs AmberScript, VkScript and shader-library tests on a Vulkan driver.", "kiln-cts");
  app.add_option("PATH", selection.paths, "A script, a folder of scripts, or FILE.test:GROUP.CASE");
  app.add_option("--list", selection.lists, "A file with one PATH a line, relative to that file")
      ->allow_extra_args(false);
  app.add_option("--match", selection.matches, "Only cases whose name contains this text (repeat for alternatives)")
      ->allow_extra_args(false);
  app.add_option("--every", selection.every, "Only every Nth case")->check(CLI::Range(1u, 1000000u));
  app.add_flag("--names", options.names_only, "Print the names of the selected cases, and run nothing");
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
  app.add_flag("--validate", options.instance.validate, "Fail a case on any error from the Khronos validation layer");
  app.add_flag("--ignore-format-limits", options.instance.ignore_format_limits,
               "Run cases whose formats or sample counts the driver does not advertise, as Amber does");
  app.add_flag("--fail-skips", options.fail_skips, "Count a skipped case as a failure");
  app.add_option("--known-failures", options.known_failures, "A file of NAME REASON lines: exactly these must fail");
  app.add_option("--undefined-outputs", options.undefined_outputs,
                 "A file of NAME REASON lines, in place of the built-in one: cases that may output undefined values");
  app.add_option("--require-spills", options.least_spilling_percent,
                 "Fail unless this percentage of the passing cases executed a spill and a fill")
      ->check(CLI::Range(0, 100));
  app.add_option("--junit", options.junit, "Write the results to this file as JUnit XML");
  app.add_option("--json", options.json,
                 "Time the cases by GPU timestamps, and write a JSON line for each to this file");
  app.add_option("--write-failures", options.failures_list,
                 "Write the unexpected results' names to this file, for --list");
  app.add_option("--pictures", options.pictures, "Write the images of failed expectations to this folder, as PNG");
  app.add_flag("-v,--verbose", options.verbose, "Print passes too");
  try {
    app.parse(argc, argv);
    if (selection.paths.empty() && selection.lists.empty() && !options.describe_only)
      throw CLI::RequiredError("A PATH or --list");
    if (options.driver != "kiln" && options.compiler == "aco")
      throw CLI::ExcludesError("--compiler aco", "--driver " + options.driver);
    options.instance.radv_only = options.driver == "radv";
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : kBadUsage;
  }
  return options;
}

}  // namespace kiln::cts
