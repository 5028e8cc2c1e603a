// The passes of the Machine level as one table, and the state on which they work. The back end runs the whole table
// between selection and encoding; `kiln opt` and the tests run any rows on text.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "isa/amd/allocate/allocate.h"
#include "isa/amd/emit/emit.h"
#include "isa/amd/emit/tracer.h"
#include "isa/amd/machine/limits.h"
#include "isa/amd/machine/liveness.h"
#include "isa/amd/schedule/hoist.h"
#include "isa/amd/schedule/schedule.h"

namespace kiln::amd {

enum class Form : uint8_t {
  Ssa,        // Blocks of instructions on temporaries.
  Allocated,  // The same, with a location for every operand and moves on the edges.
  Flat,       // Hardware instructions and labels, in their final order.
};

/// One program on its way through the passes. It keeps its memory from one program to the next.
struct MachineState {
  // Whoever makes the program fills these in, and then calls begin().
  Program program;
  LimitOptions options;
  ScheduleOptions schedule_options;
  enc::ResourceUse resources;
  bool traces = false;  // Whether assemble() is to describe each instruction.

  Form form = Form::Ssa;
  bool is_measured = false;  // Whether `liveness` and `limits` are those of the program.
  bool is_spilled = false;
  uint32_t vgpr_budget = 0;  // If it is not 0, it replaces the one that the program's pressure would give.
  ScheduleOutcome schedule_outcome;
  Liveness liveness;
  Limits limits;
  schedule::Hoister hoister;
  Scheduler scheduler;
  RegisterAllocator allocator;
  FlatCode flat;
  std::optional<Tracer> tracer;

  void begin() {
    form = Form::Ssa;
    is_measured = is_spilled = false;
    vgpr_budget = 0;
    schedule_outcome = {};
    tracer.reset();
  }
};

struct MachinePass {
  std::string_view name;
  Form takes;
  bool is_optional;                 // Whether the user may disable it, and -O0 does.
  bool (*applies)(const Program&);  // To this chip and wave size.
  void (*run)(MachineState&);
};

/// In the order in which they run.
std::span<const MachinePass> machine_passes();

/// Encodes the flat code that all passes have left, and fills in the executable's registers and statistics.
void assemble(MachineState& state, object::Executable& executable);

/// Runs the checker of the state's form, which throws an internal error.
void check(const MachineState& state);

// The text of any form, which docs/internals/machine.md describes. text/ has these functions.

std::string print(const MachineState& state);
/// Whether the first word is `machine`.
bool is_machine_text(std::string_view text);
/// Parses and checks the text. The chip and the wave size serve if it names none. Throws a BadInput error.
void parse_machine(std::string_view text, MachineState& state, const enc::Chip& chip = enc::kGfx1030,
                   uint32_t wave_size = 64);
/// Runs a pass and checks the result. Throws a BadInput error if there is no such pass for this form and this chip.
void run_machine_pass(std::string_view name, MachineState& state);
/// Parses, runs the passes and prints.
std::string run_machine_passes(std::string_view text, std::span<const std::string> names, const enc::Chip& chip,
                               uint32_t wave_size);

}  // namespace kiln::amd
