// glslang and SPIRV-Tools take exponential time and memory over some small inputs, and cannot be interrupted.
#pragma once

#include <cstddef>
#include <cstdint>

namespace kiln::cli {

inline constexpr const char* kSecondsVariable = "KILN_FRONT_END_SECONDS";
inline constexpr const char* kMebibytesVariable = "KILN_FRONT_END_MIB";

/// Zero stands for no limit.
struct FrontEndLimits {
  uint64_t seconds = 0;  // Of CPU time.
  uint64_t mebibytes = 0;
};

/// For a file that has this size with its includes. Throws a frontend::SourceError for a malformed variable.
FrontEndLimits limits_for(size_t bytes);

/// Only for a subprocess. While this lives, the process ends if it passes the limits, or if an allocation fails.
class Allowance {
 public:
  explicit Allowance(size_t bytes);
  ~Allowance();
  Allowance(const Allowance&) = delete;
  Allowance& operator=(const Allowance&) = delete;

  /// Raises the limits, for an include.
  void add(size_t bytes);

 private:
  size_t bytes_ = 0;
};

}  // namespace kiln::cli
