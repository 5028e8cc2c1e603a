#include "isa/amd/select/addresses.h"

#include "isa/amd/lower/low_ops.h"

namespace kiln::amd {
namespace {

using namespace ir;

bool is_scratch_access(Op op) { return op == LowOp::LoadScratch || op == LowOp::StoreScratch; }

bool is_carry_of(const Function& function, Value value, Value sum) {
  if (!is_boolean_as_number(function, value)) return false;
  const Value test = function.arg(value, 0);
  return function.op(test) == Op::ULt && function.arg(test, 0) == sum &&
         (function.arg(test, 1) == function.arg(sum, 0) || function.arg(test, 1) == function.arg(sum, 1));
}

}  // namespace

uint32_t offset_position(Op op) {
  if (has(op, trait::kSharedAccess) || is_scratch_access(op)) return 0;
  if (has(op, trait::kBufferAccess) || op == LowOp::LoadDescriptor || op == LowOp::LoadScalar) return 1;
  return UINT32_MAX;
}

Address address_of(const Plan& plan, Value access) {
  const Function& function = *plan.function;
  const Inst& inst = function[access];
  if (has(inst.op, trait::kGlobalAccess)) {
    const std::optional<SplitPointer> parts = split_pointer(plan, access);
    return {parts ? parts->offset : kNone, inst.get(field::kOffset)};
  }
  const Address address{function.arg(access, offset_position(inst.op)), inst.get(field::kOffset)};
  if (function.is_constant(address.base))
    return {kNone, address.offset + static_cast<uint32_t>(function[address.base].imm)};
  if (function.op(address.base) != Op::IAdd || !function.is_constant(function.arg(address.base, 1))) return address;

  // Vector memory and LDS add modulo 2^32, as the IR does. Scalar memory, scalar offsets and scratch do not.
  const bool scalar_load = inst.type != kVoid && plan.is_scalar(access);
  const bool shared = has(inst.op, trait::kSharedAccess);
  if (!shared && (plan.is_scalar(address.base) || scalar_load || is_scratch_access(inst.op))) return address;
  const uint64_t total = address.offset + function[function.arg(address.base, 1)].imm;
  const Value rest = function.arg(address.base, 0);
  const bool fits = total + inst.type.bytes() < (shared ? 65536 : 4096);
  // Accesses far from a common base share the addition of what the offset field cannot hold.
  const bool shares_addition = !shared && plan.placement[rest].uses > 1 && total < INT32_MAX;
  return fits || shares_addition ? Address{rest, static_cast<uint32_t>(total)} : address;
}

std::optional<SplitPointer> split_pointer(const Plan& plan, Value access) {
  const Function& function = *plan.function;
  const Value pointer = function.arg(access, 0);
  const bool is_scalar_load = function.op(access) == Op::LoadGlobal && plan.is_scalar(access);
  if (function.op(pointer) != Op::Pack64 || plan.is_scalar(pointer) || is_scalar_load ||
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
