// Values as bytes, for keys and for what a bake stores. A struct takes part by returning its members from fields().
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <tuple>
#include <type_traits>
#include <vector>

#include "cli/store/digest.h"

namespace kiln::cli {

template <class Value>
concept Numeric = std::is_integral_v<Value> || std::is_enum_v<Value>;

/// Different sequences of values of the same types give different bytes. Text is its size, and then its bytes.
class Encoder {
 public:
  template <class... Values>
  Encoder& add(const Values&... values) {
    (put(values), ...);
    return *this;
  }

  [[nodiscard]] const std::string& bytes() const { return bytes_; }
  [[nodiscard]] Digest digest() const { return digest_of(bytes_); }

 private:
  void put_number(uint64_t number);
  void put(std::string_view text);
  void put(const Digest& digest);
  void put(Numeric auto number) { put_number(static_cast<uint64_t>(number)); }

  template <class Value>
  void put(const std::vector<Value>& values) {
    put(values.size());
    for (const Value& value : values) put(value);
  }

  template <class Value>
  requires requires(Value value) { fields(value); }
  void put(const Value& value) {
    std::apply([this](const auto&... members) { this->add(members...); }, fields(value));
  }

  std::string bytes_;
};

/// Takes any bytes.
class Decoder {
 public:
  explicit Decoder(std::string_view bytes) : rest_(bytes) {}

  /// Returns whether the bytes held all that has been asked for.
  template <class... Values>
  bool take(Values&... values) {
    (get(values), ...);
    return !failed_;
  }

  /// What has not been taken.
  [[nodiscard]] std::string_view rest() const { return rest_; }

 private:
  uint64_t get_number();
  std::string_view get_bytes(uint64_t count);
  void get(std::string_view& text) { text = get_bytes(get_number()); }
  void get(std::string& text) { text = get_bytes(get_number()); }
  void get(Digest& digest);

  template <Numeric Number>
  void get(Number& number) {
    number = static_cast<Number>(get_number());
  }

  template <class Value>
  void get(std::vector<Value>& values) {
    values.clear();
    for (uint64_t left = get_number(); left > 0 && !failed_; --left) get(values.emplace_back());
  }

  template <class Value>
  requires requires(Value value) { fields(value); }
  void get(Value& value) {
    std::apply([this](auto&... members) { this->take(members...); }, fields(value));
  }

  std::string_view rest_;
  bool failed_ = false;
};

/// For fields(), which must take a struct whether it is const or not.
template <class Value, class Struct>
concept Is = std::is_same_v<std::remove_const_t<Value>, Struct>;

/// The payload behind a checksum and a mark, which holds the version of all stored formats.
std::string seal(std::string_view payload);

/// Removes the next intact seal from `bytes`, with any damage before it, and returns its payload.
std::optional<std::string_view> take_sealed(std::string_view& bytes);

}  // namespace kiln::cli
