// The file that --state names. docs/state-file.md describes it.
#pragma once

#include <string>
#include <string_view>

#include "ir/pipeline_state.h"

namespace kiln::cli {

/// Throws a frontend::SourceError that gives the place of the mistake.
PipelineState parse_state(std::string_view bytes, const std::string& name);

}  // namespace kiln::cli
