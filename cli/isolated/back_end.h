// Kiln's own compiler, run in a subprocess, so that even a crash of it costs only one output.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "cli/bake/job.h"
#include "cli/bake/record.h"
#include "cli/isolated/pass_times.h"
#include "cli/isolated/subprocess.h"
#include "cli/system/status.h"

namespace kiln::cli {

/// The job must be older than the subprocess, and always come with the same stages.
struct CompileRequest {
  const Job* job = nullptr;
  std::span<const api::StageInput> stages;
  std::string_view target;
};

struct CompiledOutput {
  Failure failure;  // The rest is empty unless this is a success.
  Product product;
  std::string bytes;
  std::vector<PassTime> pass_times;
};

/// Gives an output for each request. They are compiled back to back, because a small pipeline takes much longer when
/// reading and writing files has just emptied the processor's caches. After a crash each is tried alone, so that only
/// the culprit fails.
std::vector<CompiledOutput> compile_in(Subprocess& process, std::span<const CompileRequest> requests);

}  // namespace kiln::cli
