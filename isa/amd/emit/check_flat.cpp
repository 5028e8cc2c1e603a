// The checker of flat code. It runs after each step of emission, so that a fault is blamed on the step that made it.
#include <string>
#include <vector>

#include "ir/diagnostic.h"
#include "isa/amd/emit/convert.h"
#include "isa/amd/emit/emit.h"
#include "isa/amd/encoding/encode.h"
#include "isa/amd/machine/descriptor_loop.h"
#include "isa/amd/machine/print.h"

namespace kiln::amd {

void check_flat_code(const Program& program, const FlatCode& flat) {
  const auto require = [&](bool holds, const Instr& instr, const char* rule) {
    if (!holds) internal_error("invalid flat code, `" + print(program, instr) + "`: " + rule);
  };
  std::vector<bool> is_defined(flat.label_count);
  for (const Instr& instr : flat.code) {
    if (!instr.is(Pseudo::Label)) continue;
    require(!is_defined.at(instr.immediate), instr, "a label is defined twice");
    is_defined[instr.immediate] = true;
  }
  for (size_t at = 0; at < flat.code.size(); ++at) {
    const Instr& instr = flat.code[at];
    const Instr* next = at + 1 < flat.code.size() && flat.code[at + 1].is(Pseudo::None) ? &flat.code[at + 1] : nullptr;
    if (instr.has(mark::kLeadsPair)) {
      const bool has_partner = instr.is(Pseudo::None) && next != nullptr && !next->has(mark::kLeadsPair);
      require(has_partner && arrange_pair(*program.chip, convert(program, instr), convert(program, *next)), instr,
              "it cannot issue together with the next instruction");
    }
    if (instr.is(Pseudo::Label) || instr.is(Pseudo::Barrier) || instr.is(Pseudo::Reserve)) continue;
    require(instr.is(Pseudo::None), instr, "only labels, barriers and the chip's instructions may remain");
    if (is_branch(instr)) {
      require(is_defined.at(instr.immediate), instr, "its label is not defined");
      continue;
    }
    const bool second_follows =
        next != nullptr && next->is(Opcode::exp) && next->immediate == enc::target::kDualSource1;
    require(second_follows || !is_first_blend_export(instr), instr,
            "the second source of the blend must follow at once");
    const char* error =
        enc::encode(*program.chip, program.wave_size, convert(program, without_loop(program, instr))).error;
    require(error == nullptr, instr, error);
  }
}

}  // namespace kiln::amd
