#include "cli/input/permutations.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <set>
#include <utility>

#include "api/spelling.h"
#include "cli/input/specialization.h"

namespace kiln::cli {
namespace {

constexpr size_t kMaxAxes = 64;
constexpr size_t kMaxPartBytes = 240;  // File systems take 255, with the extensions.
constexpr size_t kMaxNameBytes = 2048;
constexpr std::array<std::string_view, 6> kOutputExtensions = {".elf", ".elf.d", ".h", ".h.d", ".inc", ".inc.d"};

bool is_digit(char letter) { return letter >= '0' && letter <= '9'; }
bool is_word_letter(char letter) { return std::isalnum(static_cast<unsigned char>(letter)) != 0 || letter == '_'; }
bool is_control(char letter) { return std::iscntrl(static_cast<unsigned char>(letter)) != 0; }

std::string label_of(const Choice& choice) {
  std::string label = choice.text.value_or("off");
  std::ranges::replace_if(
      label, [](char letter) { return !is_word_letter(letter) && letter != '.' && letter != '+' && letter != '-'; },
      '_');
  return label;
}

/// The rule that one part of a name breaks, if any.
std::string broken_rule(std::string_view part, bool is_folder) {
  if (part.empty() || part.starts_with('.')) {
    return "must be a relative path, with no part that is empty or starts with a dot";
  }
  if (std::ranges::any_of(part, is_control) || part.find('\\') != std::string_view::npos) {
    return "has a backslash or a control character";
  }
  if (part.size() > kMaxPartBytes) return fmt::format("has a part of more than {} bytes", kMaxPartBytes);
  if (is_folder && std::ranges::any_of(kOutputExtensions, [&](std::string_view end) { return part.ends_with(end); })) {
    return "has a folder that is named like an output";
  }
  return {};
}

void check_name(std::string_view name) {
  if (name.size() > kMaxNameBytes) bad_input(fmt::format("a name has more than {} bytes", kMaxNameBytes));
  for (size_t start = 0; start <= name.size();) {
    const size_t end = std::min(name.find('/', start), name.size());
    const std::string rule = broken_rule(name.substr(start, end - start), end < name.size());
    if (!rule.empty()) bad_input(fmt::format("the name {} {}", json_string(name), rule));
    start = end + 1;
  }
}

}  // namespace

Choice read_define(const JsonValue& member, const JsonValue& value) {
  const std::string& macro = member.key();
  if (macro.empty() || is_digit(macro[0]) || !std::ranges::all_of(macro, is_word_letter)) {
    member.fail("a macro's name is made of letters, digits and _, and does not start with a digit");
  }
  if (value.is_null()) return {};
  std::string text = value.scalar();
  if (std::ranges::any_of(text, is_control) || text.ends_with('\\')) {
    value.fail("a macro's value has no control character, and does not end in a backslash");
  }
  return {std::move(text)};
}

Choice read_constant(const JsonValue& member, const JsonValue& value) {
  const std::string& id = member.key();
  if (id.empty() || !std::ranges::all_of(id, is_digit) || (id.size() > 1 && id[0] == '0')) {
    member.fail("a specialization constant goes by its constant_id, such as \"0\"");
  }
  Choice choice{value.scalar()};
  value.blame([&] { choice.constant = parse_specialization(id + "=" + value.scalar()); });
  return choice;
}

Matrix::Matrix(const JsonValue& value) {
  value.allow_keys({"defines", "specializations", "exclude"});
  if (const JsonValue* defines = value.find("defines")) add_axes(*defines, read_define);
  if (const JsonValue* constants = value.find("specializations")) add_axes(*constants, read_constant);
  number_permutations();
  const JsonValue* exclusions = value.find("exclude");
  if (exclusions == nullptr) return;
  for (const JsonValue& exclusion : exclusions->elements()) {
    if (exclusion.members().empty()) exclusion.fail("this would exclude every permutation");
    std::vector<Condition>& conditions = exclusions_.emplace_back();
    for (const JsonValue& member : exclusion.members()) conditions.push_back(read_condition(member));
  }
}

void Matrix::number_permutations() {
  size_ = 1;
  for (size_t i = axes_.size(); i-- > 0;) {
    axes_[i].stride = size_;
    size_ = static_cast<uint32_t>(std::min<uint64_t>(size_ * axes_[i].choices.size(), kMaxPermutations + 1));
  }
}

void Matrix::inherit(const Matrix& outer, const JsonValue& pipeline) {
  if (outer.axes_.empty()) return;
  const Matrix own = std::exchange(*this, {});
  for (const Axis& axis : outer.axes_) {
    const Axis* replacement = own.find(axis.key);
    axes_.push_back(replacement != nullptr ? *replacement : axis);
    const JsonValue* settings = pipeline.find(axis.is_constant() ? "specializations" : "defines");
    const JsonValue* fixed = settings != nullptr && replacement == nullptr ? settings->find(axis.key) : nullptr;
    if (fixed != nullptr) axes_.back().choices = {(axis.is_constant() ? read_constant : read_define)(*fixed, *fixed)};
  }
  for (const Axis& axis : own.axes_) {
    if (!outer.varies(axis.key)) axes_.push_back(axis);
  }
  if (axes_.size() > kMaxAxes)
    pipeline.fail(fmt::format("with the top level's, the matrix has more than the limit of {} keys", kMaxAxes));
  std::ranges::stable_sort(axes_, {}, &Axis::is_constant);
  number_permutations();
  for (const Matrix* owner : {&outer, &own}) {
    for (const std::vector<Condition>& exclusion : owner->exclusions_) {
      std::vector<Condition>& conditions = exclusions_.emplace_back();
      for (const Condition& condition : exclusion) conditions.push_back(translate(condition, *owner));
    }
  }
}

/// The same condition on this matrix's axis of the same key, whose values may be others.
Matrix::Condition Matrix::translate(const Condition& condition, const Matrix& owner) const {
  const Axis& source = owner.axes_[condition.axis];
  std::set<std::optional<std::string>> matched;
  for (size_t i = 0; i < source.choices.size(); ++i) {
    if (condition.matches[i]) matched.insert(source.choices[i].text);
  }
  const Axis& axis = axis_named(source.key);
  Condition translated{static_cast<size_t>(&axis - axes_.data())};
  for (const Choice& choice : axis.choices) translated.matches.push_back(matched.contains(choice.text));
  return translated;
}

void Matrix::add_axes(const JsonValue& object, Choice read(const JsonValue&, const JsonValue&)) {
  for (const JsonValue& member : object.members()) {
    if (axes_.size() == kMaxAxes) {
      member.fail(fmt::format("a matrix has at most {} keys, and {} permutations", kMaxAxes, kMaxPermutations));
    }
    if (member.elements().empty()) member.fail("the list has no value");
    Axis& axis = axes_.emplace_back(Axis{member.key()});
    std::set<std::optional<std::string>> seen;
    for (const JsonValue& value : member.elements()) {
      axis.choices.push_back(read(member, value));
      if (!seen.insert(axis.choices.back().text).second) value.fail("this value comes twice");
    }
  }
}

Matrix::Condition Matrix::read_condition(const JsonValue& member) const {
  Condition condition;
  member.blame([&] { condition.axis = static_cast<size_t>(&axis_named(member.key()) - axes_.data()); });
  const std::vector<Choice>& choices = axes_[condition.axis].choices;
  condition.matches.resize(choices.size());
  if (member.is_array() && member.elements().empty()) member.fail("the list has no value");
  for (const JsonValue& value : member.is_array() ? member.elements() : std::span(&member, 1)) {
    const auto text = value.is_null() ? std::nullopt : std::optional(value.scalar());
    const auto found = std::ranges::find(choices, text, &Choice::text);
    if (found == choices.end()) value.fail(fmt::format("the matrix does not give {} this value", member.key()));
    condition.matches[static_cast<size_t>(found - choices.begin())] = true;
  }
  return condition;
}

const Matrix::Axis* Matrix::find(std::string_view key) const {
  const auto found = std::ranges::find(axes_, key, &Axis::key);
  return found != axes_.end() ? &*found : nullptr;
}

const Matrix::Axis& Matrix::axis_named(std::string_view key) const {
  if (const Axis* axis = find(key)) return *axis;
  if (axes_.empty()) bad_input(fmt::format("there is no matrix to give '{}' a value", key));
  std::vector<std::string_view> keys(axes_.size());
  std::ranges::transform(axes_, keys.begin(), [](const Axis& axis) { return std::string_view(axis.key); });
  bad_input(api::unknown_name("matrix key", key, keys));
}

bool Matrix::excludes(uint32_t permutation) const {
  const auto holds = [&](const Condition& each) { return each.matches[axes_[each.axis].index(permutation)]; };
  return std::ranges::any_of(exclusions_, [&](const auto& all) { return std::ranges::all_of(all, holds); });
}

void Matrix::add_defines(uint32_t permutation, std::vector<std::string>& defines) const {
  for (const Axis& axis : axes_) {
    const Choice& choice = axis.at(permutation);
    if (choice.text && !choice.constant) defines.push_back(axis.key + "=" + *choice.text);
  }
}

void Matrix::add_constants(uint32_t permutation, std::vector<api::Specialization>& constants) const {
  for (const Axis& axis : axes_) {
    if (const auto& constant = axis.at(permutation).constant) constants.push_back(*constant);
  }
}

/// An engine computes this to find a permutation's file, so it is the plain FNV-1a that docs/manifest.md spells out.
std::string Matrix::hash(uint32_t permutation) const {
  constexpr uint64_t kOffsetBasis = 0xcbf29ce484222325;
  constexpr uint64_t kPrime = 0x100000001b3;
  std::vector<std::string> lines;
  for (const Axis& axis : axes_) {
    if (const auto& text = axis.at(permutation).text) lines.push_back(axis.key + "=" + *text + "\n");
  }
  std::ranges::sort(lines);
  uint64_t hash = kOffsetBasis;
  for (const std::string& line : lines) {
    for (const char byte : line) hash = (hash ^ static_cast<uint8_t>(byte)) * kPrime;
  }
  return fmt::format("{:016x}", hash);
}

std::string Matrix::name(std::string_view pattern, uint32_t permutation) const {
  std::string name;
  uint64_t named = 0;
  for (size_t open = pattern.find('{'); open != std::string_view::npos; open = pattern.find('{')) {
    const size_t close = pattern.find('}', open);
    if (close == std::string_view::npos) bad_input("a { has no }");
    const std::string_view key = pattern.substr(open + 1, close - open - 1);
    name += pattern.substr(0, open);
    if (key == "hash" && !varies(key)) {
      named = ~uint64_t{0};
      name += hash(permutation);
    } else {
      const Axis& axis = axis_named(key);
      named |= uint64_t{1} << (&axis - axes_.data());
      name += label_of(axis.at(permutation));
    }
    pattern.remove_prefix(close + 1);
    if (name.size() > kMaxNameBytes) break;
  }
  name += pattern;
  for (size_t i = 0; i < axes_.size(); ++i) {
    if ((named >> i & 1) != 0) continue;
    const Choice& choice = axes_[i].at(permutation);
    const std::string suffix = (choice.constant ? "spec" : "") + axes_[i].key + "-" + label_of(choice);
    const size_t part_size = name.size() - (name.rfind('/') + 1);
    if (part_size != 0) name += part_size + suffix.size() < kMaxPartBytes ? '.' : '/';
    name += suffix;
  }
  check_name(name);
  return name;
}

}  // namespace kiln::cli
