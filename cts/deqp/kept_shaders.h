// --keep-shaders: Kiln's driver and layer capture each pipeline in a manifest, which becomes commands for a user.
#pragma once

#include <filesystem>
#include <string>

namespace kiln::cts {

/// Makes the processes that start from now on capture their pipelines in the folder. Gives a path for their log.
std::string keep_shaders_in(const std::filesystem::path& folder);

/// Writes a state file for each pipeline that was captured, and gives the `kiln compile` command for each.
std::string describe_kept_shaders(const std::filesystem::path& folder);

}  // namespace kiln::cts
