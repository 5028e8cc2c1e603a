// An analysis as text or JSON, for editors and pull requests: each program's figures and its costliest lines.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include "api/compiled.h"
#include "cli/analyze/format.h"
#include "cli/analyze/run_profile.h"

namespace kiln::cli::analyze {

/// One pipeline's part of a summary. It must have been compiled with debug information. `profile` may be null.
std::string summarize(Format format, std::string_view name, const object::Pipeline& pipeline,
                      const RunProfile* profile = nullptr);

/// The part of a pipeline that failed. It is empty in text, where the diagnostic is enough.
std::string summarize_failure(Format format, std::string_view name, std::string_view target, std::string_view message);

/// The whole output.
std::string join_summaries(Format format, std::span<const std::string> parts);

}  // namespace kiln::cli::analyze
