#include "cli/input/json.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <nlohmann/json.hpp>
#include <sstream>

#include "api/spelling.h"
#include "frontend/source.h"

namespace kiln::cli {
namespace {

using Json = nlohmann::json;

constexpr size_t kMaxDepth = 32;

[[noreturn]] void fail_at(const JsonFile& file, size_t offset, std::string_view cause) {
  if (file.line != 0) frontend::fail({file.name, file.line}, cause);
  const auto line = static_cast<size_t>(std::ranges::count(std::string_view(file.text).substr(0, offset), '\n')) + 1;
  frontend::fail({file.name, line, file.text}, cause);
}

}  // namespace

/// Takes the events of nlohmann's parser, and notes how far it had read at each.
class JsonValue::Reader {
 public:
  explicit Reader(const JsonFile& file) : file_(file), stream_(file.text) {}

  JsonValue read() {
    Json::sax_parse(stream_, this, Json::input_format_t::json, true, true);
    return std::move(root_);
  }

  bool null() { return scalar(Kind::Null, "null"); }
  bool boolean(bool value) { return scalar(Kind::Boolean, value ? "true" : "false"); }
  bool number_integer(int64_t value) { return scalar(Kind::Number, std::to_string(value)); }
  bool number_unsigned(uint64_t value) { return scalar(Kind::Number, std::to_string(value)); }
  bool number_float(double value, const std::string& /*spelling*/) {
    return scalar(Kind::Number, fmt::format("{}", value));
  }
  bool string(const std::string& value) { return scalar(Kind::String, value); }
  static bool binary(const Json::binary_t& /*never in text*/) { return false; }
  bool start_object(size_t /*size*/) { return open(Kind::Object); }
  bool start_array(size_t /*size*/) { return open(Kind::Array); }
  bool end_object() { return close(); }
  bool end_array() { return close(); }

  bool key(const std::string& name) {
    if (open_.back()->find(name) != nullptr) fail_at(file_, offset(), fmt::format("the key '{}' comes twice", name));
    key_ = name;
    return true;
  }

  bool parse_error(size_t /*position*/, const std::string& /*token*/, const Json::exception& error) {
    const std::string_view message = error.what();
    const size_t cause = message.find(" - ");
    fail_at(file_, offset(),
            fmt::format("invalid JSON: {}", cause == message.npos ? message : message.substr(cause + 3)));
  }

 private:
  /// Of the last byte read. That is the one after a number, which is on the number's line even if it is a line feed.
  size_t offset() {
    const auto read = static_cast<size_t>(stream_.rdbuf()->pubseekoff(0, std::ios::cur, std::ios::in));
    return std::max<size_t>(read, 1) - 1;
  }

  JsonValue& add(Kind kind) {
    JsonValue* parent = open_.empty() ? nullptr : open_.back();
    JsonValue& value = parent != nullptr ? parent->children_.emplace_back() : root_;
    value.file_ = &file_;
    value.offset_ = offset();
    value.kind_ = kind;
    if (parent == nullptr) return value;
    if (parent->kind_ == Kind::Array) {
      value.path_ = fmt::format("{}[{}]", parent->path_, parent->children_.size() - 1);
    } else {
      value.key_ = key_;
      value.path_ = parent->path_.empty() ? key_ : parent->path_ + "." + key_;
    }
    return value;
  }

  bool scalar(Kind kind, std::string text) {
    add(kind).text_ = std::move(text);
    return true;
  }

  bool open(Kind kind) {
    if (open_.size() == kMaxDepth) fail_at(file_, offset(), "the values nest too deeply");
    open_.push_back(&add(kind));
    return true;
  }

  bool close() {
    open_.pop_back();
    return true;
  }

  const JsonFile& file_;
  std::istringstream stream_;
  JsonValue root_;
  std::vector<JsonValue*> open_;
  std::string key_;
};

JsonValue JsonValue::parse(const JsonFile& file) { return Reader(file).read(); }

void JsonValue::fail(std::string_view cause) const {
  fail_at(*file_, offset_, fmt::format("{}{}{}", path_, path_.empty() ? "" : ": ", cause));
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

size_t JsonValue::choice(std::string_view what, std::span<const std::string_view> names) const {
  const auto found = std::ranges::find(names, string());
  if (found == names.end()) fail(api::unknown_name(what, text_, names));
  return static_cast<size_t>(found - names.begin());
}

std::span<const JsonValue> JsonValue::elements() const {
  expect(Kind::Array);
  return children_;
}

void JsonValue::allow_keys(std::initializer_list<std::string_view> keys) const {
  expect(Kind::Object);
  for (const JsonValue& child : children_) {
    if (std::ranges::count(keys, child.key_) == 0) child.fail(api::unknown_name("key", child.key_, keys));
  }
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

std::string json_string(std::string_view text) {
  return Json(text).dump(-1, ' ', false, Json::error_handler_t::replace);
}

}  // namespace kiln::cli
