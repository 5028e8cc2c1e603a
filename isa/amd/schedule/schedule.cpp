#include "isa/amd/schedule/schedule.h"

namespace kiln::amd {

void Schedule::run(Program& of, Liveness& liveness, Pressure registers) {
  program = &of;
  budget = registers;
  temps.assign(of.temps.size(), {});
  stamp = cycle = 0;
  for (uint32_t number = 0; number < of.blocks.size(); ++number) {
    const Block& block = of.blocks[number];
    const Interval body{block.code.first + block.phi_count, block.code.last};
    if (body.size() < 3 || !block.is_logical) continue;
    nodes.clear();
    for (uint32_t at = body.first; at < body.last; ++at) {
      const Instr& instr = of.code[at];
      if (!instr.is(Pseudo::Nop)) nodes.push_back({instr, liveness.after[at], effects_of(of, instr)});
    }
    at_entry = liveness.blocks[number].at_entry;
    hoist_loads(*this);
    interleave(*this);
    for (uint32_t n = 0; n < body.size(); ++n)
      of.code[body.first + n] = n < nodes.size() ? nodes[n].instr : Instr{.pseudo = Pseudo::Nop};
    liveness.refresh(of, number);
  }
}

}  // namespace kiln::amd
