#include "cli/input/json.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <nlohmann/json.hpp>
#include <set>

#include "api/spelling.h"
#include "frontend/frontend.h"
#include "frontend/source.h"

namespace kiln::cli {
namespace {

using Json = nlohmann::json;

constexpr size_t kMaxDepth = 32;
constexpr size_t kMaxMistakes = 50;
constexpr std::string_view kLineEnds{"\r\n\0", 3};  // What ends a `//` comment for the parser.

[[noreturn]] void fail_at(const JsonFile& file, size_t offset, std::string_view cause) {
  if (file.line != 0) frontend::fail({file.name, file.line}, cause);
  const std::string_view before = std::string_view(file.text).substr(0, offset);
  const auto line = static_cast<size_t>(std::ranges::count(before, '\n')) + 1;
  const auto starts_character = [](char byte) { return (byte & 0xc0) != 0x80; };
  const auto column = std::ranges::count_if(before.substr(before.rfind('\n') + 1), starts_character) + 1;
  frontend::fail({file.name, line, file.text, static_cast<size_t>(column)}, cause);
}

/// Follows the parser through the text, one key or value at a time. The parser has accepted each before it is asked for
/// here, so nothing needs checking.
class TokenCursor {
 public:
  explicit TokenCursor(std::string_view text) : text_(text) {}

  /// Moves to the next key, scalar or opening bracket, and returns its offset.
  size_t advance() {
    start_ = end_;
    for (;;) {
      start_ = text_.find_first_of("\"{[-0123456789tfn/", start_);
      if (text_[start_] != '/') break;
      const bool is_line_comment = text_[start_ + 1] == '/';
      start_ = is_line_comment ? text_.find_first_of(kLineEnds, start_) : text_.find("*/", start_ + 2) + 2;
    }
    end_ = start_ + length();
    return start_;
  }

  [[nodiscard]] std::string_view token() const { return text_.substr(start_, end_ - start_); }

 private:
  [[nodiscard]] size_t length() const {
    const std::string_view rest = text_.substr(start_);
    if (rest[0] == '{' || rest[0] == '[') return 1;
    if (rest[0] != '"') return std::min(rest.find_first_of(" \t\r\n,]}/"), rest.size());
    size_t end = 1;
    while (rest[end] != '"') end += rest[end] == '\\' ? 2 : 1;
    return end + 1;
  }

  std::string_view text_;
  size_t start_ = 0;
  size_t end_ = 0;
};

}  // namespace

/// Builds the values from the events of nlohmann's parser, which gives a position only with an error.
class JsonValue::Reader {
 public:
  explicit Reader(const JsonFile& file) : file_(file), cursor_(file.text) {}

  JsonValue read() {
    Json::sax_parse(file_.text, this, Json::input_format_t::json, true, true);
    return std::move(root_);
  }

  bool null() { return scalar(Kind::Null, "null"); }
  bool boolean(bool value) { return scalar(Kind::Boolean, value ? "true" : "false"); }
  bool number_integer(int64_t value) { return number(std::to_string(value)); }
  bool number_unsigned(uint64_t value) { return number(std::to_string(value)); }
  bool number_float(double value, const std::string& /*spelling*/) { return number(fmt::format("{}", value)); }
  bool string(const std::string& value) { return scalar(Kind::String, value); }
  static bool binary(const Json::binary_t& /*never in text*/) { return false; }
  bool start_object(size_t /*size*/) { return open(Kind::Object); }
  bool start_array(size_t /*size*/) { return open(Kind::Array); }
  bool end_object() { return close(); }
  bool end_array() { return close(); }

  bool key(const std::string& name) {
    key_offset_ = cursor_.advance();
    if (!keys_.back().insert(name).second) fail_at(file_, key_offset_, fmt::format("the key '{}' comes twice", name));
    key_ = name;
    return true;
  }

  bool parse_error(size_t bytes_read, const std::string& /*token*/, const Json::exception& error) {
    if (frontend::trim(file_.text).empty())
      frontend::fail({file_.name}, R"(the file is empty; it should hold JSON, as in {"version": 1, ...})");
    const std::string_view message = error.what();
    const size_t cause = message.find(" - ");
    fail_at(file_, std::clamp<size_t>(bytes_read, 1, file_.text.size()) - 1,
            fmt::format("invalid JSON: {}", cause == message.npos ? message : message.substr(cause + 3)));
  }

 private:
  JsonValue& add(Kind kind) {
    JsonValue* parent = open_.empty() ? nullptr : open_.back();
    JsonValue& value = parent != nullptr ? parent->children_.emplace_back() : root_;
    value.file_ = &file_;
    value.offset_ = cursor_.advance();
    value.kind_ = kind;
    if (parent == nullptr) return value;
    if (parent->kind_ == Kind::Array) {
      value.path_ = fmt::format("{}[{}]", parent->path_, parent->children_.size() - 1);
    } else {
      value.key_ = key_;
      value.offset_ = key_offset_;
      value.path_ = parent->path_.empty() ? key_ : parent->path_ + "." + key_;
    }
    return value;
  }

  bool scalar(Kind kind, std::string text) {
    add(kind).text_ = std::move(text);
    return true;
  }

  bool number(std::string text) {
    JsonValue& value = add(Kind::Number);
    value.text_ = std::move(text);
    value.spelling_ = cursor_.token();
    return true;
  }

