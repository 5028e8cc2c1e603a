// How a compile fails. Errors are thrown inside the compiler and caught in api/; none crosses kiln.h.
#pragma once

#include <cstdint>
#include <stdexcept>
#include <string>

namespace kiln {

enum class ErrorKind : uint8_t {
  BadInput,     // The input breaks a rule of its language, or asks for the impossible.
  Unsupported,  // The input is legal, and the message names the feature that Kiln lacks.
  Internal,     // A fault of Kiln's own.
};

/// The message gives the place within the input and the cause. Whoever knows the file's name adds it.
class Error : public std::runtime_error {
 public:
  Error(ErrorKind kind, const std::string& message) : std::runtime_error(message), kind_(kind) {}
  [[nodiscard]] ErrorKind kind() const { return kind_; }

 private:
  ErrorKind kind_;
};

[[noreturn]] inline void bad_input(const std::string& message) { throw Error(ErrorKind::BadInput, message); }
[[noreturn]] inline void unsupported(const std::string& feature) {
  throw Error(ErrorKind::Unsupported, feature + " is not supported");
}
[[noreturn]] inline void internal_error(const std::string& message) { throw Error(ErrorKind::Internal, message); }

}  // namespace kiln
