#include "cli/run/entry.h"

#include <dlfcn.h>

#include <filesystem>

#include "cli/gpu/layer_setup.h"
#include "frontend/source.h"

namespace kiln::cli::run {

Status enter(const std::vector<std::string>& command_line) {
  // The simulator's files lie in an installation as they do in a build folder, but further down.
  const std::filesystem::path prefix = installed_path("");
  for (const std::filesystem::path& home : {prefix / KILN_PRIVATE_FOLDER, prefix}) {
    const std::string path = home / "lib/libkiln_run.so";
    std::error_code ignored;
    if (!std::filesystem::exists(path, ignored)) continue;
    void* const module = dlopen(path.c_str(), RTLD_NOW);
    if (module == nullptr) frontend::fail({path}, dlerror());
    std::vector<const char*> words = {"kiln"};
    for (const std::string& word : command_line) words.push_back(word.c_str());
    const auto command = reinterpret_cast<decltype(&kiln_run)>(dlsym(module, "kiln_run"));
    return static_cast<Status>(command(home.c_str(), static_cast<int>(words.size()), words.data()));
  }
  frontend::fail({"kiln"},
                 "`kiln run` needs the simulator, which this Kiln lacks: build the target kiln_run with "
                 "KILN_SIMULATOR on, or install the component `simulator`");
}

}  // namespace kiln::cli::run
