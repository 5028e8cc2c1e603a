// Arrays of constants in Shader::constant_data. Elements lie side by side at their own size, and a boolean is a byte.
#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <vector>

#include "ir/builder.h"

namespace kiln::ir {

struct ConstantTable {
  Type element;
  uint32_t count = 0;
  uint32_t offset = 0;  // In bytes.
};

/// Adds tables to a shader's data. Equal ones share their place, since glslang copies an array wherever it is indexed.
class TableWriter {
 public:
  /// `components` has the bits of each component of each element, in order.
  ConstantTable add(std::vector<uint32_t>& data, Type element, std::span<const uint64_t> components);

 private:
  std::map<std::vector<uint32_t>, uint32_t> offsets_;
};

/// An element of the table: a constant if the index is one. Out of range it is any value.
Value load_element(Builder& builder, std::span<const uint32_t> data, const ConstantTable& table, Value index);

}  // namespace kiln::ir
