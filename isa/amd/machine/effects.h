// What an instruction touches besides its temporaries, which decides whether it may be removed or passed by another.
#pragma once

#include "isa/amd/machine/program.h"

namespace kiln::amd {

namespace resource {
enum : uint16_t {
  /// Instructions that only clobber SCC share it: they may pass each other, but not one whose SCC means something.
  kScc = 1 << 0,
  kExec = 1 << 1,
  kM0 = 1 << 2,
  kLds = 1 << 3,
  kMemory = 1 << 4,
  kUnwrittenMemory = 1 << 5,  // Shared by read-only loads. Nothing holds it, so they may climb above any store.
  kScratch = 1 << 6,
  kWaveLives = 1 << 7,
  kOutput = 1 << 8,  // Held by exports and messages, which only scalar code may pass.
  kOrder = 1 << 9,   // Shared by all, so that holding it stops everything.
};
inline constexpr size_t kCount = 10;
}  // namespace resource

struct Effects {
  uint16_t shared = 0;     // Resources that others may use in the same way meanwhile.
  uint16_t exclusive = 0;  // Resources that it must have to itself.

  /// Whether it stays where it is in its block, with all others on their side of it.
  [[nodiscard]] bool keeps_its_place() const { return (exclusive & (resource::kOutput | resource::kOrder)) != 0; }
  [[nodiscard]] bool conflicts(Effects other) const {
    return ((exclusive & (other.shared | other.exclusive)) | (shared & other.exclusive)) != 0;
  }
  void operator|=(Effects other) {
    shared |= other.shared;
    exclusive |= other.exclusive;
  }
};

inline bool is_plain_vector_arithmetic(const enc::OpcodeInfo& info) {
  constexpr uint64_t kTouchesState = enc::kWritesScc | enc::kReadsScc | enc::kWritesExec | enc::kReadsM0;
  return info.unit == enc::Unit::Valu && !info.has(kTouchesState);
}

Effects effects_of_any(const Program& program, const Instr& instr);

/// Most instructions are plain vector arithmetic on temporaries and constants, and need no call.
[[gnu::always_inline]] inline Effects effects_of(const Program& program, const Instr& instr) {
  if (!is_plain_vector_arithmetic(instr.info())) return effects_of_any(program, instr);
  for (const Operand& operand : program.operands_of(instr)) {
    if (operand.kind == Operand::Kind::Fixed) return effects_of_any(program, instr);
  }
  return {resource::kExec | resource::kOutput | resource::kOrder};
}

/// The same in flat code, where registers other than EXEC and M0 are left to the caller.
Effects effects_of_flat(const Program& program, const Instr& instr);

/// Whether the instruction can go if nothing reads its results.
bool is_removable(const Program& program, const Instr& instr);

}  // namespace kiln::amd
