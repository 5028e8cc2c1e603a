// What keeps allocated instructions in their order.
#pragma once

#include <algorithm>
#include <span>

#include "isa/amd/machine/program.h"

namespace kiln::amd {

inline bool overlaps(const Operand& a, const Operand& b) {
  return a.location != kNowhere && b.location != kNowhere && a.location < b.location + b.size &&
         b.location < a.location + a.size;
}

inline bool overlaps(std::span<const Operand> some, std::span<const Operand> others) {
  return std::ranges::any_of(some, [&](const Operand& one) {
    return std::ranges::any_of(others, [&](const Operand& other) { return overlaps(one, other); });
  });
}

inline bool writes_exec(const Program& program, const Instr& instr) {
  return instr.info().has(enc::kWritesExec) ||
         (instr.result_count != 0 && program.results(instr)[0].is_fixed(enc::code::kExecLo));
}

/// No vector instruction may pass it, whatever their registers.
inline bool orders_everything(const Program& program, const Instr& instr) {
  return instr.info().unit == enc::Unit::Control || writes_exec(program, instr);
}

}  // namespace kiln::amd
