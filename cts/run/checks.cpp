// The default tolerances and the measures of distance are Amber's, with which scripts' values were confirmed.
#include "cts/run/checks.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <cstring>

namespace kiln::cts {
namespace {

constexpr Tolerance kValueTolerance = {1e-6, true};
constexpr Tolerance kPixelTolerance = {0.002, false};
constexpr size_t kValuesShown = 8;

Tolerance tolerance_for(const std::vector<Tolerance>& given, uint32_t component, Tolerance fallback) {
  if (given.empty()) return fallback;
  return given[component < given.size() ? component : 0];
}

/// A percentage is of `base`.
bool is_near(double value, double base, Tolerance tolerance) {
  if (std::isnan(value) || std::isnan(base)) return std::isnan(value) && std::isnan(base);
  if (std::isinf(value) || std::isinf(base)) return value == base;
  return std::abs(value - base) <= (tolerance.is_percent ? tolerance.amount / 100 * std::abs(base) : tolerance.amount);
}

/// The literal as the field would hold it. Halves are compared as floats.
Number as_stored(const Field& field, const Number& literal) {
  Field alone{0, field.bits == 24 || (field.is_float() && field.bits == 16) ? 32 : field.bits, field.numeric};
  uint8_t bytes[8] = {};
  alone.store(bytes, literal);
  return alone.load(bytes);
}

std::partial_ordering order(const Field& field, const Number& a, const Number& b) {
  if (field.is_float()) return a.real <=> b.real;
  if (field.is_signed()) return static_cast<int64_t>(a.integer) <=> static_cast<int64_t>(b.integer);
  return a.integer <=> b.integer;
}

bool holds(const ExpectValues& expect, const Field& field, const Number& actual, const Number& expected) {
  const std::partial_ordering ordering = order(field, actual, expected);
  const bool is_equal =
      !field.is_float() && expect.tolerances.empty()
          ? ordering == 0
          : is_near(actual.real, expected.real, tolerance_for(expect.tolerances, field.component, kValueTolerance));
  switch (expect.comparison) {
    case Comparison::Equal: return is_equal;
    case Comparison::NotEqual: return !is_equal;
    case Comparison::Less: return ordering < 0;
    case Comparison::LessOrEqual: return ordering <= 0;
    case Comparison::Greater: return ordering > 0;
    case Comparison::GreaterOrEqual: return ordering >= 0;
  }
  return false;
}

std::string show(const Field& field, const Number& value) {
  if (field.is_float())
    return field.bits == 64 ? fmt::format("{}", value.real) : fmt::format("{}", static_cast<float>(value.real));
  return field.is_signed() ? std::to_string(static_cast<int64_t>(value.integer)) : std::to_string(value.integer);
}

std::string show_color(std::span<const double> color) {
  std::string text;
  for (double channel : color) text += fmt::format("{}{:.4g}", text.empty() ? "" : ", ", channel);
  return "(" + text + ")";
}

std::array<double, 4> read_texel(const Layout& layout, const uint8_t* texel, bool as_stored) {
  std::array<double, 4> color = {0, 0, 0, 1};
  for (const Field& channel : layout.channels) {
    color[channel.component] = as_stored ? channel.load(texel).real : channel.load_scaled(texel);
  }
  return color;
}

bool texel_matches(const ExpectPixels& expect, const Layout& layout, const uint8_t* texel) {
  const std::array<double, 4> color = read_texel(layout, texel, expect.as_stored);
  return std::ranges::all_of(layout.channels, [&](const Field& channel) {
    const uint32_t i = channel.component;
    return i >= expect.color.size() ||
           is_near(expect.color[i], color[i], tolerance_for(expect.tolerances, i, kPixelTolerance));
  });
}

Mismatch check_identical(Contents actual, Contents expected) {
  const auto first = std::ranges::mismatch(actual.bytes, expected.bytes).in1;
  if (first == actual.bytes.end()) return std::nullopt;
  const Layout& layout = actual.buffer.layout;
  const size_t element = std::min<size_t>((first - actual.bytes.begin()) / layout.size, actual.buffer.elements - 1);
  const auto show_element = [&](Contents contents) {
    std::string text;
    for (const Field& field : layout.fields)
      text += " " + show(field, field.load(&contents.bytes[element * layout.size]));
    return text;
  };
  return fmt::format("'{}' differs from '{}', first at byte {}, in element {}: expected{}, found{}", actual.buffer.name,
                     expected.buffer.name, first - actual.bytes.begin(), element, show_element(expected),
                     show_element(actual));
}

double root_mean_square(Contents actual, Contents expected) {
  const Layout& layout = actual.buffer.layout;
  double sum = 0;
  for (size_t at = 0; at < actual.buffer.size(); at += layout.size) {
    for (const Field& field : layout.fields) {
      sum += std::pow(field.load(&actual.bytes[at]).real - field.load(&expected.bytes[at]).real, 2);
    }
  }
  return std::sqrt(sum / static_cast<double>(actual.buffer.elements * layout.fields.size()));
}

/// The earth mover's distance between histograms of bytes, from 0 to 1, in the channel where it is largest.
double histogram_distance(Contents actual, Contents expected) {
  const Layout& layout = actual.buffer.layout;
  double largest = 0;
  for (const Field& field : layout.fields) {
    std::array<int64_t, 256> surplus = {};
    for (size_t at = field.bit_offset / 8; at < actual.buffer.size(); at += layout.size) {
      ++surplus[actual.bytes[at]];
      --surplus[expected.bytes[at]];
    }
    int64_t carried = 0;
    int64_t work = 0;
    for (int64_t bin : surplus) work += std::abs(carried += bin);
    largest =
        std::max(largest, static_cast<double>(work) / static_cast<double>(surplus.size() * actual.buffer.elements));
  }
  return largest;
}

}  // namespace

Mismatch check_values(const ExpectValues& expect, Contents actual) {
  constexpr std::string_view kRelations[] = {"", "other than ", "below ", "at most ", "above ", "at least "};
  const Layout& layout = expect.layout;
  std::string lines;
  size_t wrong = 0;
  for (size_t i = 0; i < expect.values.size(); ++i) {
    const Field& field = layout.fields[i % layout.fields.size()];
    const size_t element = expect.offset + i / layout.fields.size() * layout.size;
    const size_t byte = element + field.bit_offset / 8;
    if (byte + field.bits / 8 > actual.bytes.size()) {
      return fmt::format("byte {} is outside '{}', which has {}", byte, actual.buffer.name, actual.bytes.size());
    }
    const Number found = field.load(&actual.bytes[element]);
    const Number expected = as_stored(field, expect.values[i]);
    if (holds(expect, field, found, expected) || ++wrong > kValuesShown) continue;
    lines += fmt::format("\nat byte {}: expected {}{}, found {}", byte,
                         kRelations[static_cast<size_t>(expect.comparison)], show(field, expected), show(field, found));
  }
  if (wrong == 0) return std::nullopt;
  return fmt::format("{} of {} values in '{}' are wrong{}", wrong, expect.values.size(), actual.buffer.name, lines);
}

Mismatch check_pixels(const ExpectPixels& expect, Contents actual) {
  const Buffer& image = actual.buffer;
  const size_t left = static_cast<uint32_t>(expect.area.offset.x);
  const size_t top = static_cast<uint32_t>(expect.area.offset.y);
  const auto [width, height] = expect.area.extent;
  if (image.layout.channels.empty() || image.elements == 0) return fmt::format("'{}' is not an image", image.name);
  if (left + width > image.extent.width || top + height > image.extent.height) {
    return fmt::format("the area is outside '{}', which is {} by {}", image.name, image.extent.width,
                       image.extent.height);
  }
  std::string first;
  size_t wrong = 0;
  const uint8_t* last_match = nullptr;
  for (size_t y = top; y < top + height; ++y) {
    for (size_t x = left; x < left + width; ++x) {
      const uint8_t* texel = &actual.bytes[(y * image.extent.width + x) * image.layout.size];
      if (last_match && std::memcmp(texel, last_match, image.layout.size) == 0) continue;
      if (texel_matches(expect, image.layout, texel)) {
        last_match = texel;
      } else if (wrong++ == 0) {
        const std::array<double, 4> color = read_texel(image.layout, texel, expect.as_stored);
        first = fmt::format("at {}, {}: expected {}, found {}", x, y, show_color(expect.color),
                            show_color(std::span(color).first(expect.color.size())));
      }
    }
  }
  if (wrong == 0) return std::nullopt;
  return fmt::format("{} of {} pixels in '{}' are wrong\n{}", wrong, size_t{width} * height, image.name, first);
}

Mismatch check_buffers(const ExpectBuffers& expect, Contents actual, Contents expected) {
  const std::string both = fmt::format("'{}' and '{}'", actual.buffer.name, expected.buffer.name);
  const std::vector<Field>& fields = actual.buffer.layout.fields;
  if (fields != expected.buffer.layout.fields || actual.bytes.size() != expected.bytes.size()) {
    return both + " differ in type or size";
  }
  if (expect.metric == ExpectBuffers::Metric::Identical) return check_identical(actual, expected);
  const bool is_histogram = expect.metric == ExpectBuffers::Metric::HistogramDistance;
  if (is_histogram && fields[0].bits != 8) return "histograms need channels of 8 bits";
  const double distance = is_histogram ? histogram_distance(actual, expected) : root_mean_square(actual, expected);
  if (distance <= expect.limit) return std::nullopt;
  return fmt::format("the distance between {} is {}, over the limit of {}", both, distance, expect.limit);
}

std::optional<Picture> to_picture(Contents contents) {
  const Buffer& image = contents.buffer;
  Picture picture{image.extent.width, image.extent.height};
  const size_t texels = size_t{picture.width} * picture.height;
  if (texels <= 1 || image.layout.channels.empty()) return std::nullopt;
  for (size_t i = 0; i < texels; ++i) {
    for (double channel : read_texel(image.layout, &contents.bytes[i * image.layout.size], false)) {
      picture.rgba.push_back(static_cast<uint8_t>(std::lround(std::fmin(std::fmax(channel, 0), 1) * 255)));
    }
  }
  return picture;
}

}  // namespace kiln::cts
