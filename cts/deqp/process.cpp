#include "cts/deqp/process.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <filesystem>
#include <utility>

#include "cts/harness/system_call.h"

namespace kiln::cts {

MemoryFile::MemoryFile() : descriptor_(checked(memfd_create("deqp", 0), "memfd_create")) {}

MemoryFile::~MemoryFile() { close(descriptor_); }

DeqpProcess::Deadline DeqpProcess::after(double seconds) {
  constexpr double kLongestWait = 2e6;  // In milliseconds, it still fits the int that `poll` takes.
  const std::chrono::duration<double> wait(std::min(seconds, kLongestWait));
  return Deadline::clock::now() + std::chrono::duration_cast<Deadline::duration>(wait);
}

DeqpProcess::DeqpProcess(const DeqpProgram& program, std::vector<std::string> arguments,
                         std::vector<std::string> defaults) {
  // Its data lies beside it. Its cache of shaders is a file in the current folder, which processes cannot share.
  const std::string folder = std::filesystem::canonical(program.path).parent_path();
  defaults.insert(defaults.end(), {"--deqp-archive-dir=" + folder, "--deqp-shadercache=disable"});
  // It refuses an option that is given twice.
  const auto name_of = [](std::string_view option) { return option.substr(0, option.find('=')); };
  for (const std::string& option : defaults) {
    if (std::ranges::count(program.options, name_of(option), name_of) == 0) arguments.push_back(option);
  }
  arguments.insert(arguments.begin(), program.path);
  arguments.insert(arguments.end(), program.options.begin(), program.options.end());
  std::vector<char*> words;
  for (std::string& argument : arguments) words.push_back(argument.data());
  words.push_back(nullptr);

  int ends[2];
  checked(pipe2(ends, O_CLOEXEC), "pipe");
  process_ = checked(fork(), "fork");
  if (process_ == 0) {
    // In a group of its own it misses the terminal's Ctrl-C, which a resumed run would remember as a crash.
    setpgid(0, 0);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    dup2(ends[1], STDOUT_FILENO);
    dup2(ends[1], STDERR_FILENO);
    execv(words[0], words.data());
    std::perror(words[0]);
    _exit(EXIT_FAILURE);
  }
  close(ends[1]);
  output_ = ends[0];
}

DeqpProcess::~DeqpProcess() {
  if (process_ != 0) stop();
  close(output_);
}

std::optional<std::string> DeqpProcess::read_line(Deadline deadline) {
  size_t end = 0;
  while ((end = unread_.find('\n')) == std::string::npos) {
    const auto left = std::chrono::ceil<std::chrono::milliseconds>(deadline - Deadline::clock::now()).count();
    pollfd output = {output_, POLLIN, 0};
    if (has_ended_ || left <= 0 || poll(&output, 1, static_cast<int>(left)) == 0) return std::nullopt;
    char bytes[4096];
    const ssize_t size = read(output_, bytes, sizeof bytes);
    has_ended_ = size <= 0;
    unread_ += has_ended_ ? std::string_view(unread_.empty() ? "" : "\n") : std::string_view(bytes, size);
  }
  std::string line = unread_.substr(0, end);
  unread_.erase(0, end + 1);
  return line;
}

int DeqpProcess::stop() {
  int status = 0;
  kill(-process_, SIGKILL);  // The program may be a script that has started the real one.
  kill(process_, SIGKILL);
  waitpid(std::exchange(process_, 0), &status, 0);
  return status;
}

}  // namespace kiln::cts
