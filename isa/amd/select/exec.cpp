#include "isa/amd/select/exec.h"

namespace kiln::amd {

Instr& Exec::write(MaskOpcode opcode, Operands sources) {
  end_epoch();
  code_.note_new_lanes();
  return code_.emit(opcode.in(code_.program()), {lanes()}, sources);
}

void Exec::restore(Operand saved) {
  write(masks::kMove, {saved});
  restored_ = saved;
  restored_epoch_ = epoch_;
}

bool Exec::contains(Operand mask) const {
  if (!mask.is_temp()) return mask.is_fixed(enc::code::kExecLo) || (mask.is_constant() && mask.id == 0);
  return mask.id < contained_in_.size() && contained_in_[mask.id] == epoch_;
}

void Exec::note_contained(Operand mask) {
  contained_in_.resize(code_.program().temps.size());
  contained_in_[mask.id] = epoch_;
}

Operand Exec::only_active(Operand mask) {
  if (contains(mask)) return mask;
  const Operand active = mask.is_constant() ? save() : code_.compute_mask(masks::kAnd, {mask, lanes()});
  note_contained(active);
  return active;
}

}  // namespace kiln::amd
