// kiln-generate: runs generated programs on a Vulkan driver, and compares their results with the IR interpreter's.
#include <fmt/core.h>

#include <CLI/CLI.hpp>
#include <thread>

#include "cts/generate/campaign.h"

namespace kiln::cts::generate {
namespace {

constexpr int kBadUsage = 2;

void declare(CLI::App& app, Campaign& campaign) {
  Settings& settings = campaign.settings;
  campaign.jobs = std::max(std::thread::hardware_concurrency(), 1U);
  app.add_option("--first", campaign.first_seed, "The first seed (default: 0)")->check(CLI::NonNegativeNumber);
  app.add_option("--count", campaign.count, "How many programs to run (default: 1000)")->check(CLI::Range(1, 1 << 30));
  app.add_option("--target", settings.target, "The chip to compile for (default: gfx1030)");
  app.add_option_function<std::string>(
         "--driver", [&](const std::string& name) { settings.on_system_driver = name == "system"; },
         "Kiln's driver (the default), or the loader's first device")
      ->check(CLI::IsMember({"kiln", "system"}));
  app.add_flag("!--no-check", settings.check, "Compile without --check, so that only running the code finds a fault");
  app.add_flag("--force-spill", settings.always_spill, "Force spilling in every program, not in one of ten");
  app.add_option("--validate-every", settings.validate_every, "Check every Nth program with SPIRV-Tools (default: 50)")
      ->check(CLI::Range(1, 1 << 30));
  app.add_option("-o,--output", campaign.folder, "The folder for the scripts of failures (default: the current one)");
  app.add_option("--reduce", campaign.reductions, "How many failures to reduce and write (default: 3)")
      ->check(CLI::NonNegativeNumber);
  app.add_flag("--write-all", campaign.writes_all, "Write every program's script as it is, and run nothing");
  app.add_option("-j,--jobs", campaign.jobs, "Programs to run at once (default: one for each core)")
      ->check(CLI::Range(1, 256));
}

}  // namespace
}  // namespace kiln::cts::generate

int main(int argc, char** argv) {
  namespace generate = kiln::cts::generate;
  generate::Campaign campaign;
  CLI::App app("Runs generated shaders on a Vulkan driver, and compares the results with the IR interpreter's.",
               "kiln-generate");
  try {
    generate::declare(app, campaign);
    app.parse(argc, argv);
    return generate::run(campaign) ? 0 : 1;
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : generate::kBadUsage;
  } catch (const std::exception& error) {
    fmt::print(stderr, "kiln-generate: {}\n", error.what());
    return 1;
  }
}
