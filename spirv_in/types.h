// SPIR-V's types, each with what the translation asks of it worked out once.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "ir/shader.h"
#include "spirv_in/module.h"

namespace kiln::spirv_in {

enum class TypeKind : uint8_t {
  Scalar,
  Vector,
  Matrix,
  Array,
  Struct,
  Image,
  Sampler,
  SampledImage,
  Pointer,  // But not into PhysicalStorageBuffer: that is a scalar, an address.
  Void,     // Also function types, which inlining has no use for.
};

enum class ScalarKind : uint8_t { None, Bool, Address, Float, Signed, Unsigned };

/// An image or a sampler is held as two scalars: the number of its variable, and an index into its array.
inline constexpr uint32_t kHandleScalars = 2;
inline constexpr uint32_t kVariablePointerScalars = 4;
/// Counts and sizes saturate here.
inline constexpr uint32_t kHuge = 1U << 30;

struct ImageShape {
  spv::Dim dim = spv::Dim::Dim2D;
  bool arrayed = false;
  bool multisampled = false;
  bool storage = false;
  uint8_t channels = 4;  // Of the declared format, if there is one.

  bool operator==(const ImageShape&) const = default;
};

struct Type {
  TypeKind kind = TypeKind::Void;
  ScalarKind scalar_kind = ScalarKind::None;  // Of a scalar, a vector or a matrix.
  ir::Type scalar;
  uint32_t self = 0;
  uint32_t id = 0;
  uint32_t length = 0;   // Components, columns, elements or members. 1 for a scalar, 0 for a run-time array.
  uint32_t element = 0;  // Also what a pointer points to, and a sampled image's image.
  uint32_t first_member = 0;
  uint32_t scalars = 0;  // In a value, which is a flat list of them.
  uint32_t leaves = 1;   // The IR variables that a variable of this type is split into.
  uint32_t nodes = 1;    // In the tree of a value, which is what a walk over it costs.
  uint32_t depth = 0;
  uint32_t stride = 0;  // ArrayStride, of an array or a pointer.
  uint16_t qualities = 0;
  bool points_to_shared = false;
  uint32_t natural_size = 0;  // In shared memory.
  uint32_t natural_alignment = 1;
  ImageShape image;

  /// A scalar or a vector.
  [[nodiscard]] bool is_basic() const { return kind <= TypeKind::Vector; }
  [[nodiscard]] bool is_opaque() const { return kind >= TypeKind::Image && kind <= TypeKind::SampledImage; }
  /// A pointer that may also be a value.
  [[nodiscard]] bool is_variable_pointer() const { return kind == TypeKind::Pointer && scalars != 0; }
  [[nodiscard]] bool is_float() const { return scalar_kind == ScalarKind::Float; }
  [[nodiscard]] bool is_bool() const { return scalar_kind == ScalarKind::Bool; }
  [[nodiscard]] bool is_address() const { return scalar_kind == ScalarKind::Address; }
  [[nodiscard]] bool is_integer() const { return scalar_kind >= ScalarKind::Signed; }
  [[nodiscard]] bool is_word() const { return kind == TypeKind::Scalar && is_integer() && scalar == ir::k32; }
  [[nodiscard]] ir::NumberKind number_kind() const {
    if (is_float()) return ir::NumberKind::Float;
    return scalar_kind == ScalarKind::Signed ? ir::NumberKind::Signed : ir::NumberKind::Unsigned;
  }
  /// A component as memory holds it: a boolean is a word.
  [[nodiscard]] ir::Type stored() const { return is_bool() ? ir::k32 : scalar; }
};

struct Member {
  uint32_t type = 0;
  uint32_t first_scalar = 0;
  uint32_t first_leaf = 0;
  uint32_t natural_offset = 0;
  Decorations decorations;
};

class Types {
 public:
  void reset();
  /// Takes an OpType instruction. `array_length` is the value of an OpTypeArray's length.
  void declare(Module& module, Instruction inst, uint64_t array_length);

  const Type& operator[](uint32_t index) const { return types_[index]; }
  [[gnu::always_inline]] const Type& by_id(Module& module, uint32_t id) const {
    return types_[module.expect(id, IdKind::Type, "a type").index];
  }
  [[nodiscard]] const Type& element(const Type& type) const { return types_[type.element]; }
  [[nodiscard]] std::span<const Member> members(const Type& type) const {
    return {members_.data() + type.first_member, type.length};
  }
  /// The type of a composite's nth constituent.
  [[nodiscard]] const Type& part(const Type& type, uint32_t n) const {
    return types_[type.kind == TypeKind::Struct ? members(type)[n].type : type.element];
  }
  /// What is left of a type without the arrays around it.
  [[nodiscard]] const Type& innermost_element(const Type& type) const {
    return type.kind == TypeKind::Array ? innermost_element(element(type)) : type;
  }
  [[nodiscard]] bool has_row_major_member() const { return has_row_major_member_; }
  /// Whether values of the two are the same flat lists, decorations and signedness aside.
  [[nodiscard]] bool match(const Type& a, const Type& b) const { return &a == &b || match_parts(a, b); }
  /// The bytes up to the end of the last member, by the layout decorations. `matrix` are those of the enclosing member.
  [[nodiscard]] uint64_t explicit_size(Module& module, const Type& type, const Decorations& matrix = {}) const;

 private:
  [[nodiscard]] bool match_parts(const Type& a, const Type& b) const;
  Type structure(Module& module, Instruction inst);
  Type make(Module& module, Instruction inst, uint64_t array_length);

  std::vector<Type> types_;
  std::vector<Member> members_;
  bool has_row_major_member_ = false;
};

constexpr uint64_t align_up(uint64_t value, uint64_t alignment) {
  return (value + alignment - 1) / alignment * alignment;
}

}  // namespace kiln::spirv_in
