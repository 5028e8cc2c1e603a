// What SPIRV-Cross does not tell reliably of a module's types, read from its words.
#pragma once

#include <cstdint>
#include <set>
#include <span>
#include <vector>

namespace kiln::cts {

struct Declarations {
  /// The module with each integer that OpSpecConstantOp computes as a plain constant, of the value that it has when
  /// nothing is specialized. As an array's length, SPIRV-Cross knows only some operations, and aborts on others.
  std::vector<uint32_t> frozen_words;
  /// The types that are pointers. SPIRV-Cross describes a pointer to an array much as it does an array of pointers.
  std::set<uint32_t> pointers;
};

Declarations read_declarations(std::span<const uint32_t> words);

}  // namespace kiln::cts
