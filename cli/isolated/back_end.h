// Kiln's own compiler, run in a subprocess, so that even a crash of it costs only one output.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "cli/bake/job.h"
#include "cli/bake/record.h"
#include "cli/isolated/subprocess.h"

namespace kiln::cli {

struct PassTime {
  std::string pass;
  uint64_t nanoseconds = 0;
};

/// Adds to the pass's entry, or appends one.
void add_time(std::vector<PassTime>& times, std::string_view pass, uint64_t nanoseconds);

struct CompiledOutput {
  Product product;
  std::string bytes;
  std::vector<PassTime> pass_times;
};

/// The job must be older than the subprocess, and always come with the same stages. Throws Error.
CompiledOutput compile_in(Subprocess& process, const Job& job, std::span<const api::StageInput> stages,
                          std::string_view target);

}  // namespace kiln::cli
