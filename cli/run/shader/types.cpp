#include "cli/run/shader/types.h"

#include <fmt/core.h>

#include <algorithm>

namespace kiln::cli::run {
namespace {

struct ScalarSpelling {
  Numeric numeric;
  uint32_t bits;
  std::string_view alone;
  std::string_view prefix;  // Of vectors and matrices.
};

constexpr auto kScalarSpellings = std::to_array<ScalarSpelling>({
    {Numeric::Sfloat, 32, "float", ""},
    {Numeric::Sfloat, 16, "float16_t", "f16"},
    {Numeric::Sfloat, 64, "double", "d"},
    {Numeric::Sint, 32, "int", "i"},
    {Numeric::Sint, 8, "int8_t", "i8"},
    {Numeric::Sint, 16, "int16_t", "i16"},
    {Numeric::Sint, 64, "int64_t", "i64"},
    {Numeric::Uint, 32, "uint", "u"},
    {Numeric::Uint, 8, "uint8_t", "u8"},
    {Numeric::Uint, 16, "uint16_t", "u16"},
    {Numeric::Uint, 64, "uint64_t", "u64"},
});

std::string name_of_numbers(const Type& type) {
  const auto* spelling = std::ranges::find_if(kScalarSpellings, [&](const ScalarSpelling& each) {
    return each.numeric == type.scalar.numeric && each.bits == type.scalar.bits;
  });
  if (spelling == kScalarSpellings.end()) spelling = kScalarSpellings.begin();
  if (type.rows == 1) return std::string(spelling->alone);
  if (type.columns == 1) return fmt::format("{}vec{}", spelling->prefix, type.rows);
  if (type.columns == type.rows) return fmt::format("{}mat{}", spelling->prefix, type.rows);
  return fmt::format("{}mat{}x{}", spelling->prefix, type.columns, type.rows);
}

uint64_t length_of(const Type& array, uint64_t open_length) { return array.length != 0 ? array.length : open_length; }

uint64_t offset_within(const Type& type, uint32_t column, uint32_t row) {
  const bool is_transposed = type.is_row_major && type.columns > 1;
  const uint64_t major = is_transposed ? row : column;
  const uint64_t minor = is_transposed ? column : row;
  return major * type.matrix_stride + minor * type.scalar.bits / 8;
}

}  // namespace

const Type& Type::element() const { return members.front().type; }

std::string glsl_name(const Type& type) {
  std::string lengths;
  const Type* inner = &type;
  for (; inner->kind == Type::Kind::Array; inner = &inner->element())
    lengths += inner->length != 0 ? fmt::format("[{}]", inner->length) : "[]";
  if (inner->kind == Type::Kind::Numbers) return name_of_numbers(*inner) + lengths;
  if (inner->kind == Type::Kind::Address) return "buffer_reference" + lengths;
  return (inner->name.empty() ? "struct" : inner->name) + lengths;
}

Place open_array_of(Place place) {
  while (place.type->kind == Type::Kind::Struct && !place.type->members.empty())
    place = place.of(place.type->members.back());
  return place.type->is_open_array() ? place : Place{};
}

uint64_t end_of(Place place, uint64_t open_length) {
  const Type& type = *place.type;
  if (type.kind == Type::Kind::Array) {
    const uint64_t length = length_of(type, open_length);
    return length == 0 ? place.offset : end_of(place.at(length - 1), 0);
  }
  if (type.kind != Type::Kind::Struct)
    return place.offset + offset_within(type, type.columns - 1, type.rows - 1) + type.scalar.bits / 8;
  uint64_t end = place.offset;
  for (const Member& member : type.members) end = std::max(end, end_of(place.of(member), open_length));
  return end;
}

uint64_t count_scalars(const Type& type, uint64_t open_length) {
  if (type.kind == Type::Kind::Array) return length_of(type, open_length) * count_scalars(type.element(), 0);
  if (type.kind != Type::Kind::Struct) return uint64_t{type.rows} * type.columns;
  uint64_t count = 0;
  for (const Member& member : type.members) count += count_scalars(member.type, open_length);
  return count;
}

void visit_scalars(Place place, uint64_t open_length, const std::function<void(const Scalar&)>& visit) {
  const Type& type = *place.type;
  if (type.kind == Type::Kind::Array) {
    for (uint64_t i = 0; i < length_of(type, open_length); ++i) visit_scalars(place.at(i), 0, visit);
  } else if (type.kind == Type::Kind::Struct) {
    for (const Member& member : type.members) visit_scalars(place.of(member), open_length, visit);
  } else {
    for (uint32_t column = 0; column < type.columns; ++column) {
      for (uint32_t row = 0; row < type.rows; ++row)
        visit({type, place.offset + offset_within(type, column, row), column, row});
    }
  }
}

}  // namespace kiln::cli::run
