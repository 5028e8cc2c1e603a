// `kiln compile -E` and `-M`, which stop after the preprocessor.
#pragma once

#include "cli/arguments.h"
#include "cli/bake/guard.h"

namespace kiln::cli {

/// Writes the files' text or their rule. Throws a frontend::SourceError.
void preprocess(const Job& job, const Arguments& arguments, OutputGuard& guard);

}  // namespace kiln::cli