  bool open(Kind kind) {
    if (open_.size() == kMaxDepth) fail_at(file_, cursor_.advance(), "the values nest deeper than the limit of 32");
    open_.push_back(&add(kind));
    keys_.emplace_back();
    return true;
  }

  bool close() {
    open_.pop_back();
    keys_.pop_back();
    return true;
  }

  const JsonFile& file_;
  TokenCursor cursor_;
  JsonValue root_;
  std::vector<JsonValue*> open_;
  std::vector<std::set<std::string>> keys_;  // Of each open value.
  std::string key_;
  size_t key_offset_ = 0;
};

JsonValue JsonValue::parse(const JsonFile& file) { return Reader(file).read(); }

void JsonValue::fail(std::string_view cause) const {
  fail_at(*file_, offset_, fmt::format("{}{}{}", path_, path_.empty() ? "" : ": ", cause));
}

void JsonValue::blame(const std::function<void()>& work) const {
  try {
    work();
  } catch (const frontend::SourceError&) {
    throw;
  } catch (const Error& error) {
    fail(error.what());
  }
}

void JsonValue::expect(Kind kind) const {
  constexpr std::array kNames = {"null", "true or false", "a number", "a string", "an array", "an object"};
  if (kind_ == kind) return;
  fail(fmt::format("expected {}, not {}", kNames[static_cast<size_t>(kind)], kNames[static_cast<size_t>(kind_)]));
}

bool JsonValue::boolean() const {
  expect(Kind::Boolean);
  return text_ == "true";
}

const std::string& JsonValue::string() const {
  expect(Kind::String);
  return text_;
}

uint32_t JsonValue::number() const {
  const bool hexadecimal = kind_ == Kind::String && text_.starts_with("0x");
  if (!hexadecimal) expect(Kind::Number);
  uint32_t value = 0;
  const char* last = text_.data() + text_.size();
  const auto [end, error] = std::from_chars(text_.data() + (hexadecimal ? 2 : 0), last, value, hexadecimal ? 16 : 10);
  if (error != std::errc() || end != last)
    fail(fmt::format("{} is not a whole number from 0 to {}", text_, UINT32_MAX));
  return value;
}

std::string JsonValue::scalar() const {
  if (kind_ == Kind::Boolean) return boolean() ? "1" : "0";
  if (kind_ != Kind::Number && kind_ != Kind::String) fail("expected a number, a string, true or false");
  return kind_ == Kind::Number ? spelling_ : text_;
}

size_t JsonValue::choice(std::string_view what, std::span<const std::string_view> names) const {
  const auto found = std::ranges::find(names, string());
  if (found == names.end()) fail(api::unknown_name(what, text_, names));
  return static_cast<size_t>(found - names.begin());
}

std::span<const JsonValue> JsonValue::elements() const {
  expect(Kind::Array);
  return children_;
}

std::span<const JsonValue> JsonValue::members() const {
  expect(Kind::Object);
  return children_;
}

void JsonValue::allow_keys(std::span<const std::string_view> keys) const {
  Mistakes mistakes;
  for (const JsonValue& member : members()) {
    if (std::ranges::count(keys, member.key_) != 0) continue;
    mistakes.attempt([&] { member.fail(api::unknown_name("key", member.key_, keys)); });
  }
  mistakes.raise();
}

const JsonValue* JsonValue::find(std::string_view key) const {
  expect(Kind::Object);
  const auto found = std::ranges::find(children_, key, &JsonValue::key_);
  return found != children_.end() ? &*found : nullptr;
}

const JsonValue& JsonValue::at(std::string_view key) const {
  const JsonValue* value = find(key);
  if (value == nullptr) fail(fmt::format("the key '{}' is missing", key));
  return *value;
}

void JsonValue::check_version(uint32_t version, bool required) const {
  const JsonValue* value = find("version");
  if (value == nullptr) {
    if (required) fail(fmt::format("the key 'version' is missing; add \"version\": {}", version));
  } else if (value->number() != version) {
    value->fail(fmt::format("this Kiln reads version {}, not {}", version, value->number()));
  }
}

std::string JsonValue::compact() const {
  if (kind_ == Kind::String) return json_string(text_);
  if (kind_ != Kind::Array && kind_ != Kind::Object) return text_;
  std::string text;
  for (const JsonValue& child : children_) {
    if (!text.empty()) text += ',';
    if (kind_ == Kind::Object) text += json_string(child.key_) + ":";
    text += child.compact();
  }
  return kind_ == Kind::Array ? "[" + text + "]" : "{" + text + "}";
}

void Mistakes::attempt(const std::function<void()>& work) {
  try {
    work();
  } catch (const frontend::SourceError& error) {
    if (std::ranges::count(messages_, std::string_view(error.what())) == 0) messages_.emplace_back(error.what());
    if (++count_ >= kMaxMistakes) raise();
  }
}

void Mistakes::raise() const {
  std::string text;
  for (const std::string& message : messages_) text += (text.empty() ? "" : "\n") + message;
  if (!text.empty()) throw frontend::SourceError(text);
}

std::string json_string(std::string_view text) {
  return Json(text).dump(-1, ' ', false, Json::error_handler_t::replace);
}

}  // namespace kiln::cli
