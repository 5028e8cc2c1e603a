// Names of data types, and their layout under std140 and std430.
#include <fmt/core.h>

#include <algorithm>
#include <bit>

#include "cts/script/layout.h"
#include "ir/diagnostic.h"

namespace kiln::cts {
namespace {

struct Scalar {
  std::string_view amber_name;
  std::string_view glsl_name;
  std::string_view glsl_prefix;
  Numeric numeric;
  uint32_t bits;
};

constexpr Scalar kScalars[] = {
    {"int8", "int8_t", "i8", Numeric::Sint, 8},       {"int16", "int16_t", "i16", Numeric::Sint, 16},
    {"int32", "int", "i", Numeric::Sint, 32},         {"int64", "int64_t", "i64", Numeric::Sint, 64},
    {"uint8", "uint8_t", "u8", Numeric::Uint, 8},     {"uint16", "uint16_t", "u16", Numeric::Uint, 16},
    {"uint32", "uint", "u", Numeric::Uint, 32},       {"uint32", "bool", "b", Numeric::Uint, 32},
    {"uint64", "uint64_t", "u64", Numeric::Uint, 64}, {"float16", "float16_t", "f16", Numeric::Sfloat, 16},
    {"float", "float", "", Numeric::Sfloat, 32},      {"double", "double", "d", Numeric::Sfloat, 64},
};

/// Reads `vec3`, `mat3` or `mat2x3`. Without a size, VkScript means four.
std::optional<DataType> shaped(const Scalar& scalar, std::string_view shape) {
  const bool is_matrix = shape.starts_with("mat");
  if (!is_matrix && !shape.starts_with("vec")) return std::nullopt;
  const std::string_view size = shape.size() == 3 ? "4" : shape.substr(3);
  if (size.size() != 1 && !(is_matrix && size.size() == 3 && size[1] == 'x')) return std::nullopt;
  const uint32_t columns = size.front() - '0';
  const uint32_t rows = size.back() - '0';
  if (std::min(rows, columns) < 2 || std::max(rows, columns) > 4) return std::nullopt;
  return DataType{scalar.numeric, scalar.bits, rows, is_matrix ? columns : 1};
}

uint32_t round_up(uint32_t value, uint32_t alignment) { return (value + alignment - 1) / alignment * alignment; }

uint32_t alignment(const DataType& type, Packing packing) {
  uint32_t bytes = type.members.empty() ? std::bit_ceil(type.rows) * type.bits / 8 : 1;
  for (const Member& member : type.members) bytes = std::max(bytes, alignment(member.type, packing));
  const bool is_aggregate = type.array_length != 0 || type.columns > 1 || !type.members.empty();
  return packing == Packing::Std140 && is_aggregate ? round_up(bytes, 16) : bytes;
}

uint32_t place(const DataType& type, Packing packing, uint32_t start, std::vector<Field>& fields);

/// Adds the fields of one element of `type`, and returns its size.
uint32_t place_element(const DataType& type, Packing packing, uint32_t start, std::vector<Field>& fields) {
  constexpr uint32_t kLargestElement = 1 << 20;
  if (std::max<size_t>(start, fields.size()) > kLargestElement) bad_input("a data type is too large");
  if (!type.members.empty()) {
    uint32_t end = 0;
    for (const Member& member : type.members) {
      const uint32_t offset = member.offset.value_or(round_up(end, alignment(member.type, packing)));
      end = std::max(end, offset + place(member.type, packing, start + offset, fields));
    }
    return type.struct_stride != 0 ? std::max(end, type.struct_stride) : round_up(end, alignment(type, packing));
  }
  const uint32_t column_size = type.rows * type.bits / 8;
  const uint32_t stride = std::max(column_size, type.matrix_stride ? type.matrix_stride : alignment(type, packing));
  for (uint32_t column = 0; column < type.columns; ++column) {
    for (uint32_t row = 0; row < type.rows; ++row) {
      fields.push_back({(start + column * stride) * 8 + row * type.bits, type.bits, type.numeric, row});
    }
  }
  return type.columns > 1 ? type.columns * stride : column_size;
}

uint32_t place(const DataType& type, Packing packing, uint32_t start, std::vector<Field>& fields) {
  const uint32_t size = place_element(type, packing, start, fields);
  if (type.array_length == 0) return size;
  const uint32_t stride =
      type.array_stride ? std::max(size, type.array_stride) : round_up(size, alignment(type, packing));
  for (uint32_t i = 1; i < type.array_length; ++i) place_element(type, packing, start + i * stride, fields);
  return type.array_length * stride;
}

std::string vector_format_name(const DataType& type) {
  std::string name;
  for (uint32_t row = 0; row < type.rows; ++row) name += fmt::format("{}{}", "RGBA"[row], type.bits);
  return name + (type.numeric == Numeric::Sfloat ? "_SFLOAT" : type.numeric == Numeric::Sint ? "_SINT" : "_UINT");
}

}  // namespace

std::optional<DataType> amber_type(std::string_view name) {
  const size_t open = name.find('<');
  for (const Scalar& scalar : kScalars) {
    if (name == scalar.amber_name) return DataType{scalar.numeric, scalar.bits};
    if (open != std::string_view::npos && name.substr(open) == fmt::format("<{}>", scalar.amber_name)) {
      return shaped(scalar, name.substr(0, open));
    }
  }
  return std::nullopt;
}

std::optional<DataType> glsl_type(std::string_view name) {
  for (const Scalar& scalar : kScalars) {
    if (name == scalar.glsl_name) return DataType{scalar.numeric, scalar.bits};
    if (!name.starts_with(scalar.glsl_prefix)) continue;
    if (auto type = shaped(scalar, name.substr(scalar.glsl_prefix.size()))) return type;
  }
  return std::nullopt;
}

Layout type_layout(const DataType& type, Packing packing) {
  Layout layout;
  if (type.members.empty() && type.columns == 1) layout = *format_layout(vector_format_name(type));
  layout.fields.clear();
  const uint32_t size = place(type, packing, 0, layout.fields);
  layout.size = type.struct_stride != 0 ? size : round_up(size, alignment(type, packing));
  return layout;
}

}  // namespace kiln::cts
