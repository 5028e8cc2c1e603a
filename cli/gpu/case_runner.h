// Runs test scripts on the machine's RADV through kiln-cts, each in a process of its own.
#pragma once

#include <cstdint>

#include "cli/gpu/child.h"
#include "cli/gpu/layer_log.h"

namespace kiln::cli {

struct CaseRun {
  /// Stopped is worse than Failed: the GPU hung or was reset, or the runner itself was ended.
  enum class Verdict : uint8_t { Passed, Failed, Skipped, Stopped };
  Verdict verdict = Verdict::Stopped;
  std::string message;
  double gpu_microseconds = 0;
  LayerCounts pipelines;
};

/// Whether the GPU is Kiln's simulator, as under scripts/with-radv.
bool is_on_stand_in();

class CaseRunner {
 public:
  /// Throws if kiln-cts or the layer is missing.
  CaseRunner();

  /// Lines that name the device and its driver. Throws if there is no RADV.
  [[nodiscard]] std::string describe_device() const;
  [[nodiscard]] std::vector<std::string> list_cases(const std::vector<std::string>& paths) const;
  [[nodiscard]] CaseRun run_alone(const std::string& name) const { return run(name, alone_); }
  [[nodiscard]] CaseRun run_with_layer(const std::string& name) const { return run(name, layered_); }

 private:
  [[nodiscard]] std::string ask(const std::vector<std::string>& command) const;
  [[nodiscard]] CaseRun run(const std::string& name, const Environment& environment) const;

  ScratchFolder scratch_;
  std::string output_ = scratch_.file("output.txt");
  std::string log_ = scratch_.file("log.jsonl");
  std::string program_;
  Environment alone_;
  Environment layered_;
};

}  // namespace kiln::cli
