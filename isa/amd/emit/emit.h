// From allocated blocks to words. In between, code is flat: hardware instructions and labels, in their final order.
#pragma once

#include <vector>

#include "isa/amd/encoding/instruction.h"
#include "isa/amd/machine/program.h"
#include "isa/object/pipeline.h"

namespace kiln::amd {

struct FlatCode {
  Buffer<Instr> code;
  Buffer<Instr> spare;  // For a step to write into.
  uint32_t label_count = 0;
  uint32_t spills = 0;
  uint32_t fills = 0;
};

/// Lays out blocks and edge moves, and expands every pseudo-instruction but barriers.
void flatten(Program& program, FlatCode& flat);
/// Drops the branches and EXEC switches that allocation has left with nothing to do.
void simplify_branches(Program& program, FlatCode& flat);
/// Lets the instructions whose masks only narrow EXEC write it themselves.
void compare_into_exec(Program& program, FlatCode& flat);
/// Repeats the test at the top of a short loop at its bottom.
void rotate_loops(Program& program, FlatCode& flat);
/// Writes out the loops of the accesses whose lanes name different descriptors.
void expand_descriptor_loops(Program& program, FlatCode& flat);

// The steps that only some chips need. The file of each opens with the rule that it serves. waits.h has the waits.
void form_pairs(const Program& program, FlatCode& flat);
void insert_wait_states(const Program& program, FlatCode& flat);
void end_replayed_clauses(const Program& program, FlatCode& flat);
void separate_long_images(const Program& program, FlatCode& flat);
void wait_for_dependencies(const Program& program, FlatCode& flat);
void wait_for_scalar_reads(const Program& program, FlatCode& flat);
void set_export_priority(Program& program, FlatCode& flat);
void insert_delays(const Program& program, FlatCode& flat);

/// Checks labels, pairs and that the chip can encode each instruction. Throws an internal error.
void check_flat_code(const Program& program, const FlatCode& flat);
/// The cycles of one wave, with each loop weighed by its trips. The sum saturates.
uint32_t estimate_cycles(const Program& program, const FlatCode& flat);
/// Picks each instruction's shortest form, forms clauses and resolves branches. Fills in the code and its statistics.
/// `starts`, if given, gets the first word of each item of the flat code.
void encode(const Program& program, const FlatCode& flat, object::Executable& executable,
            std::vector<uint32_t>* starts = nullptr);

inline bool is_branch(const Instr& instr) { return instr.info().has(enc::kBranch); }

/// The second source of the blend must be exported by the very next instruction.
inline bool is_first_blend_export(const Instr& instr) {
  return instr.is(Opcode::exp) && instr.immediate == enc::target::kDualSource0;
}

/// The branch on the opposite condition.
Opcode inverted(Opcode branch);

}  // namespace kiln::amd
