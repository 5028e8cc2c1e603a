#include "cts/run/driver_choice.h"

#include <dlfcn.h>
#include <fmt/core.h>
#include <strings.h>
#include <sys/auxv.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <fstream>
#include <sstream>
#include <vector>

#include "ir/diagnostic.h"

namespace kiln::cts {
namespace {

struct StubChip {
  const char* target;
  const char* mesa_name;
};
constexpr StubChip kStubChips[] = {
    {"gfx900", "vega10"}, {"gfx1030", "navi21"}, {"gfx1100", "navi31"}, {"gfx1150", "strix1"}, {"gfx1201", "gfx1201"}};

std::string built_file(const char* name) {
  const std::filesystem::path file = home_folder() / name;
  if (!std::filesystem::exists(file)) bad_input(file.string() + " is missing: build the project first");
  return file;
}

void prepend(const char* variable, const std::string& value, char separator) {
  const char* rest = std::getenv(variable);
  setenv(variable, (rest ? value + separator + rest : value).c_str(), 1);
}

const StubChip& stub_chip() {
  const char* name = std::getenv("AMDGPU_GPU_ID");
  for (const StubChip& chip : kStubChips) {
    if (name && strcasecmp(name, chip.mesa_name) == 0) return chip;
  }
  bad_input(
      "ACO's code needs Mesa's RADV on gfx900, gfx1030, gfx1100, gfx1150 or gfx1201: run this under `scripts/with-radv "
      "CHIP`");
}

/// The kernel's copy of the command line includes a dynamic loader that was run by name, and its options.
[[noreturn]] void restart_with(const std::string& library) {
  const char* preloads = std::getenv("LD_PRELOAD");
  if (preloads && std::string_view(preloads).starts_with(library)) bad_input("cannot preload " + library);
  prepend("LD_PRELOAD", library, ':');
  std::vector<char*> words;
  std::ifstream command_line("/proc/self/cmdline");
  for (std::string word; std::getline(command_line, word, '\0');) words.push_back(strdup(word.c_str()));
  words.push_back(nullptr);
  execv(std::filesystem::read_symlink("/proc/self/exe").c_str(), words.data());
  bad_input(fmt::format("cannot start again with the stand-in: {}", std::strerror(errno)));
}

}  // namespace

// Not /proc/self/exe, which names the dynamic loader where that started the program, as it does for Mesa 26.
std::filesystem::path home_folder() {
  return std::filesystem::canonical(reinterpret_cast<const char*>(getauxval(AT_EXECFN))).parent_path().parent_path();
}

void choose_driver(SimulatedDriver driver) {
  const std::string manifest = built_file(driver == SimulatedDriver::Radv ? "radv_icd.json" : "kiln_icd.json");
  setenv("VK_DRIVER_FILES", manifest.c_str(), 1);
  setenv("VK_ICD_FILENAMES", manifest.c_str(), 1);
  setenv("VK_LOADER_LAYERS_DISABLE", "~implicit~", 0);
}

void prepare_stand_in(const std::string& target, bool wave32) {
  const StubChip& chip = stub_chip();
  if (!target.empty() && target != chip.target && target != chip.mesa_name)
    bad_input(fmt::format("the options ask for {}, but RADV's chip is {}", target, chip.target));
  if (wave32 && std::string_view(chip.target) == "gfx900") bad_input("gfx900 has no wave32");
  setenv("KILN_STAND_IN_CHIP", chip.target, 1);
  if (!dlsym(RTLD_DEFAULT, "kiln_stand_in_report")) restart_with(built_file("lib/libkiln_stand_in.so"));
  // The simulator has no compressed images, and culling in the vertex shader would inflate ACO's counts.
  prepend("RADV_DEBUG", "nodcc,nohiz,nofmask,nofastclears,nonggc", ',');
  if (wave32) prepend("RADV_PERFTEST", "cswave32,pswave32,gewave32", ',');
  setenv("MESA_SHADER_CACHE_DISABLE", "true", 1);
}

std::string option_value(const std::string& options, std::string_view option) {
  std::string spaced = options, value;
  std::ranges::replace(spaced, '=', ' ');
  std::istringstream words(spaced);
  for (std::string word; words >> word;) {
    if (word == option) words >> value;
  }
  return value;
}

}  // namespace kiln::cts
