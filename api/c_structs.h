// Reading a C caller's structs, which may come from an older or a newer header, and answering in C's terms.
#pragma once

#include <algorithm>
#include <cfenv>
#include <cstring>
#include <new>
#include <span>
#include <string>
#include <vector>

#include "api/kiln.h"
#include "api/stage_input.h"

namespace kiln::api {

/// A pointer and a count as a span. `what` names it in an error.
template <class Element>
std::span<const Element> checked_span(const Element* first, size_t count, const char* what) {
  if (first == nullptr && count != 0) bad_input(std::string(what) + " is NULL");
  return {first, count};
}

/// A copy in which the members that the caller's header lacks are zero. Members that ours lacks must be zero.
template <class Struct>
Struct read_struct(const Struct* source, const char* what) {
  constexpr size_t kImplausibleSize = 4096;
  if (source == nullptr) bad_input(std::string(what) + " is NULL");
  const size_t size = source->struct_size;
  if (size < sizeof size || size >= kImplausibleSize || size % alignof(Struct) != 0) {
    bad_input(std::string(what) + ": struct_size is not the size of the struct");
  }
  const auto* bytes = reinterpret_cast<const unsigned char*>(source);
  const size_t known = std::min(size, sizeof(Struct));
  if (std::any_of(bytes + known, bytes + size, [](unsigned char byte) { return byte != 0; })) {
    unsupported(std::string(what) + ": a member from a newer version of Kiln");
  }
  Struct copy{};
  std::memcpy(&copy, bytes, known);
  return copy;
}

/// Converts each element of an array whose stride is the caller's struct_size.
template <class Struct, class Result>
std::vector<Result> read_array(const Struct* first, size_t count, const char* what, Result convert(const Struct&)) {
  std::vector<Result> results;
  for (const Struct* element = first; results.size() < count;) {
    results.push_back(convert(read_struct(element, what)));
    element = reinterpret_cast<const Struct*>(reinterpret_cast<const char*>(element) + element->struct_size);
  }
  return results;
}

template <class Enum>
Enum read_enum(uint32_t value, Enum last, const char* what) {
  if (value > static_cast<uint32_t>(last)) bad_input(std::to_string(value) + " is not a " + what);
  return static_cast<Enum>(value);
}

std::vector<std::string> read_names(const char* const* names, size_t count, const char* what);
std::vector<const char*> pointers_to(const std::vector<std::string>& strings);

/// The result for the exception that is being handled, whose text goes into `message`.
KilnResult report_exception(std::string& message) noexcept;

/// While it lives, the thread rounds to nearest, keeps denormals and traps nothing. Engines often run with other
/// settings, under which constants would fold to other bits.
class DefaultFloatMode {
 public:
  DefaultFloatMode() {
    std::fegetenv(&callers_);
    std::fesetenv(FE_DFL_ENV);
  }
  DefaultFloatMode(const DefaultFloatMode&) = delete;
  DefaultFloatMode& operator=(const DefaultFloatMode&) = delete;
  ~DefaultFloatMode() { std::fesetenv(&callers_); }

 private:
  std::fenv_t callers_{};
};

/// Runs `work` in the default floating-point mode, and turns whatever it throws into a result and a message.
KilnResult guarded(std::string& message, auto&& work) noexcept {
  const DefaultFloatMode float_mode;
  try {
    message.clear();
    work();
    return KILN_SUCCESS;
  } catch (...) {
    return report_exception(message);
  }
}

}  // namespace kiln::api
