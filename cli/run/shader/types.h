// GLSL types with their layout in memory, and the numbers that go into them.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "cts/script/layout.h"

namespace kiln::cli::run {

using cts::Bytes;
using cts::Field;
using cts::Number;
using cts::Numeric;

struct Member;

struct Type {
  enum class Kind : uint8_t {
    Numbers,  // A scalar, a vector or a matrix.
    Array,
    Struct,
    Address,  // A buffer reference.
  };
  Kind kind = Kind::Numbers;
  Field scalar{0, 32};
  uint32_t rows = 1;
  uint32_t columns = 1;
  uint32_t matrix_stride = 0;
  bool is_row_major = false;
  uint32_t length = 0;  // Of an array; 0 if it is open, which is to say that its buffer's size decides.
  uint32_t stride = 0;
  std::string name;             // Of a struct.
  std::vector<Member> members;  // Or an array's element, or what an address points to if that is known.

  [[nodiscard]] const Type& element() const;
  [[nodiscard]] bool is_open_array() const { return kind == Kind::Array && length == 0; }
};

struct Member {
  std::string name;
  uint64_t offset = 0;
  Type type;
};

/// Something of a type, at an offset in a buffer.
struct Place {
  const Type* type = nullptr;
  uint64_t offset = 0;

  [[nodiscard]] Place of(const Member& member) const { return {&member.type, offset + member.offset}; }
  [[nodiscard]] Place at(uint64_t index) const { return {&type->element(), offset + index * type->stride}; }
};

/// As GLSL spells it: `vec3`, `Light[16]`.
std::string glsl_name(const Type& type);

/// The open array that is this place or ends it. Its type is null if there is none.
Place open_array_of(Place place);

// In these, an open array has `open_length` elements.

/// The offset after the last scalar.
uint64_t end_of(Place place, uint64_t open_length);
uint64_t count_scalars(const Type& type, uint64_t open_length);

struct Scalar {
  const Type& whole;  // The scalar, vector or matrix that it is part of.
  uint64_t offset;
  uint32_t column;
  uint32_t row;
};

/// In the order of GLSL's constructors, so a matrix goes column by column however it is stored.
void visit_scalars(Place place, uint64_t open_length, const std::function<void(const Scalar&)>& visit);

}  // namespace kiln::cli::run
