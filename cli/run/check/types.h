// The types and the integer constants of a module. The checks see any value as a flat list of scalars, in which a
// pointer, an image or a sampler counts as one.
#pragma once

#include <unordered_map>

#include "cli/run/check/module.h"

namespace kiln::cli::run::check {

/// The number of scalars in what has no known size, or is too large to count.
inline constexpr uint32_t kCountless = 1U << 30;
/// Larger values and private variables are not followed.
inline constexpr uint32_t kMostScalars = 4096;

struct Type {
  spv::Op op = spv::Op::OpNop;
  Id id = 0;
  uint32_t length = 0;  // Components, columns, elements or members; 0 if it has none or is unsized.
  uint32_t scalars = 1;
  std::vector<const Type*> parts;  // The members, or else the one type of element.
  const Type* component = this;    // The scalar type of a vector or a matrix; otherwise the type itself.
  uint32_t bits = 0;               // Of a number.
  bool is_signed = false;
  bool holds_only_numbers = false;  // Booleans count, so OpConstantNull can make one.
  spv::StorageClass storage{};      // Of a pointer.

  [[nodiscard]] bool is_struct() const { return op == spv::Op::OpTypeStruct; }
  [[nodiscard]] bool is_vector() const { return op == spv::Op::OpTypeVector; }
  [[nodiscard]] bool is_matrix() const { return op == spv::Op::OpTypeMatrix; }
  [[nodiscard]] bool is_array() const { return op == spv::Op::OpTypeArray || op == spv::Op::OpTypeRuntimeArray; }
  [[nodiscard]] bool is_pointer() const { return op == spv::Op::OpTypePointer; }
  [[nodiscard]] bool is_scalar() const { return parts.empty() && !is_struct(); }
  [[nodiscard]] bool has_floats() const { return component->op == spv::Op::OpTypeFloat; }
  [[nodiscard]] bool is_followed() const { return scalars != 0 && scalars <= kMostScalars; }

  [[nodiscard]] const Type& part(uint32_t n) const { return *parts.at(is_struct() ? n : 0); }
  /// How many scalars precede a part.
  [[nodiscard]] uint32_t offset_of(uint32_t n) const;
  /// The part that holds a scalar.
  [[nodiscard]] uint32_t part_at(uint32_t scalar) const;
  /// What is left without the arrays around it.
  [[nodiscard]] const Type& without_arrays() const { return is_array() ? part(0).without_arrays() : *this; }
};

class Types {
 public:
  explicit Types(const Module& module);

  const Type& operator[](Id type) const { return types_.at(type); }
  /// The type of a value. What is no value, such as a label, has a type without scalars.
  [[nodiscard]] const Type& of(Id value) const { return (*this)[module_.type_of(value)]; }
  [[nodiscard]] const Type& pointee_of(Id pointer) const { return (*this)[module_[module_.type_of(pointer)][1]]; }
  /// The value of a constant integer or boolean, sign-extended if its type is signed.
  [[nodiscard]] std::optional<int64_t> constant(Id id) const;

 private:
  void declare_type(const Instruction& inst);
  [[nodiscard]] std::optional<int64_t> evaluate(const Instruction& inst) const;

  const Module& module_;
  std::unordered_map<Id, Type> types_;
  std::unordered_map<Id, int64_t> constants_;
};

}  // namespace kiln::cli::run::check
