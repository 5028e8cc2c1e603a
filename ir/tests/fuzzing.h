// What the fuzzers of all folders share. docs/internals/fuzzing.md says how to run them.
#pragma once

#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <string_view>

#include "ir/diagnostic.h"

namespace kiln::fuzzing {

inline std::string_view as_text(const uint8_t* data, size_t size) {
  return {reinterpret_cast<const char*>(data), size};
}

/// Makes the input a finding unless `holds`.
inline void expect(bool holds, std::string_view fault) {
  if (holds) return;
  std::fprintf(stderr, "finding: %.*s\n", static_cast<int>(fault.size()), fault.data());
  std::abort();
}

/// False if `work` refuses its input. An internal error is a finding, and so is an exception that is no Error.
bool accepts(auto&& work) {
  try {
    work();
    return true;
  } catch (const Error& error) {
    expect(error.kind() != ErrorKind::Internal, error.what());
    return false;
  }
}

}  // namespace kiln::fuzzing
