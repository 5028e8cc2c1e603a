// Runs cases of the Khronos CTS one after the other, in as few processes as their failures allow.
#pragma once

#include "cts/deqp/process.h"
#include "cts/run/outcome.h"

namespace kiln::cts {

class DeqpBatch {
 public:
  /// `names` must be in deqp-vk's own order.
  DeqpBatch(const DeqpProgram& program, std::vector<std::string> names, double seconds_allowed)
      : program_(program), names_(std::move(names)), seconds_allowed_(seconds_allowed) {}

  /// The next process writes its log to this file, with shaders and images.
  void keep_log(std::string path) { kept_log_ = std::move(path); }

  /// The outcome of the next case. After a failure a new process takes over, since the device may be lost. A case
  /// that a new process does not even begin is `Missing`.
  Outcome run_next();

 private:
  void start(size_t first);
  bool reach(const std::string& name);
  Outcome await_result();
  Outcome interruption(double seconds_waited);
  void note(const std::string& line);
  [[nodiscard]] std::string log_path() const { return kept_log_.empty() ? log_.path() : kept_log_; }

  const DeqpProgram& program_;
  std::vector<std::string> names_;
  size_t next_ = 0;
  double seconds_allowed_;
  std::string kept_log_;
  MemoryFile list_;
  MemoryFile log_;
  std::optional<DeqpProcess> process_;
  std::string printed_;          // By the current case: the driver's and the simulator's messages.
  bool is_device_lost_ = false;  // One of those says so.
};

}  // namespace kiln::cts
