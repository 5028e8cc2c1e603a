// What the registers of every graphics stage have in common: where the program is, how its waves run, its user SGPRs.
#pragma once

#include <vector>

#include "isa/object/registers.h"
#include "sim/workgroup.h"

namespace kiln::sim {

/// The addresses of a hardware stage's registers. PGM_HI follows PGM_LO, and RSRC2 follows RSRC1.
struct StageRegisters {
  uint32_t program, rsrc1, user_data;
  reg::Field mem_ordered;
  unsigned first_user_sgpr = 0;
};

struct StageProgram {
  StageProgram(const RegisterFile& registers, const StageRegisters& stage, bool wave32);

  /// Returns the number of the next SGPR.
  unsigned load_user_sgprs(Wave& wave) const;
  void load_scratch_offset(Wave& wave, unsigned sgpr) const;

  ShaderConfig config;
  uint32_t rsrc2;
  unsigned first_user_sgpr;
  std::vector<Word> user_data;  // Undefined where the driver has set no register.
};

Word read_user_data(const RegisterFile& registers, uint32_t address);

}  // namespace kiln::sim
