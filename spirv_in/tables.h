// Long constant arrays go straight to the shader's constant data.
//
// SPIR-V can index a constant only through a variable, so glslang copies the whole array at every use. Spelling each
// copy out for `constant-tables` to find would take time and memory for the length times the uses. So a variable that
// is assigned only once, and then a long constant, stands for the constant data and has no stores at all.
#pragma once

#include <cstdint>
#include <map>
#include <utility>
#include <vector>

#include "ir/constant_table.h"

namespace kiln::spirv_in {

struct Context;
struct Operand;

class Tables {
 public:
  /// Takes the place of a store to the pointer with that id, or returns false.
  bool assign(Context& context, uint32_t pointer, const Operand& value);

 private:
  /// One table for each leaf of the value's type, or none unless the value is constant.
  std::vector<ir::ConstantTable> write(Context& context, const Operand& value);

  std::vector<bool> assigned_once_;  // By id. Empty until a long value is stored.
  ir::TableWriter writer_;
  std::map<std::pair<uint32_t, uint32_t>, std::vector<ir::ConstantTable>> known_;  // By first scalar and type.
};

}  // namespace kiln::spirv_in
