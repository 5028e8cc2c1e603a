// What became of one case.
#pragma once

#include <cstdint>
#include <string>

namespace kiln::cts {

enum class Verdict : uint8_t { Pass, Fail, Skip };

/// What Kiln's simulator executed. All zero on other drivers.
struct Work {
  uint64_t instructions = 0;
  uint64_t spills = 0;
  uint64_t fills = 0;
};

struct Outcome {
  Verdict verdict = Verdict::Pass;
  std::string message;  // Why it failed or was skipped; for a pass, any warning.
  Work work;
  double seconds = 0;
};

}  // namespace kiln::cts
