#include "cli/gpu/child.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <spawn.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstring>
#include <filesystem>

#include "frontend/source.h"

namespace kiln::cli {
namespace {

std::vector<std::string> environment_with(const Environment& changes) {
  std::vector<std::string> entries;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    if (!changes.contains(std::string(*entry, std::strcspn(*entry, "=")))) entries.emplace_back(*entry);
  }
  for (const auto& [name, value] : changes) {
    if (!value.empty()) entries.push_back(fmt::format("{}={}", name, value));
  }
  return entries;
}

std::vector<char*> c_strings(const std::vector<std::string>& words) {
  std::vector<char*> pointers(words.size() + 1);
  for (size_t i = 0; i < words.size(); ++i) pointers[i] = const_cast<char*>(words[i].c_str());
  return pointers;
}

/// Returns errno, or 0.
int spawn(pid_t& child, const std::vector<std::string>& command, const std::vector<std::string>& environment,
          const std::string& output, const sigset_t& mask) {
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setsigmask(&attributes, &mask);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  if (!output.empty()) {
    posix_spawn_file_actions_addopen(&files, STDOUT_FILENO, output.c_str(), O_WRONLY | O_CREAT | O_TRUNC, 0600);
    posix_spawn_file_actions_adddup2(&files, STDOUT_FILENO, STDERR_FILENO);
  }
  const int error = posix_spawnp(&child, command.front().c_str(), &files, &attributes, c_strings(command).data(),
                                 c_strings(environment).data());
  posix_spawn_file_actions_destroy(&files);
  posix_spawnattr_destroy(&attributes);
  return error;
}

ChildEnding wait_for(pid_t child, const sigset_t& awaited) {
  int status = 0;
  while (waitpid(child, &status, WNOHANG) == 0) {
    siginfo_t info{};
    const int signal = sigwaitinfo(&awaited, &info);
    // The terminal has sent its keys' signals to the child too.
    const bool is_from_keys = info.si_code == SI_KERNEL && (signal == SIGINT || signal == SIGQUIT);
    if (signal > 0 && signal != SIGCHLD && !is_from_keys) kill(child, signal);
  }
  return WIFSIGNALED(status) ? ChildEnding{.signal = WTERMSIG(status)} : ChildEnding{.status = WEXITSTATUS(status)};
}

}  // namespace

std::string ChildEnding::describe() const {
  if (start_error != 0) return fmt::format("cannot be started: {}", std::strerror(start_error));
  return signal != 0 ? fmt::format("ended by a signal: {}", strsignal(signal))
                     : fmt::format("ended with status {}", status);
}

ChildEnding run_child(const std::vector<std::string>& command, const Environment& changes, const std::string& output) {
  std::signal(SIGCHLD, SIG_DFL);  // Were it inherited as ignored, the child's status would be lost.
  sigset_t awaited, original;
  sigemptyset(&awaited);
  for (const int signal : {SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2}) sigaddset(&awaited, signal);
  sigprocmask(SIG_BLOCK, &awaited, &original);
  pid_t child = 0;
  const int error = spawn(child, command, environment_with(changes), output, original);
  const ChildEnding ending = error != 0 ? ChildEnding{.start_error = error} : wait_for(child, awaited);
  sigprocmask(SIG_SETMASK, &original, nullptr);
  return ending;
}

void end_likewise(const ChildEnding& ending) {
  constexpr int kNotExecutable = 126, kNotFound = 127, kSignalBase = 128;
  std::fflush(nullptr);
  if (ending.start_error != 0) _exit(ending.start_error == ENOENT ? kNotFound : kNotExecutable);
  if (ending.signal == 0) _exit(ending.status);
  prctl(PR_SET_DUMPABLE, 0);  // Kiln's core file would replace the program's.
  std::signal(ending.signal, SIG_DFL);
  std::raise(ending.signal);
  _exit(kSignalBase + ending.signal);
}

ScratchFolder::ScratchFolder() {
  const char* parent = std::getenv("TMPDIR");
  path_ = std::filesystem::absolute(parent != nullptr && *parent != '\0' ? parent : "/tmp") / "kiln-XXXXXX";
  if (mkdtemp(path_.data()) == nullptr)
    frontend::fail({path_}, fmt::format("cannot make a temporary folder: {}", std::strerror(errno)));
}

ScratchFolder::~ScratchFolder() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

}  // namespace kiln::cli
