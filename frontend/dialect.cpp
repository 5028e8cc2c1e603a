#include "frontend/dialect.h"

#include <fmt/core.h>

namespace kiln::frontend {

std::string fingerprint(const Dialect& dialect) {
  // A member that is added to Dialect and not here stops the build.
  const auto& [version, profile, warnings, bindings, locations, offsets, nan_clamp, bases] = dialect;
  std::string text = fmt::format("{} {} {} {:d}{:d}{:d}{:d}", version, static_cast<int>(profile),
                                 static_cast<int>(warnings), bindings, locations, offsets, nan_clamp);
  for (const auto& of_stage : bases) {
    for (const uint32_t base : of_stage) text += fmt::format(" {}", base);
  }
  return text;
}

}  // namespace kiln::frontend
