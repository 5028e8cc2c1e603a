// A guess at whether all lanes agree on a value, for choices between forms that are equally right. Only
// ir/divergence.h proves it.
#pragma once

#include "ir/function.h"

namespace kiln::opt {

/// Whether the instruction's result differs between lanes even where its operands do not.
inline bool is_source_of_divergence(const ir::Inst& inst) {
  if (inst.op == ir::Op::LoadBuiltin) return !is_uniform(inst.get<ir::Builtin>(ir::field::kBuiltin));
  return has(inst.op, ir::trait::kDivergent) || (has(inst.op, ir::trait::kLoad) && !inst.is(ir::flag::kReadOnly));
}

/// It looks at a few instructions only, and takes what lies beyond them to differ.
bool seems_uniform(const ir::Function& function, ir::Value value);

}  // namespace kiln::opt
