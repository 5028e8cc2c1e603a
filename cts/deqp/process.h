// One run of the Khronos CTS's program, deqp-vk: what it prints, line by line.
#pragma once

#include <sys/types.h>

#include <chrono>
#include <optional>
#include <string>
#include <vector>

namespace kiln::cts {

struct DeqpProgram {
  std::string path;
  std::vector<std::string> options;  // The user's own, which replace ours of the same name.
};

/// A file in memory, which a process that is started later can open by its path.
class MemoryFile {
 public:
  MemoryFile();
  MemoryFile(const MemoryFile&) = delete;
  MemoryFile& operator=(const MemoryFile&) = delete;
  ~MemoryFile();

  [[nodiscard]] std::string path() const { return "/proc/self/fd/" + std::to_string(descriptor_); }

 private:
  int descriptor_;
};

class DeqpProcess {
 public:
  using Deadline = std::chrono::steady_clock::time_point;
  static Deadline after(double seconds);

  /// It ends with this process, however that ends. The user's options replace `defaults`, but not `arguments`.
  DeqpProcess(const DeqpProgram& program, std::vector<std::string> arguments, std::vector<std::string> defaults = {});
  DeqpProcess(const DeqpProcess&) = delete;
  DeqpProcess& operator=(const DeqpProcess&) = delete;
  ~DeqpProcess();

  /// The next line of its standard output and error. Nothing if it has ended, or if the deadline has passed.
  std::optional<std::string> read_line(Deadline deadline);
  [[nodiscard]] bool has_ended() const { return has_ended_; }
  /// Kills it if it still runs, and gives its status as `waitpid` does.
  int stop();

 private:
  pid_t process_ = 0;
  int output_ = -1;
  std::string unread_;
  bool has_ended_ = false;
};

}  // namespace kiln::cts
