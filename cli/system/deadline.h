// glslang and SPIRV-Tools take exponential time over some small inputs, and cannot be interrupted.
#pragma once

#include <ctime>
#include <optional>
#include <string>

namespace kiln::cli {

/// While it lives, this thread has a limit of CPU time that grows with the size of the file. Past it, the whole process
/// ends with a message, as for a bad input.
class Deadline {
 public:
  Deadline(const std::string& file, size_t bytes);
  ~Deadline();
  Deadline(const Deadline&) = delete;
  Deadline& operator=(const Deadline&) = delete;

 private:
  std::string message_;
  std::optional<timer_t> timer_;
};

}  // namespace kiln::cli
