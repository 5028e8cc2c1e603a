#include "cts/harness/driver.h"

#include <fmt/core.h>
#include <link.h>

#include <algorithm>
#include <regex>

#include "cts/harness/workers.h"
#include "cts/run/driver_choice.h"
#include "frontend/source.h"
#include "ir/diagnostic.h"

namespace kiln::cts {
namespace {

/// Of KILN_OPTIONS, ACO can follow the chip and the size of waves.
void choose_aco() {
  const char* given = std::getenv("KILN_OPTIONS");
  const std::string options = given ? given : "";
  if (!std::regex_match(options, std::regex(R"((\s*(--target[\s=]+\w+|--wave[\s=]+(32|64))\b)*\s*)")))
    bad_input("KILN_OPTIONS: with ACO, the only options are --target CHIP and --wave 32|64");
  prepare_stand_in(option_value(options, "--target"), option_value(options, "--wave") == "32");
  choose_driver(SimulatedDriver::Radv);
}

/// Asks in a process of its own, since one in which a driver has started threads cannot fork workers.
std::string ask_device(const Options& options, const std::function<std::string(const Capabilities&)>& question) {
  const auto ask = [&](size_t) -> Outcome {
    Instance instance(options.instance);
    return {Verdict::Pass, question(instance.device({}).capabilities())};
  };
  Outcome outcome;
  run_in_workers({1, 1, std::max(options.timeout, Options().timeout), ask,
                  [&](size_t, Outcome result) { outcome = std::move(result); }});
  if (outcome.verdict != Verdict::Pass) bad_input(std::string(frontend::trim(outcome.message)));
  return outcome.message;
}

/// A line for each, and then an empty one.
std::string loaded_libraries(const Capabilities&) {
  std::string lines;
  const auto add = [](dl_phdr_info* library, size_t, void* text) {
    if (std::filesystem::is_regular_file(library->dlpi_name))
      static_cast<std::string*>(text)->append(std::filesystem::canonical(library->dlpi_name)).append("\n");
    return 0;
  };
  dl_iterate_phdr(add, &lines);
  return lines + "\n";
}

}  // namespace

std::string start_driver(const Options& options) {
  if (options.compiler == "aco") {
    choose_aco();
  } else if (options.driver == "kiln") {
    choose_driver(SimulatedDriver::Kiln);
  }
  return ask_device(options, [](const Capabilities& device) {
    const VkPhysicalDeviceProperties& core = device.core.properties;
    return fmt::format("Device: {} ({:04x}:{:04x})\nDriver: {}, {}\n", core.deviceName, core.vendorID, core.deviceID,
                       device.v12.driverName, device.v12.driverInfo);
  });
}

std::map<std::string, std::string> driver_libraries(const Options& options) {
  const std::string answer = ask_device(options, loaded_libraries);
  std::map<std::string, std::string> versions;
  for (std::string_view lines = answer; lines.starts_with('/');) {
    const std::string path(frontend::take_line(lines));
    versions[path] = file_version(path);
  }
  return versions;
}

std::string file_version(const std::string& path) {
  return fmt::format("{} bytes, at {}", std::filesystem::file_size(path),
                     std::filesystem::last_write_time(path).time_since_epoch().count());
}

}  // namespace kiln::cts
