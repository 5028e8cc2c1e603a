// Cuts IR text into tokens, and reads the small things that declarations and instructions share.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "ir/type.h"

namespace kiln::ir {

/// A word, a quoted string, or one of `{ } = :` and the newline. It is empty at the end of the text.
using Token = std::string_view;

class Scanner {
 public:
  explicit Scanner(std::string_view text) : text_(text), token_(text.substr(0, 0)) { take(); }

  [[nodiscard]] Token peek() const { return token_; }
  [[nodiscard]] bool at_end() const { return token_.empty(); }
  /// A brace ends a statement too, so that a small construct fits on one line.
  [[nodiscard]] bool at_statement_end() const { return at_end() || token_ == "\n" || token_ == "{" || token_ == "}"; }
  Token take();
  bool accept(std::string_view word);
  void expect(std::string_view word);

  uint64_t number(uint64_t maximum = UINT32_MAX);
  /// The position of the next word among the names.
  uint32_t choice(std::span<const std::string_view> names);
  Type type();
  std::string string();
  /// The bits of an integer or a float. A decimal integer is converted if `is_float`.
  [[nodiscard]] uint64_t literal(Token token, Type type, bool is_float) const;

  [[noreturn]] void fail(Token where, const std::string& cause) const;
  [[noreturn]] void fail_expecting(Token found, const std::string& expected) const;

 private:
  std::string_view text_;
  Token token_;
};

std::optional<uint32_t> position_in(std::span<const std::string_view> names, std::string_view name);

}  // namespace kiln::ir
