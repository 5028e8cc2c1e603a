// Finds pointers that are a uniform base plus a 32-bit offset for each lane, which the memory unit can add by itself.
// By now such a sum is spelled in words:
//
//   low = base_low + offset;  pack64(low, base_high + (low < offset ? 1 : 0))
#include "isa/amd/select/plan.h"

namespace kiln::amd {
namespace {

using namespace ir;

bool is_carry_of(const Function& function, Value value, Value sum) {
  if (!is_boolean_as_number(function, value)) return false;
  const Value test = function.arg(value, 0);
  return function.op(test) == Op::ULt && function.arg(test, 0) == sum &&
         (function.arg(test, 1) == function.arg(sum, 0) || function.arg(test, 1) == function.arg(sum, 1));
}

}  // namespace

std::optional<SplitPointer> split_pointer(const Plan& plan, Value access) {
  const Function& function = *plan.function;
  const Value pointer = function.arg(access, 0);
  if (function.op(pointer) != Op::Pack64 || plan.is_scalar(pointer) ||
      !plan.chip->global_offsets.contains(function[access].get(field::kOffset)))
    return {};
  const Value low = function.arg(pointer, 0);
  const Value high = function.arg(pointer, 1);
  if (function.op(low) != Op::IAdd || function.op(high) != Op::IAdd) return {};
  const uint32_t in_low = plan.is_scalar(function.arg(low, 0)) ? 0 : 1;
  const uint32_t in_high = plan.is_scalar(function.arg(high, 0)) ? 0 : 1;
  const SplitPointer parts{function.arg(low, in_low), function.arg(high, in_high), function.arg(low, 1 - in_low)};
  if (!plan.is_scalar(parts.base_low) || !plan.is_scalar(parts.base_high) ||
      !is_carry_of(function, function.arg(high, 1 - in_high), low))
    return {};
  return parts;
}

}  // namespace kiln::amd
