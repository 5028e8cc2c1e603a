// JSON whose values know their place in the file, so that a reader can say where a mistake is.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace kiln::cli {

struct JsonFile {
  std::string name;
  std::string text;
  size_t line = 0;  // If the text is one line of a longer file, its number.
};

/// Each accessor throws a frontend::SourceError, with the line and the path, if the value is not what it asks for.
class JsonValue {
 public:
  /// The file must outlive the result. Comments are allowed; a key that an object has twice is not.
  static JsonValue parse(const JsonFile& file);

  [[nodiscard]] bool is_null() const { return kind_ == Kind::Null; }
  [[nodiscard]] bool boolean() const;
  [[nodiscard]] const std::string& string() const;
  /// A whole number, or a string such as "0xffff8000".
  [[nodiscard]] uint32_t number() const;
  /// The index of this string among `names`.
  [[nodiscard]] size_t choice(std::string_view what, std::span<const std::string_view> names) const;
  [[nodiscard]] std::span<const JsonValue> elements() const;

  /// Demands an object that has no other keys than these.
  void allow_keys(std::initializer_list<std::string_view> keys) const;
  [[nodiscard]] const JsonValue* find(std::string_view key) const;
  [[nodiscard]] const JsonValue& at(std::string_view key) const;

  [[noreturn]] void fail(std::string_view cause) const;

 private:
  enum class Kind : uint8_t { Null, Boolean, Number, String, Array, Object };
  class Reader;

  void expect(Kind kind) const;

  const JsonFile* file_ = nullptr;
  size_t offset_ = 0;
  std::string path_;  // As in layout.bindings[2].type.
  std::string key_;
  Kind kind_ = Kind::Null;
  std::string text_;  // A string's contents, or any other scalar as JSON.
  std::vector<JsonValue> children_;
};

/// Any bytes as a JSON string, with its quotes.
std::string json_string(std::string_view text);

}  // namespace kiln::cli
