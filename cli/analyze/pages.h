// The pages of `kiln analyze`. Each is one file that loads nothing: a template from web/ with its data as JSON.
#pragma once

#include <string>
#include <string_view>

#include "api/compiled.h"
#include "cli/analyze/run_profile.h"

namespace kiln::cli::analyze {

/// The pipeline must have been compiled with debug information. `profile` may be null.
std::string pipeline_page(std::string_view name, const object::Pipeline& pipeline, const RunProfile* profile = nullptr);

/// A table of the JSON lines that `--stats` writes. Unless `pages_folder` is empty, each row links to
/// `pages_folder/TARGET/PIPELINE.html`, relative to this page.
std::string overview_page(std::string_view name, std::string_view statistics, std::string_view pages_folder);

}  // namespace kiln::cli::analyze
