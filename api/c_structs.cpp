#include "api/c_structs.h"

namespace kiln::api {
namespace {

KilnResult result_of(ErrorKind kind) {
  switch (kind) {
    case ErrorKind::BadInput: return KILN_ERROR_BAD_INPUT;
    case ErrorKind::Unsupported: return KILN_ERROR_UNSUPPORTED;
    case ErrorKind::Internal: break;
  }
  return KILN_ERROR_INTERNAL;
}

/// Lets std::bad_alloc through, whether it is the exception at hand or comes from making the message.
KilnResult describe_exception(std::string& message) {
  try {
    throw;
  } catch (const Error& error) {
    message = describe(error, "");
    return result_of(error.kind());
  } catch (const std::bad_alloc&) {
    throw;
  } catch (const std::exception& error) {
    message = describe(Error(ErrorKind::Internal, error.what()), "");
  } catch (...) {
    message = "internal error: a callback threw an exception";
  }
  return KILN_ERROR_INTERNAL;
}

}  // namespace

std::vector<std::string> read_names(const char* const* names, size_t count, const char* what) {
  std::vector<std::string> result;
  for (const char* name : checked_span(names, count, what)) {
    if (name == nullptr) bad_input(std::string(what) + " holds NULL");
    result.emplace_back(name);
  }
  return result;
}

std::vector<const char*> pointers_to(const std::vector<std::string>& strings) {
  std::vector<const char*> pointers(strings.size());
  std::ranges::transform(strings, pointers.begin(), [](const std::string& text) { return text.c_str(); });
  return pointers;
}

KilnResult report_exception(std::string& message) noexcept {
  try {
    return describe_exception(message);
  } catch (...) {
    message = "out of memory";  // Short enough for a string's own buffer.
    return KILN_ERROR_OUT_OF_MEMORY;
  }
}

}  // namespace kiln::api
