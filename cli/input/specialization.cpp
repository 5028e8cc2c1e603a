#include "cli/input/specialization.h"

#include <fmt/core.h>

#include <bit>
#include <charconv>
#include <optional>

namespace kiln::cli {
namespace {

using Kind = api::Specialization::Kind;
using Value = std::pair<Kind, uint64_t>;

template <class Number>
std::optional<Number> parse_whole(std::string_view text, auto... base) {
  Number number{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number, base...);
  return error == std::errc() && end == text.data() + text.size() ? std::optional(number) : std::nullopt;
}

std::optional<Value> parse_integer(std::string_view text) {
  if (text.ends_with('u') || text.ends_with('U')) text.remove_suffix(1);
  const bool hexadecimal = text.starts_with("0x") || text.starts_with("0X");
  if (hexadecimal) text.remove_prefix(2);
  const int base = hexadecimal ? 16 : 10;
  if (const auto number = parse_whole<int64_t>(text, base)) return Value(Kind::Integer, *number);
  return std::nullopt;
}

std::optional<Value> parse_value(std::string_view text) {
  if (text == "true" || text == "false") return Value(Kind::Integer, text == "true" ? 1 : 0);
  if (text.starts_with('+')) text.remove_prefix(1);
  if (const auto integer = parse_integer(text)) return integer;
  auto real = parse_whole<double>(text);
  if (!real && (text.ends_with('f') || text.ends_with('F')))
    real = parse_whole<double>(text.substr(0, text.size() - 1));
  if (!real) return std::nullopt;
  return Value(Kind::Real, std::bit_cast<uint64_t>(*real));
}

}  // namespace

api::Specialization parse_specialization(std::string_view text) {
  const size_t equals = text.find('=');
  const auto id = parse_whole<uint32_t>(text.substr(0, equals));
  const auto value = equals == std::string_view::npos ? std::nullopt : parse_value(text.substr(equals + 1));
  if (!id || !value) {
    bad_input(fmt::format("--spec takes a constant_id and a value, as in 0=64, 1=0.5 or 2=true, not '{}'", text));
  }
  return {*id, value->first, value->second};
}

std::string spell_specialization(const api::Specialization& constant) {
  if (constant.kind == Kind::Real) return fmt::format("{}={:.16e}", constant.id, std::bit_cast<double>(constant.value));
  return fmt::format("{}={}", constant.id, static_cast<int64_t>(constant.value));
}

}  // namespace kiln::cli
