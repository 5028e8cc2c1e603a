// How any step says that a pipeline must keep RADV's code.
#pragma once

#include <stdexcept>
#include <string>

namespace kiln::layer {

/// The reason is the same for all pipelines with the same cause; what differs between them is the detail.
struct Fallback : std::runtime_error {
  explicit Fallback(const std::string& reason, std::string more = "")
      : std::runtime_error(reason), detail(std::move(more)) {}
  std::string detail;
};

inline void fall_back_if(bool condition, const char* reason) {
  if (condition) throw Fallback(reason);
}

}  // namespace kiln::layer
