// A quick upper estimate of the pressure in each block, for a pass that runs before liveness is known.
//
// A temporary is taken to be live from its definition to its last read in the order of the code, and through any loop
// that reads it but does not define it. That is too much only in an arm that lies between the two in the code, but on
// no path.
#pragma once

#include "isa/amd/machine/program.h"

namespace kiln::amd::schedule {

class PressureEstimate {
 public:
  void compute(const Program& program);

  struct Temp {
    uint32_t defined_at = 0;
    uint32_t dies_at = 0;
    uint32_t readers = 0;
  };
  Buffer<Temp> temps;
  Buffer<Pressure> peaks;  // For each block.

 private:
  void note_reads(const Program& program, const Block& block);
  void note_phi_reads(const Program& program, const Block& block);
  void read(const Program& program, const Operand& source, uint32_t position, uint32_t loop);

  Buffer<Pressure> changes_;  // At each instruction.
};

}  // namespace kiln::amd::schedule
