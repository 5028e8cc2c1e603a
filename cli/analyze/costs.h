// What a program costs as a whole and for each source line: by the compiler's estimate, and in a run if there was one.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "api/compiled.h"
#include "cli/analyze/run_profile.h"

namespace kiln::cli::analyze {

/// An instruction counts once for each time that a wave executes it.
struct Executed {
  uint64_t instructions = 0;
  uint64_t cycles = 0;
  uint64_t spills = 0;
  uint64_t fills = 0;
  uint64_t memory_bytes = 0;  // Read and written, scratch included.
  uint64_t lds_bytes = 0;
  uint64_t runs = 0;          // The executions of the instruction that had most.
  uint64_t lanes = 0;         // Those of all vector instructions,
  uint64_t active_lanes = 0;  // and those of them that were active.
};

struct ExecutedKey {
  std::string_view name;
  uint64_t Executed::*member;
};

/// The sums that statistics and analyses give, by their keys in JSON.
inline constexpr auto kExecutedKeys = std::to_array<ExecutedKey>({
    {"executed_instructions", &Executed::instructions},
    {"executed_cycles", &Executed::cycles},
    {"executed_spills", &Executed::spills},
    {"executed_fills", &Executed::fills},
    {"executed_memory_bytes", &Executed::memory_bytes},
    {"executed_lds_bytes", &Executed::lds_bytes},
});

struct Cost {
  uint64_t instructions = 0;
  uint64_t cycles = 0;  // Of one pass through the instructions.
  uint64_t spills = 0;
  uint64_t fills = 0;
  uint32_t live_vgprs = 0;  // At most.
  Executed executed;
};

struct LineCost : Cost {
  uint32_t file = 0;  // In Pipeline::sources.
  uint32_t line = 0;
};

struct ProgramCost : Cost {
  std::vector<LineCost> lines;  // The costliest first: in the run if there was one, and else by the estimate.
  isa::Occupancy occupancy;
};

/// The pipeline must have been compiled with debug information. `run` may be null.
ProgramCost cost_of(const object::Pipeline& pipeline, const object::Executable& executable, const ProgramRun* run);

/// Empty if the module lacks it.
std::string_view text_of_line(const object::SourceFile& file, uint32_t line);

/// The shaders that run as this program, such as "vertex" or "vertex+geometry". Its symbol names a stage of the
/// hardware instead, and that of a vertex shader is mostly "gs".
std::string stages_of(const object::Pipeline& pipeline, const object::Executable& executable);

}  // namespace kiln::cli::analyze
