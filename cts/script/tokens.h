// Splits a script into words and numbers, a line at a time.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace kiln::cts {

/// A literal, which takes its type from the place where it is stored or compared.
struct Number {
  double real = 0;
  uint64_t integer = 0;  // Two's complement.
  bool is_integer = true;

  static Number of(double value);
  static std::optional<Number> parse(std::string_view word);
};

/// `#` starts a comment, `\` joins two lines, and commas and parentheses count as spaces.
/// Every error is a BadInput that names the line.
class Tokens {
 public:
  /// Each character of `symbols` is a word by itself.
  explicit Tokens(std::string_view text, uint32_t first_line = 1, std::string_view symbols = "")
      : text_(text), symbols_(symbols), line_(first_line) {}

  /// Moves to the next word, on this line or a later one. False at the end of the text.
  bool skip_lines();
  /// The next word of this line; empty at its end.
  std::string_view peek();
  bool accept(std::string_view expected);
  void expect(std::string_view expected);
  void expect_line_end();
  /// Moves to the next entry of a block. False once `closer` has been taken.
  bool in_block(std::string_view closer = "END");

  std::string_view word();
  bool at_number() { return Number::parse(peek()).has_value(); }
  Number number();
  /// The numbers that follow on this line: at least one.
  std::vector<Number> numbers();
  uint32_t integer();
  float real() { return static_cast<float>(number().real); }

  /// Takes the lines that follow verbatim, up to the word END at the end of a line.
  std::string_view text_before_end();
  /// Takes a string between `"` or between `""`, verbatim.
  std::string_view quoted();

  [[nodiscard]] uint32_t line() const { return line_; }
  [[noreturn]] void fail(const std::string& message) const;
  [[noreturn]] void fail_unknown(std::string_view what, std::string_view word) const;

 private:
  void skip_spaces();
  std::string_view take(size_t length);
  [[noreturn]] void fail_expecting(std::string_view what);

  std::string_view text_;  // What is left.
  std::string_view symbols_;
  uint32_t line_;
};

}  // namespace kiln::cts
