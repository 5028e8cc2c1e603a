#pragma once

#include <algorithm>
#include <cctype>
#include <cstring>
#include <string>

namespace kiln::cts {

/// The text as one word of a command that a user can paste.
inline std::string shell_word(std::string_view text) {
  const auto is_plain = [](unsigned char letter) { return std::isalnum(letter) || std::strchr("+,-./:=@_", letter); };
  if (!text.empty() && std::ranges::all_of(text, is_plain)) return std::string(text);
  std::string word = "'";
  for (const char letter : text) word += letter == '\'' ? std::string("'\\''") : std::string(1, letter);
  return word + "'";
}

}  // namespace kiln::cts
