#include "cli/run/check/types.h"

#include <algorithm>
#include <array>

namespace kiln::cli::run::check {
namespace {

uint32_t saturated(uint64_t count) { return static_cast<uint32_t>(std::min<uint64_t>(count, kCountless)); }

/// The operations from which shaders work out the lengths of their arrays.
std::optional<int64_t> fold(spv::Op op, int64_t a, int64_t b, int64_t c) {
  using enum spv::Op;
  const auto bits = [](int64_t value) { return static_cast<uint64_t>(value); };
  const auto if_divisible = [&](auto result) { return b > 0 ? std::optional<int64_t>(result()) : std::nullopt; };
  switch (op) {
    case OpUConvert:
    case OpSConvert: return a;
    case OpSNegate: return -bits(a);
    case OpNot: return ~a;
    case OpLogicalNot: return a == 0;
    case OpIAdd: return bits(a) + bits(b);
    case OpISub: return bits(a) - bits(b);
    case OpIMul: return bits(a) * bits(b);
    case OpUDiv:
    case OpSDiv: return if_divisible([&] { return a / b; });
    case OpUMod:
    case OpSMod: return if_divisible([&] { return (a % b + b) % b; });
    case OpShiftLeftLogical: return bits(a) << (b & 63);
    case OpShiftRightLogical:
    case OpShiftRightArithmetic: return a >> (b & 63);
    case OpBitwiseAnd:
    case OpLogicalAnd: return a & b;
    case OpBitwiseOr:
    case OpLogicalOr: return a | b;
    case OpBitwiseXor: return a ^ b;
    case OpIEqual:
    case OpLogicalEqual: return a == b;
    case OpINotEqual:
    case OpLogicalNotEqual: return a != b;
    case OpULessThan:
    case OpSLessThan: return a < b;
    case OpULessThanEqual:
    case OpSLessThanEqual: return a <= b;
    case OpUGreaterThan:
    case OpSGreaterThan: return a > b;
    case OpUGreaterThanEqual:
    case OpSGreaterThanEqual: return a >= b;
    case OpSelect: return a != 0 ? b : c;
    default: return std::nullopt;
  }
}

int64_t wrapped(int64_t value, const Type& type) {
  if (type.bits == 0) return value;
  const uint64_t shifted = static_cast<uint64_t>(value) << (64 - type.bits);
  return type.is_signed ? static_cast<int64_t>(shifted) >> (64 - type.bits) : shifted >> (64 - type.bits);
}

}  // namespace

uint32_t Type::offset_of(uint32_t n) const {
  if (!is_struct()) return saturated(uint64_t{n} * part(0).scalars);
  uint64_t offset = 0;
  for (const Type* member : std::span(parts).first(n)) offset += member->scalars;
  return saturated(offset);
}

uint32_t Type::part_at(uint32_t scalar) const {
  if (!is_struct()) return scalar / part(0).scalars;
  uint32_t member = 0;
  for (; scalar >= part(member).scalars; ++member) scalar -= part(member).scalars;
  return member;
}

Types::Types(const Module& module) : module_(module) {
  types_[0].scalars = 0;
  for (const Instruction& inst : module.declarations()) {
    if (inst.result == 0) continue;
    if (inst.type == 0) {
      declare_type(inst);
    } else if (const std::optional<int64_t> value = evaluate(inst)) {
      constants_[inst.result] = wrapped(*value, (*this)[inst.type]);
    }
  }
}

void Types::declare_type(const Instruction& inst) {
  using enum spv::Op;
  Type& type = types_[inst.result];
  type.op = inst.op;
  type.id = inst.result;
  type.holds_only_numbers = inst.op == OpTypeBool || inst.op == OpTypeInt || inst.op == OpTypeFloat;
  if (inst.op == OpTypeInt || inst.op == OpTypeFloat) type.bits = inst[0];
  if (inst.op == OpTypeInt) type.is_signed = inst[1] != 0;
  if (inst.op == OpTypeVoid) type.scalars = 0;
  if (type.is_pointer()) type.storage = static_cast<spv::StorageClass>(inst[0]);

  // A part may be a pointer that is declared further down. It counts as one scalar until then, too.
  if (type.is_struct()) {
    for (Id member : inst.operands) type.parts.push_back(&types_[member]);
    type.length = static_cast<uint32_t>(type.parts.size());
  } else if (type.is_array()) {
    type.parts = {&types_[inst[0]]};
    if (inst.op == OpTypeArray) type.length = saturated(constant(inst[1]).value_or(0));
  } else if (type.is_vector() || type.is_matrix()) {
    type.parts = {&types_[inst[0]]};
    type.component = type.part(0).component;
    type.length = inst[1];
  } else {
    return;
  }
  type.scalars = type.is_array() && type.length == 0 ? kCountless : type.offset_of(type.length);
  type.holds_only_numbers = std::ranges::all_of(type.parts, &Type::holds_only_numbers);
}

std::optional<int64_t> Types::constant(Id id) const {
  const auto found = constants_.find(id);
  return found == constants_.end() ? std::nullopt : std::optional(found->second);
}

std::optional<int64_t> Types::evaluate(const Instruction& inst) const {
  using enum spv::Op;
  const spv::Op type = (*this)[inst.type].op;
  if (type != OpTypeInt && type != OpTypeBool) return std::nullopt;
  if (inst.op == OpConstantTrue || inst.op == OpSpecConstantTrue) return 1;
  if (inst.op == OpConstantFalse || inst.op == OpSpecConstantFalse || inst.op == OpConstantNull) return 0;
  if (inst.op == OpConstant || inst.op == OpSpecConstant)
    return inst[0] | (inst.operands.size() > 1 ? uint64_t{inst[1]} << 32 : 0);
  if (inst.op != OpSpecConstantOp) return std::nullopt;

  const auto op = static_cast<spv::Op>(inst[0]);
  if (op == OpCompositeExtract) {
    const Instruction& whole = module_[inst[1]];
    const bool is_list = whole.op == OpConstantComposite || whole.op == OpSpecConstantComposite;
    return is_list && inst.operands.size() == 3 ? constant(whole[inst[2]]) : std::nullopt;
  }
  std::array<int64_t, 3> values{};
  for (size_t n = 0; n < values.size() && n + 1 < inst.operands.size(); ++n) {
    const std::optional<int64_t> value = constant(inst[n + 1]);
    if (!value) return std::nullopt;
    values[n] = *value;
  }
  return fold(op, values[0], values[1], values[2]);
}

}  // namespace kiln::cli::run::check
