// A frame for the short pieces of IR with which the passes on control flow and variables are tested.
#pragma once

#include <string>

namespace kiln::opt::test {

/// A fragment shader that runs `body` and outputs its %out. The body can use the divergent words %a, %b and %c, the
/// divergent booleans %p and %q, the uniform word %u and boolean %k, the uniform buffer %ubo, the storage buffer %ssbo
/// and a fetched %texel.
inline std::string fragment(const std::string& body) {
  return R"(
    shader frag
    resource 0 0 uniform_buffer 1 "ubo"
    resource 0 1 storage_buffer 1 "ssbo"
    %a = load_input component=0
    %b = load_input component=1
    %c = load_input component=2
    %p = ult %a, 4
    %q = ult %b, %c
    %u = load_push 0
    %k = ult %u, 4
    %ubo:32x4 = descriptor 0 binding=0
    %ssbo:32x4 = descriptor 0 binding=1
    %image:32x8 = descriptor 0 binding=2 kind=image
    %texel:32x4 = image_load image=%image coord=%a read_only
  )" + body +
         "\nstore_output %out\n";
}

/// Copies of the text, in which `#` is the number of the copy and `$` the next number.
inline std::string repeated(int times, const std::string& text) {
  std::string result;
  for (int n = 0; n < times; ++n) {
    std::string copy = text;
    for (size_t at; (at = copy.find('#')) != std::string::npos;) copy.replace(at, 1, std::to_string(n));
    for (size_t at; (at = copy.find('$')) != std::string::npos;) copy.replace(at, 1, std::to_string(n + 1));
    result += copy;
  }
  return result;
}

}  // namespace kiln::opt::test
