// A Mesa that is newer than the system's C library runs only on the dynamic loader that comes with it. Preloaded, this
// starts each program again on that loader, so that scripts and child processes can use the driver too.
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <vector>

namespace {

[[gnu::constructor]] void relaunch(int count, char** words) {
  const char* loader = std::getenv("KILN_MESA_LOADER");
  const char* libraries = std::getenv("KILN_MESA_LIBRARIES");
  const char* preloads = std::getenv("KILN_MESA_PRELOADS");
  if (!loader || !libraries || !preloads || count == 0) return;
  const std::filesystem::path program = std::filesystem::read_symlink("/proc/self/exe");
  if (std::filesystem::equivalent(program, loader)) return;

  // The loader's option replaces LD_LIBRARY_PATH, which the program may need.
  const char* own_libraries = std::getenv("LD_LIBRARY_PATH");
  const std::string path = own_libraries ? std::string(libraries) + ":" + own_libraries : libraries;
  std::vector<const char*> command = {loader,   "--library-path", path.c_str(), "--preload",
                                      preloads, "--argv0",        words[0],     program.c_str()};
  command.insert(command.end(), words + 1, words + count + 1);
  execv(loader, const_cast<char**>(command.data()));
  std::perror(loader);
  _exit(EXIT_FAILURE);
}

}  // namespace
