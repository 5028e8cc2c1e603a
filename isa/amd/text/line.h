// A cursor on one line of Machine text. It knows its place, so that every refusal reads `line:column: cause`.
#pragma once

#include <algorithm>
#include <charconv>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "ir/diagnostic.h"

namespace kiln::amd::text {

/// Decimal, or hexadecimal after `0x`. A negative number gives its two's complement.
inline std::optional<uint32_t> to_number(std::string_view word) {
  const int base = word.starts_with("0x") ? 16 : 10;
  if (base == 16) word.remove_prefix(2);
  int64_t value = 0;
  const auto [end, error] = std::from_chars(word.data(), word.data() + word.size(), value, base);
  if (error != std::errc() || end != word.data() + word.size() || value < INT32_MIN || value > UINT32_MAX) return {};
  return static_cast<uint32_t>(value);
}

inline bool remove_prefix(std::string_view& word, std::string_view prefix) {
  const bool found = word.starts_with(prefix);
  if (found) word.remove_prefix(prefix.size());
  return found;
}

/// Takes the part from the separator on off the word, and returns what followed the separator.
inline std::optional<std::string_view> split_off(std::string_view& word, char separator) {
  const size_t at = word.find(separator);
  if (at == std::string_view::npos) return {};
  const std::string_view tail = word.substr(at + 1);
  word = word.substr(0, at);
  return tail;
}

class Line {
 public:
  /// Takes the first line off the text. A semicolon starts a comment.
  Line(std::string_view& text, uint32_t number) : text_(text), number_(number) {
    text = split_off(text_, '\n').value_or("");
    split_off(text_, ';');
    skip_spaces();
  }

  [[nodiscard]] bool at_end() const { return at_ == text_.size(); }
  [[nodiscard]] bool contains(std::string_view part) const { return text_.find(part, at_) != std::string_view::npos; }

  /// A word ends at a space, a comma, a plus or an equals sign.
  [[nodiscard]] std::string_view peek() const { return text_.substr(at_, text_.find_first_of(" \t\r,+=", at_) - at_); }
  std::string_view word() {
    const std::string_view found = peek();
    advance(found.size());
    if (found.empty()) fail(at_end() ? "the line ends too early" : "a word is missing");
    return found;
  }
  bool eat(std::string_view expected) { return peek() == expected && advance(expected.size()); }
  bool eat(char sign) { return !at_end() && text_[at_] == sign && advance(1); }

  /// The word after an equals sign.
  std::string_view value() {
    if (!eat('=')) fail("a value is missing");
    return word();
  }
  [[nodiscard]] uint32_t number(std::string_view word, uint32_t most = UINT32_MAX) const {
    const std::optional<uint32_t> found = to_number(word);
    if (!found) fail("`" + std::string(word) + "` is not a number");
    if (*found > most) fail(std::string(word) + " is above the limit of " + std::to_string(most));
    return *found;
  }

  /// Blames the word that was read last.
  [[noreturn]] void fail(const std::string& cause) const {
    bad_input(std::to_string(number_) + ":" + std::to_string(last_ + 1) + ": " + cause);
  }
  [[noreturn]] void fail_on(std::string_view word, const char* what) const {
    fail("`" + std::string(word) + "` is not " + what);
  }

 private:
  void skip_spaces() { at_ = std::min(text_.find_first_not_of(" \t\r", at_), text_.size()); }
  bool advance(size_t length) {
    last_ = at_;
    at_ += length;
    skip_spaces();
    return true;
  }

  std::string_view text_;
  uint32_t number_;
  size_t at_ = 0;
  size_t last_ = 0;
};

}  // namespace kiln::amd::text
