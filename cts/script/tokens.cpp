// Splits a script into words and numbers, a line at a time.
#include "cts/script/tokens.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <cmath>

#include "ir/diagnostic.h"

namespace kiln::cts {
namespace {

constexpr std::string_view kSpaces = " \t\r,()";

bool is_among(char character, std::string_view set) {
  return std::any_of(set.begin(), set.end(), [=](char member) { return member == character; });
}

template <typename Value, typename... Base>
bool parse_whole(std::string_view word, Value& value, Base... base) {
  const auto [end, error] = std::from_chars(word.data(), word.data() + word.size(), value, base...);
  return error == std::errc() && end == word.data() + word.size();
}

}  // namespace

Number Number::of(double value) {
  const bool fits = std::abs(value) < 0x1p63;
  return {value, fits ? static_cast<uint64_t>(static_cast<int64_t>(value)) : 0, fits && std::trunc(value) == value};
}

std::optional<Number> Number::parse(std::string_view word) {
  const bool negative = word.starts_with('-');
  if (negative || word.starts_with('+')) word.remove_prefix(1);
  if (word.starts_with('-')) return std::nullopt;
  const double sign = negative ? -1 : 1;
  uint64_t magnitude = 0;
  if (word.starts_with("0x") ? parse_whole(word.substr(2), magnitude, 16) : parse_whole(word, magnitude)) {
    return Number{sign * static_cast<double>(magnitude), negative ? -magnitude : magnitude, true};
  }
  double value = 0;
  if (!parse_whole(word, value)) return std::nullopt;
  return of(sign * value);
}

std::string_view Tokens::take(size_t length) {
  const std::string_view taken = text_.substr(0, length);
  line_ += std::ranges::count(taken, '\n');
  text_.remove_prefix(taken.size());
  return taken;
}

void Tokens::skip_spaces() {
  while (!text_.empty()) {
    if (is_among(text_[0], kSpaces)) {
      take(1);
    } else if (text_[0] == '#') {
      take(text_.find('\n'));
    } else if (text_[0] == '\\') {
      const size_t end = text_.find_first_not_of(" \t\r", 1);
      if (end == std::string_view::npos || text_[end] != '\n') return;
      take(end + 1);
    } else {
      return;
    }
  }
}

bool Tokens::skip_lines() {
  for (skip_spaces(); text_.starts_with('\n'); skip_spaces()) take(1);
  return !text_.empty();
}

std::string_view Tokens::peek() {
  skip_spaces();
  if (text_.empty() || text_[0] == '\n') return {};
  if (is_among(text_[0], symbols_)) return text_.substr(0, 1);
  const auto end = std::find_if(text_.begin() + 1, text_.end(), [&](char character) {
    return is_among(character, kSpaces) || is_among(character, "\n#\\") || is_among(character, symbols_);
  });
  return {text_.begin(), end};
}

bool Tokens::accept(std::string_view expected) {
  if (peek() != expected) return false;
  take(expected.size());
  return true;
}

void Tokens::expect(std::string_view expected) {
  if (!accept(expected)) fail_expecting(expected);
}

void Tokens::expect_line_end() {
  if (!peek().empty()) fail_expecting("the end of the line");
}

bool Tokens::in_block(std::string_view closer) {
  if (!skip_lines()) fail_expecting(closer);
  return !accept(closer);
}

std::string_view Tokens::word() {
  const std::string_view next = peek();
  if (next.empty()) fail_expecting("a word");
  return take(next.size());
}

Number Tokens::number() {
  const std::string_view next = peek();
  const std::optional<Number> value = Number::parse(next);
  if (!value) fail_expecting("a number");
  take(next.size());
  return *value;
}

std::vector<Number> Tokens::numbers() {
  std::vector<Number> values = {number()};
  while (at_number()) values.push_back(number());
  return values;
}

uint32_t Tokens::integer() {
  const std::optional<Number> value = Number::parse(peek());
  if (!value || !value->is_integer || value->integer > UINT32_MAX) fail_expecting("an unsigned integer");
  return static_cast<uint32_t>(number().integer);
}

std::string_view Tokens::text_before_end() {
  expect_line_end();
  take(1);
  for (size_t at = text_.find("END"); at != std::string_view::npos; at = text_.find("END", at + 1)) {
    const bool starts_word = at == 0 || is_among(text_[at - 1], " \t\n}");
    if (!starts_word || !Tokens(text_.substr(at + 3)).peek().empty()) continue;
    const std::string_view body = take(at);
    expect("END");
    return body;
  }
  fail("no END closes this text");
}

std::string_view Tokens::quoted() {
  skip_lines();
  const std::string_view quote = text_.starts_with("\"\"") ? "\"\"" : "\"";
  if (!text_.starts_with(quote)) fail_expecting("a string");
  take(quote.size());
  const size_t end = text_.find(quote);
  if (end == std::string_view::npos) fail("the string is not closed");
  const std::string_view body = take(end);
  take(quote.size());
  return body;
}

void Tokens::fail(const std::string& message) const { bad_input(fmt::format("line {}: {}", line_, message)); }

void Tokens::fail_unknown(std::string_view what, std::string_view word) const {
  fail(fmt::format("unknown {} '{}'", what, word));
}

void Tokens::fail_expecting(std::string_view what) {
  const std::string_view found = peek();
  if (found.empty()) fail(fmt::format("expected {} before the end of the {}", what, text_.empty() ? "text" : "line"));
  fail(fmt::format("expected {}, found '{}'", what, found));
}

}  // namespace kiln::cts
