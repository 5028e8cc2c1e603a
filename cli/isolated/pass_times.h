// The times that --time-passes prints.
#pragma once

#include <algorithm>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace kiln::cli {

struct PassTime {
  std::string pass;
  uint64_t nanoseconds = 0;
};

/// Adds to the pass's entry, or appends one.
inline void add_time(std::vector<PassTime>& times, std::string_view pass, uint64_t nanoseconds) {
  const auto entry = std::ranges::find(times, pass, &PassTime::pass);
  (entry != times.end() ? *entry : times.emplace_back(PassTime{std::string(pass)})).nanoseconds += nanoseconds;
}

}  // namespace kiln::cli
