#pragma once

#include <cerrno>
#include <system_error>

namespace kiln::cts {

/// Gives a system call's result, or throws its error.
inline int checked(int result, const char* call) {
  if (result < 0) throw std::system_error(errno, std::generic_category(), call);
  return result;
}

}  // namespace kiln::cts
