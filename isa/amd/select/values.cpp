#include "isa/amd/select/values.h"

#include <string>

#include "ir/diagnostic.h"

namespace kiln::amd {

using namespace ir;

ValueMap::ValueMap(const Function& function, MachineBuilder& code) : function_(function), code_(code) {
  bindings_.reset(function.size());
  words_.reserve(function.size());
  words_.push_back({});
  tuples_.push_back({});
}

void ValueMap::bind_word(Value value, uint32_t n, Operand operand) {
  if (n == 0) bindings_[value].first = static_cast<uint32_t>(words_.size());
  words_.push_back(operand).continues = false;
}

Operand ValueMap::make_word(Value value, uint32_t n) {
  const Inst& inst = function_[value];
  if (has(inst.op, trait::kFloating)) {
    if (inst.type == kBool) return Operand::constant(inst.imm != 0 ? UINT32_MAX : 0, code_.program().mask_size());
    return Operand::constant(static_cast<uint32_t>(inst.imm >> (32 * (n % 2))));
  }
  const Operand whole = tuples_[bindings_[value].whole];
  if (!whole.is_temp()) internal_error("%" + std::to_string(index(value)) + " is used before it is selected");
  const Operand part = code_.new_temp(Bank::Scalar);
  code_.emit(Pseudo::Word, {part}, {whole}).immediate = static_cast<int32_t>(n);
  return part;
}

OperandList ValueMap::words_of(Value value, uint32_t first, uint32_t count) {
  OperandList list;
  for (uint32_t n = first; n < word_count(value) && n - first < count; ++n) list.add(word(value, n));
  return list;
}

Operand ValueMap::tuple(Value value) {
  if (const Operand whole = tuples_[bindings_[value].whole]; whole.is_temp()) return whole;
  OperandList parts = words_of(value);
  for (size_t n = 0; n < parts.size(); ++n) {
    if (!parts[n].is_constant()) parts[n] = code_.in_bank(parts[n], Bank::Scalar);
  }
  const Operand whole = code_.new_temp(Bank::Scalar, static_cast<uint32_t>(parts.size()));
  code_.emit(Pseudo::Combine, {&whole, 1}, parts.all());
  return whole;
}

}  // namespace kiln::amd
