// kiln-cts: runs test scripts on a Vulkan driver.
#include <fmt/core.h>

#include <algorithm>
#include <fstream>
#include <regex>

#include "cts/harness/json_results.h"
#include "cts/harness/options.h"
#include "cts/harness/report.h"
#include "cts/harness/workers.h"
#include "cts/run/driver_choice.h"
#include "cts/run/execute.h"
#include "cts/run/shaders.h"
#include "frontend/source.h"
#include "ir/diagnostic.h"

namespace kiln::cts {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kUndefinedOutputs =
#include "undefined_outputs.inc"
    ;

/// Of KILN_OPTIONS, ACO can follow the chip and the size of waves.
void choose_aco() {
  const char* given = std::getenv("KILN_OPTIONS");
  const std::string options = given ? given : "";
  if (!std::regex_match(options, std::regex(R"((\s*(--target[\s=]+\w+|--wave[\s=]+(32|64))\b)*\s*)")))
    bad_input("KILN_OPTIONS: with ACO, the only options are --target CHIP and --wave 32|64");
  prepare_stand_in(option_value(options, "--target"), option_value(options, "--wave") == "32");
  choose_driver(SimulatedDriver::Radv);
}

/// Chooses the driver and tries it once, in a process of its own: one that has started threads cannot fork workers.
/// Gives a description of it, and whatever it printed.
std::string start_driver(const Options& options) {
  if (options.compiler == "aco") {
    choose_aco();
  } else if (options.driver == "kiln") {
    choose_driver(SimulatedDriver::Kiln);
  }
  const auto start = [&](size_t) -> Outcome {
    Instance instance(options.instance);
    const Capabilities& device = instance.device({}).capabilities();
    const VkPhysicalDeviceProperties& core = device.core.properties;
    return {Verdict::Pass, fmt::format("Device: {} ({:04x}:{:04x})\nDriver: {}, {}\n", core.deviceName, core.vendorID,
                                       core.deviceID, device.v12.driverName, device.v12.driverInfo)};
  };
  Outcome outcome;
  run_in_workers({1, 1, std::max(options.timeout, Options().timeout), start,
                  [&](size_t, Outcome result) { outcome = std::move(result); }});
  if (outcome.verdict != Verdict::Pass) bad_input(std::string(frontend::trim(outcome.message)));
  return outcome.message;
}

Annotations read_annotations(const std::string& path, std::string_view built_in) {
  return path.empty() ? Annotations(built_in, "the built-in list") : Annotations(frontend::read_text(path), path);
}

std::string picture_prefix(const Options& options, std::string name) {
  if (options.pictures.empty()) return "";
  constexpr size_t kLongestName = 160;
  std::ranges::replace(name, '/', '_');
  return fs::path(options.pictures) / name.substr(name.size() - std::min(name.size(), kLongestName));
}

void write_file(const std::string& path, const std::string& text) {
  if (!path.empty() && !(std::ofstream(path) << text << std::flush)) bad_input("cannot write " + path);
}

bool run(const Options& options) {
  if (options.describe_only) {
    fmt::print("{}", start_driver(options));
    return true;
  }
  const std::vector<Case> cases = find_cases(options.selection);
  if (cases.empty()) bad_input("no case is selected");
  if (options.names_only) {
    for (const Case& selected : cases) fmt::print("{}\n", selected.name);
    return true;
  }
  const Annotations undefined_outputs = read_annotations(options.undefined_outputs, kUndefinedOutputs);
  Report report(cases, read_annotations(options.known_failures, ""), options.verbose);
  if (!options.pictures.empty()) fs::create_directories(options.pictures);
  start_driver(options);
  if (cases.size() > options.jobs) warm_up_compiler();

  std::optional<Instance> instance;  // Each worker makes its own.
  const auto run_case = [&](size_t index) {
    if (!instance) instance.emplace(options.instance);
    const Case& current = cases[index];
    return execute(*instance, current.load,
                   {.undefined_output_is_warning = undefined_outputs.reason_for(current.name) != nullptr,
                    .picture_prefix = picture_prefix(options, current.name),
                    .timed = !options.json.empty()});
  };
  run_in_workers({cases.size(), options.jobs, options.timeout, run_case, [&](size_t index, Outcome outcome) {
                    if (options.fail_skips && outcome.verdict == Verdict::Skip) outcome.verdict = Verdict::Fail;
                    report.add(index, std::move(outcome));
                  }});

  const bool is_as_expected = report.finish(options.least_spilling_percent);
  write_file(options.json, json_results(cases, report.outcomes()));
  write_file(options.junit, report.junit());
  write_file(options.failures_list, report.surprises());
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
