#include "cli/run/formats/numbers.h"

#include <Imath/half.h>
#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>

#include "cli/run/option_values.h"
#include "frontend/source.h"
#include "ir/diagnostic.h"

namespace kiln::cli::run {
namespace {

constexpr uint32_t kDeepestConstructor = 64;

uint64_t float_bits(const Field& field, double value) {
  if (field.bits == 64) return std::bit_cast<uint64_t>(value);
  if (field.bits == 32) return std::bit_cast<uint32_t>(static_cast<float>(value));
  if (field.bits == 16) return imath_float_to_half(static_cast<float>(value));
  // The floats of 10 and 11 bits are halves without their sign and their last bits.
  return (imath_float_to_half(static_cast<float>(std::max(value, 0.0))) & 0x7fff) >> (15 - field.bits);
}

/// The least integer that a field holds, and the least that is too large for it.
std::pair<double, double> integer_range(const Field& field) {
  const double span = std::ldexp(1.0, static_cast<int>(field.bits));
  return field.is_signed() ? std::pair(-span / 2, span / 2) : std::pair(0.0, span);
}

double encode_srgb(double linear) {
  return linear <= 0.0031308 ? linear * 12.92 : 1.055 * std::pow(linear, 1 / 2.4) - 0.055;
}

/// The last number is the only argument of a constructor among others, whose name alone tells how many it stands for.
void spread_argument(std::string_view constructor, std::vector<Number>& numbers) {
  if (constructor.find("mat") != std::string_view::npos)
    bad_input(fmt::format("a {} that is part of a value takes all of its numbers", constructor));
  const Number value = numbers.back();
  for (const std::string_view vector : {"vec2", "vec3", "vec4"}) {
    if (constructor.ends_with(vector)) numbers.insert(numbers.end(), static_cast<size_t>(vector.back() - '1'), value);
  }
}

/// Appends the numbers of a list, as far as the end of the text or a closing parenthesis, and leaves the rest.
void take_numbers(std::string_view& rest, std::vector<Number>& numbers, uint32_t depth) {
  while (true) {
    const size_t end = std::min(rest.find_first_of(",()"), rest.size());
    const std::string_view word = frontend::trim(rest.substr(0, end));
    rest.remove_prefix(end);
    if (rest.starts_with('(')) {
      if (depth == kDeepestConstructor) bad_input("the constructors are nested too deeply");
      const size_t first = numbers.size();
      rest.remove_prefix(1);
      take_numbers(rest, numbers, depth + 1);
      if (!rest.starts_with(')')) bad_input("a ')' is missing");
      rest = frontend::trim(rest.substr(1));
      const bool is_whole_value = depth == 0 && first == 0 && rest.empty();
      if (!is_whole_value && numbers.size() == first + 1) spread_argument(word, numbers);
    } else {
      numbers.push_back(parse_number(word));
    }
    if (!rest.starts_with(',')) return;
    rest.remove_prefix(1);
  }
}

}  // namespace

Number parse_number(std::string_view text) {
  if (text == "true" || text == "false") return Number::of(text == "true" ? 1 : 0);
  std::optional<Number> number = Number::parse(text);
  if (!number && !text.empty() && std::string_view("fFuU").find(text.back()) != std::string_view::npos)
    number = Number::parse(text.substr(0, text.size() - 1));
  if (!number) bad_input(fmt::format("'{}' is not a number", text));
  return *number;
}

std::vector<Number> parse_numbers(std::string_view text) {
  std::vector<Number> numbers;
  if (text.find_first_of(",(") == std::string_view::npos) {
    for (const std::string_view word : split(text, " ")) {
      if (!word.empty()) numbers.push_back(parse_number(word));
    }
    return numbers;
  }
  take_numbers(text, numbers, 0);
  if (!text.empty()) bad_input(fmt::format("expected a comma before '{}'", text));
  return numbers;
}

std::string spell_number(const Field& field, const uint8_t* bytes) {
  const Number number = field.load(bytes);
  if (field.numeric == Numeric::Uint) return fmt::format("{}", number.integer);
  if (field.numeric == Numeric::Sint) return fmt::format("{}", static_cast<int64_t>(number.integer));
  if (field.bits == 64) return fmt::format("{}", number.real);
  return fmt::format("{}", static_cast<float>(field.load_scaled(bytes)));
}

void store_number(const Field& field, uint8_t* bytes, const Number& value) {
  const auto [least, beyond] = integer_range(field);
  // A double rounds the largest integers of 64 bits up to the bound.
  const bool is_in_range = value.real >= least && (value.real < beyond || (field.bits == 64 && value.real == beyond));
  if (!field.is_float() && (!value.is_integer || !is_in_range))
    bad_input(fmt::format("{} does not fit the type {}", value.real, glsl_name({.scalar = field})));
  const uint64_t bits = field.is_float() ? float_bits(field, value.real) : value.integer;
  std::memcpy(bytes, &bits, field.bits / 8);
}

void store_channel(const Field& channel, uint8_t* texel, double value) {
  uint64_t bits = 0;
  if (channel.is_float()) {
    bits = float_bits(channel, value);
  } else if (!std::isnan(value)) {
    const auto [least, beyond] = integer_range(channel);
    const bool is_srgb = channel.numeric == Numeric::Srgb;
    if (is_srgb && channel.component != 3) value = encode_srgb(value);
    if (is_srgb || channel.numeric == Numeric::Unorm || channel.numeric == Numeric::Snorm) value *= beyond - 1;
    bits = Number::of(std::round(std::clamp(value, least, beyond - 1))).integer & (~uint64_t{0} >> (64 - channel.bits));
  }
  const uint32_t shift = channel.bit_offset % 8;
  bits <<= shift;
  for (uint32_t i = 0; i < (shift + channel.bits + 7) / 8; ++i)
    texel[channel.bit_offset / 8 + i] |= static_cast<uint8_t>(bits >> 8 * i);
}

}  // namespace kiln::cli::run
