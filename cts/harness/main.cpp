// kiln-cts: runs test scripts, or the Khronos CTS, on a Vulkan driver.
#include <fmt/core.h>

#include <filesystem>
#include <fstream>

#include "cts/deqp/case_list.h"
#include "cts/deqp/run.h"
#include "cts/deqp/summary.h"
#include "cts/harness/driver.h"
#include "cts/harness/json_results.h"
#include "cts/harness/junit.h"
#include "cts/harness/outputs.h"
#include "cts/harness/scripts.h"
#include "ir/diagnostic.h"

namespace kiln::cts {
namespace {

/// The cases that went against the known failures, in the form that `--list` reads.
std::string surprises(const Report& report, bool are_files) {
  std::string lines;
  for (size_t i = 0; i < report.cases().size(); ++i) {
    const std::string& name = report.cases()[i].name;
    if (report.is_surprise(i)) lines += (are_files ? std::filesystem::absolute(name).string() : name) + "\n";
  }
  return lines;
}

void write_file(const std::string& path, const std::function<std::string()>& text) {
  if (!path.empty() && !(std::ofstream(path) << text() << std::flush)) bad_input("cannot write " + path);
}

bool run(const Options& options) {
  if (options.describe_only) {
    fmt::print("{}", start_driver(options));
    return true;
  }
  const bool are_scripts = options.deqp.path.empty();
  const std::vector<Case> cases =
      are_scripts ? find_cases(options.selection) : find_deqp_cases(options.deqp, options.selection);
  if (cases.empty()) bad_input("no case is selected");
  if (options.names_only) {
    for (const Case& selected : cases) fmt::print("{}\n", selected.name);
    return true;
  }
  prepare_outputs(options, cases);
  const Report report = are_scripts ? run_scripts(options, cases) : run_deqp(options, cases);
  if (!are_scripts) fmt::print("{}", summarise_groups(report));
  const bool is_as_expected = report.finish(options.least_spilling_percent);
  write_file(options.json, [&] { return json_results(cases, report.outcomes()); });
  write_file(options.junit, [&] { return junit(report, are_scripts ? '/' : '.'); });
  write_file(options.failures_list, [&] { return surprises(report, are_scripts); });
  return is_as_expected;
}

}  // namespace
}  // namespace kiln::cts

int main(int argc, char** argv) {
  try {
    const auto parsed = kiln::cts::parse_options(argc, argv);
    if (const int* status = std::get_if<int>(&parsed)) return *status;
    return kiln::cts::run(std::get<kiln::cts::Options>(parsed)) ? 0 : 1;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "kiln-cts: %s\n", error.what());
    return 1;
  }
}
