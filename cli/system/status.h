// Exit statuses, and how a failure becomes one.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace kiln::cli {

/// Of several statuses, the highest counts.
enum class Status : uint8_t { Success = 0, BadInput = 1, BadUsage = 2, InternalError = 70 };

struct Failure {
  Status status = Status::Success;
  std::string message;  // Ready to print.
};

/// Describes the exception that is being handled. `subject` starts a message that names no file of its own.
Failure current_failure(std::string_view subject);

/// Throws what current_failure() describes as this very failure.
[[noreturn]] void throw_failure(const Failure& failure);

}  // namespace kiln::cli
