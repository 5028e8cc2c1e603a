#include "cli/run/inputs/attributes.h"

#include <fmt/core.h>

#include <cctype>

#include "api/spelling.h"
#include "cli/run/formats/numbers.h"
#include "cli/run/option_values.h"

namespace kiln::cli::run {
namespace {

/// The first row that fits a name counts, so that `vertexColor` is a colour and `bitangent` no tangent.
constexpr auto kAttributeWords = std::to_array<std::pair<std::string_view, Attribute>>({
    {"weight", Attribute::Weights},
    {"joint bone skinindex blendindices", Attribute::Joints},
    {"bitangent binormal", Attribute::Bitangent},
    {"tangent", Attribute::Tangent},
    {"norm nrm", Attribute::Normal},
    {"pos", Attribute::Position},
    {"col", Attribute::Color},
    {"uv texc tex_c", Attribute::Uv},
    {"vert", Attribute::Position},
    {"tex coord", Attribute::Uv},
});

bool is_plain_float(const Variable& input) { return input.channels.size() == 1 && input.type.scalar.is_float(); }

std::optional<Attribute> attribute_by_name(const Variable& input) {
  for (const auto& [words, attribute] : kAttributeWords) {
    if (input.channels.size() != 1 || !name_holds(input.name(), words)) continue;
    if (is_plain_float(input) || attribute == Attribute::Joints) return attribute;
  }
  return std::nullopt;
}

/// Zeros, but for the diagonal of a matrix; or else the one number that the user gave.
std::vector<Number> spread_constant(const Variable& input, std::optional<Number> given) {
  std::vector<Number> numbers;
  visit_scalars({&input.type}, 0, [&](const Scalar& scalar) {
    const bool is_matrix = scalar.whole.columns > 1;
    const Number value = given.value_or(Number::of(is_matrix ? 1 : 0));
    numbers.push_back(!is_matrix || scalar.column == scalar.row ? value : Number());
  });
  return numbers;
}

std::vector<Number> read_constant(const Variable& input, std::string text) {
  std::erase_if(text, [](char letter) { return letter == '[' || letter == ']'; });
  std::vector<Number> numbers = parse_numbers(text);
  if (numbers.size() == 1) numbers = spread_constant(input, numbers[0]);
  const uint64_t needed = count_scalars(input.type, 0);
  if (numbers.size() != needed)
    bad_input(fmt::format("there are {} numbers, and a {} takes {}", numbers.size(), glsl_name(input.type), needed));
  size_t next = 0;
  visit_scalars({&input.type}, 0, [&](const Scalar& scalar) {
    std::array<uint8_t, sizeof(uint64_t)> trial{};
    store_number(scalar.whole.scalar, trial.data(), numbers[next++]);
  });
  return numbers;
}

Feed feed_by_request(const Request& request) {
  const Variable& input = *request.variable;
  if (request.action == Action::Load) return {&input, &request};
  if (request.action == Action::Set) return {.input = &input, .constant = read_constant(input, request.value)};
  const auto* name = std::ranges::find(kAttributeNames, request.value);
  if (name == kAttributeNames.end()) bad_input(api::unknown_name("attribute", request.value, kAttributeNames));
  if (input.channels.size() != 1) bad_input("only a scalar or a vector can take an attribute");
  return {.input = &input, .attribute = static_cast<Attribute>(name - kAttributeNames.begin())};
}

/// If no name says which input is the position, it is by custom the first.
void guess_position(std::vector<Feed>& feeds) {
  Feed* first = nullptr;
  for (Feed& feed : feeds) {
    const Variable& input = *feed.input;
    if (feed.attribute == Attribute::Position || attribute_by_name(input) == Attribute::Position || feed.file) return;
    if (!feed.is_guessed || feed.attribute || !is_plain_float(input) || input.type.rows < 2) continue;
    if (!first || input.channels[0].location < first->input->channels[0].location) first = &feed;
  }
  if (first) first->attribute = Attribute::Position;
}

}  // namespace

std::string Feed::describe() const {
  if (attribute) return std::string(kAttributeNames[static_cast<size_t>(*attribute)]);
  return input->type.columns > 1 ? "identity" : "0";
}

std::vector<Feed> choose_feeds(const Interface& interface, std::span<const Request> requests, bool needs_position) {
  std::vector<Feed> feeds;
  for (const Variable& input : interface.variables) {
    if (input.kind != Variable::Kind::Input) continue;
    Feed& feed = feeds.emplace_back(Feed{&input, nullptr, attribute_by_name(input), {}, true});
    for (const Request& request : requests) {
      if (request.variable == &input) request.blame([&] { feed = feed_by_request(request); });
    }
  }
  if (needs_position) guess_position(feeds);
  for (Feed& feed : feeds) {
    if (!feed.is_guessed || feed.attribute) continue;
    // What varies shows more of a shader than what does not.
    if (is_plain_float(*feed.input)) feed.attribute = Attribute::Uv;
    if (!feed.attribute) feed.constant = spread_constant(*feed.input, std::nullopt);
  }
  return feeds;
}

std::string describe_guesses(std::span<const Feed> feeds) {
  std::string text;
  for (const Feed& feed : feeds) {
    if (feed.is_guessed && feed.input->access.is_used)
      text += fmt::format("{}{} = {}", text.empty() ? "inputs: " : ", ", feed.input->name(), feed.describe());
  }
  return text;
}

bool name_holds(std::string_view name, std::string_view words) {
  std::string lower(name);
  for (char& letter : lower) letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  const auto is_held = [&](std::string_view word) { return lower.find(word) != std::string::npos; };
  return std::ranges::any_of(split(words, " "), is_held);
}

}  // namespace kiln::cli::run
