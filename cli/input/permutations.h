// A manifest's matrix: its combinations of macros and constants, and their names.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "cli/input/json.h"
#include "cli/input/settings.h"

namespace kiln::cli {

/// Of a whole manifest, before exclusions.
inline constexpr uint32_t kMaxPermutations = 1U << 20;

/// A macro or a specialization constant with one value.
struct Choice {
  std::optional<std::string> text;  // Absent for a macro that is not defined.
  std::optional<api::Specialization> constant;
};

/// `member` has the macro or the id as its key, and `value` is itself or one of its elements.
Choice read_define(const JsonValue& member, const JsonValue& value);
Choice read_constant(const JsonValue& member, const JsonValue& value);

/// Permutations are numbered from 0, with the last axis changing fastest. Without axes there is one.
class Matrix {
 public:
  Matrix() = default;
  explicit Matrix(const JsonValue& value);

  /// Adds the axes and the exclusions of the manifest's top level. Where both have an axis, this one's values stand.
  /// Where `pipeline` gives a macro or a constant one value, that becomes its axis's only one.
  void inherit(const Matrix& outer, const JsonValue& pipeline);

  /// Excluded ones count. Anything above kMaxPermutations stands for "too many".
  [[nodiscard]] uint32_t size() const { return size_; }
  [[nodiscard]] bool excludes(uint32_t permutation) const;
  /// Whether this macro or id is an axis.
  [[nodiscard]] bool varies(std::string_view key) const { return find(key) != nullptr; }

  void add_defines(uint32_t permutation, std::vector<std::string>& defines) const;
  void add_constants(uint32_t permutation, std::vector<api::Specialization>& constants) const;

  /// Fills in the pattern's `{KEY}`s, and appends the other axes unless it has a `{hash}`. Throws Error unless that
  /// gives a safe relative path.
  [[nodiscard]] std::string name(std::string_view pattern, uint32_t permutation) const;

 private:
  struct Axis {
    std::string key;
    std::vector<Choice> choices;
    uint32_t stride = 1;

    [[nodiscard]] bool is_constant() const { return choices.front().constant.has_value(); }
    [[nodiscard]] size_t index(uint32_t permutation) const { return permutation / stride % choices.size(); }
    [[nodiscard]] const Choice& at(uint32_t permutation) const { return choices[index(permutation)]; }
  };

  struct Condition {
    size_t axis = 0;
    std::vector<bool> matches;  // By choice.
  };

  void add_axes(const JsonValue& object, Choice read(const JsonValue&, const JsonValue&));
  void number_permutations();
  [[nodiscard]] Condition translate(const Condition& condition, const Matrix& owner) const;
  [[nodiscard]] std::string hash(uint32_t permutation) const;
  [[nodiscard]] Condition read_condition(const JsonValue& member) const;
  [[nodiscard]] const Axis* find(std::string_view key) const;
  [[nodiscard]] const Axis& axis_named(std::string_view key) const;

  std::vector<Axis> axes_;
  std::vector<std::vector<Condition>> exclusions_;
  uint32_t size_ = 1;
};

}  // namespace kiln::cli
