// JSON whose values know their place in the file, so that a reader can say where a mistake is.
#pragma once

#include <cstdint>
#include <functional>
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

/// Each accessor throws a frontend::SourceError, with the line, the column and the path, if the value is not what it
/// asks for.
class JsonValue {
 public:
  /// The file must outlive the result. Comments are allowed; a key that an object has twice is not.
  static JsonValue parse(const JsonFile& file);

  [[nodiscard]] bool is_null() const { return kind_ == Kind::Null; }
  [[nodiscard]] bool is_string() const { return kind_ == Kind::String; }
  [[nodiscard]] bool is_array() const { return kind_ == Kind::Array; }
  [[nodiscard]] bool is_object() const { return kind_ == Kind::Object; }
  [[nodiscard]] bool boolean() const;
  [[nodiscard]] const std::string& string() const;
  /// A whole number, or a string such as "0xffff8000".
  [[nodiscard]] uint32_t number() const;
  /// A string's contents, a number as it was written, or 1 or 0 for true or false.
  [[nodiscard]] std::string scalar() const;
  /// The index of this string among `names`.
  [[nodiscard]] size_t choice(std::string_view what, std::span<const std::string_view> names) const;
  [[nodiscard]] std::span<const JsonValue> elements() const;

  [[nodiscard]] std::span<const JsonValue> members() const;
  /// Of a member of an object.
  [[nodiscard]] const std::string& key() const { return key_; }
  /// Demands an object that has no other keys than these.
  void allow_keys(std::span<const std::string_view> keys) const;
  void allow_keys(std::initializer_list<std::string_view> keys) const { allow_keys(std::span(keys)); }
  [[nodiscard]] const JsonValue* find(std::string_view key) const;
  [[nodiscard]] const JsonValue& at(std::string_view key) const;

  /// Demands that an object's `version`, if it has one or is required to, is the given one.
  void check_version(uint32_t version, bool required) const;

  /// The value as JSON on one line, without comments.
  [[nodiscard]] std::string compact() const;

  [[noreturn]] void fail(std::string_view cause) const;
  /// Runs `work`, and lays any Error that names no place at this value's door.
  void blame(const std::function<void()>& work) const;

 private:
  enum class Kind : uint8_t { Null, Boolean, Number, String, Array, Object };
  class Reader;

  void expect(Kind kind) const;

  const JsonFile* file_ = nullptr;
  size_t offset_ = 0;  // Of its first byte, or of its key's.
  std::string path_;   // As in layout.bindings[2].type.
  std::string key_;
  Kind kind_ = Kind::Null;
  std::string text_;      // A string's contents, or any other scalar as JSON.
  std::string spelling_;  // Of a number.
  std::vector<JsonValue> children_;
};

/// Gathers the mistakes in a file's independent parts, so that one does not hide the next.
class Mistakes {
 public:
  void attempt(const std::function<void()>& work);
  /// Throws a frontend::SourceError with all of them, if there are any.
  void raise() const;

 private:
  std::vector<std::string> messages_;  // Each once.
  size_t count_ = 0;
};

/// Any bytes as a JSON string, with its quotes.
std::string json_string(std::string_view text);

}  // namespace kiln::cli
