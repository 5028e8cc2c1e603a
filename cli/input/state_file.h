// The file that --state names. docs/state-file.md describes it.
#pragma once

#include <string>
#include <string_view>

#include "cli/input/json.h"
#include "ir/pipeline_state.h"

namespace kiln::cli {

/// Throws a frontend::SourceError that gives the place of the mistake.
PipelineState parse_state(std::string_view bytes, const std::string& name);

/// The same for state that is part of a manifest or a command line, and so needs no version.
PipelineState read_state(const JsonValue& root);

}  // namespace kiln::cli
