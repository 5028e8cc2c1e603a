// What became of one case.
#pragma once

#include <cstdint>
#include <string>

namespace kiln::cts {

enum class Verdict : uint8_t { Pass, Fail, Skip };
inline constexpr const char* kVerdictNames[] = {"pass", "fail", "skip"};

/// How a case failed. The names are those of Mesa's deqp-runner.
enum class Failure : uint8_t { Fail, Crash, Timeout, Missing };
inline constexpr const char* kFailureNames[] = {"Fail", "Crash", "Timeout", "Missing"};

struct Work {
  // What the simulator executed, if there is one.
  uint64_t instructions = 0;
  uint64_t spills = 0;
  uint64_t fills = 0;
  uint64_t gpu_nanoseconds = 0;  // Of the draws and dispatches, if they were timed.
};

struct Outcome {
  Verdict verdict = Verdict::Pass;
  std::string message;  // Why it failed or was skipped; for a pass, any warning.
  Work work;
  double seconds = 0;
  Failure failure = Failure::Fail;
};

}  // namespace kiln::cts
