#include "ir/opcode.h"

#include <algorithm>

#include "ir/target_ops.h"

namespace kiln::ir {
namespace {

using namespace field;

constexpr auto kInfo = std::to_array<OpInfo>({
#define KILN_OP(name, text, signature, traits, ...) {text, signature, {__VA_ARGS__}},
#include "ir/opcodes.def"
});

constexpr OpInfo kUnknown{"target_operation", "*:*+", {}};

}  // namespace

const OpInfo& info(Op op) { return has(op, trait::kLow) ? kUnknown : kInfo[static_cast<size_t>(op)]; }

const TargetOp* find(TargetOps ops, Op op) {
  const auto row = std::ranges::find(ops, op, &TargetOp::op);
  return row == ops.end() ? nullptr : &*row;
}

const OpInfo& info(Op op, TargetOps ops) {
  const TargetOp* row = has(op, trait::kLow) ? find(ops, op) : nullptr;
  return row != nullptr ? row->info : info(op);
}

}  // namespace kiln::ir
