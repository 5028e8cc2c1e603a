#include "ir/scanner.h"

#include <algorithm>
#include <charconv>
#include <utility>

#include "ir/diagnostic.h"
#include "ir/evaluate.h"

namespace kiln::ir {
namespace {

template <typename T, typename... Base>
std::optional<T> convert(std::string_view text, Base... base) {
  T value{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value, base...);
  return error == std::errc{} && end == text.data() + text.size() ? std::optional(value) : std::nullopt;
}

std::optional<uint64_t> to_unsigned(std::string_view text) {
  return text.starts_with("0x") ? convert<uint64_t>(text.substr(2), 16) : convert<uint64_t>(text);
}

}  // namespace

std::optional<uint32_t> position_in(std::span<const std::string_view> names, std::string_view name) {
  const auto found = std::find(names.begin(), names.end(), name);
  return found == names.end() ? std::nullopt : std::optional<uint32_t>(found - names.begin());
}

Token Scanner::take() {
  const size_t size = text_.size();
  size_t begin = std::min(text_.find_first_not_of(" \t\r,", token_.data() + token_.size() - text_.data()), size);
  if (begin < size && text_[begin] == '#') begin = std::min(text_.find('\n', begin), size);
  size_t end = std::min(text_.find_first_of(" \t\r,#\n{}=:\"", begin), size);
  if (begin < size && text_[begin] == '"') {
    end = text_.find_first_of("\"\n", begin + 1);
    if (end == std::string_view::npos || text_[end] != '"') fail(text_.substr(begin), "this string does not end");
    ++end;
  }
  return std::exchange(token_, text_.substr(begin, std::max<size_t>(end - begin, 1)));
}

bool Scanner::accept(std::string_view word) {
  if (token_ != word) return false;
  take();
  return true;
}

void Scanner::expect(std::string_view word) {
  if (!accept(word)) fail_expecting(token_, "`" + std::string(word) + "`");
}

uint64_t Scanner::number(uint64_t maximum) {
  const std::optional<uint64_t> value = to_unsigned(token_);
  if (!value || *value > maximum) fail_expecting(token_, "a number up to " + std::to_string(maximum));
  take();
  return *value;
}

uint32_t Scanner::choice(std::span<const std::string_view> names) {
  const Token word = take();
  if (const std::optional<uint32_t> position = position_in(names, word)) return *position;
  std::string expected = "one of";
  for (std::string_view name : names) expected.append(" ").append(name);
  fail_expecting(word, expected);
}

Type Scanner::type() {
  static constexpr auto kScalars = std::to_array<std::string_view>({"bool", "8", "16", "32", "64"});
  const Token word = take();
  const size_t times = word.find('x');
  const std::optional<uint32_t> scalar = position_in(kScalars, word.substr(0, times));
  const uint32_t count = times == std::string_view::npos ? 1 : convert<uint32_t>(word.substr(times + 1)).value_or(0);
  if (!scalar || count == 0 || count > kMaxComponents) fail_expecting(word, "a type such as bool, 16 or 32x4");
  return std::array{kBool, k8, k16, k32, k64}[*scalar].vector(count);
}

std::string Scanner::string() {
  const Token quoted = take();
  if (!quoted.starts_with('"')) fail_expecting(quoted, "a string in quotes");
  std::string text;
  for (size_t at = 1; at + 1 < quoted.size(); ++at) {
    if (quoted[at] != '\\') {
      text += quoted[at];
      continue;
    }
    const std::optional<uint8_t> code = convert<uint8_t>(quoted.substr(at + 1, 2), 16);
    if (!code) fail(quoted.substr(at), "a backslash takes two hexadecimal digits");
    text += static_cast<char>(*code);
    at += 2;
  }
  return text;
}

uint64_t Scanner::literal(Token token, Type type, bool is_float) const {
  const bool negative = token.starts_with('-');
  const std::string_view magnitude = token.substr(negative ? 1 : 0);
  if (const auto bits = to_unsigned(magnitude); bits && (!is_float || magnitude.starts_with("0x"))) {
    if (*bits > (negative ? type.mask() / 2 + 1 : type.mask())) fail(token, "this number does not fit its type");
    return (negative ? -*bits : *bits) & type.mask();
  }
  // Reading a 32-bit float through a double would round twice.
  const std::optional<double> value =
      type.bits == 32 ? std::optional<double>(convert<float>(token)) : convert<double>(token);
  if (!value || type.bits < 16) fail_expecting(token, "a number that fits its type");
  return float_to_bits(type, *value);
}

void Scanner::fail(Token where, const std::string& cause) const {
  const std::string_view before = text_.substr(0, where.data() - text_.data());
  const size_t line = 1 + std::count(before.begin(), before.end(), '\n');
  const size_t column = before.size() - (before.rfind('\n') + 1) + 1;
  bad_input(std::to_string(line) + ":" + std::to_string(column) + ": " + cause);
}

void Scanner::fail_expecting(Token found, const std::string& expected) const {
  const bool nothing = found.empty() || found == "\n";
  fail(found, "expected " + expected + ", found " + (nothing ? "the end of the line" : "`" + std::string(found) + "`"));
}

}  // namespace kiln::ir
