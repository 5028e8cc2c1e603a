// What the simulator knows of a run, joined with the source lines of the code that ran.
#pragma once

#include <optional>

#include "api/compiled.h"
#include "api/options.h"
#include "cli/analyze/run_profile.h"
#include "cli/run/execution.h"
#include "cli/run/program.h"

namespace kiln::cli::run {

/// Where the simulator stopped.
struct FaultPlace {
  std::string file;
  uint32_t line = 0;     // 0 if the code there has none.
  bool is_loop = false;  // It is that of a loop which used up the limit of instructions.
};

struct TracedRun {
  object::Pipeline pipeline;  // With debug information, and without the shaders that Kiln made up.
  uint64_t compile_nanoseconds = 0;
  analyze::RunProfile profile;  // Without the picture. All counts are zero unless the run was profiled.
  std::optional<FaultPlace> fault;
};

/// The driver keeps only a pipeline's ELF file, so this compiles the shaders again with the driver's state, and checks
/// that the code is the same. The execution must be on Kiln's driver, with the same options. Throws Error.
TracedRun trace_run(const Execution& execution, const Program& program, api::Options options);

}  // namespace kiln::cli::run
