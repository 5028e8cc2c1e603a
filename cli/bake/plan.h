// What a command is to build: the pipelines of its files, its folder or its manifest.
#pragma once

#include <string>
#include <vector>

#include "cli/arguments.h"
#include "cli/bake/job.h"

namespace kiln::cli {

struct Plan {
  std::vector<Job> jobs;       // This shard's, sorted by name.
  std::vector<Job> elsewhere;  // The other shards'.
  std::string manifest;        // Its path, if there is one.
  std::string root;            // The folder that is baked, or the manifest's. It is empty or ends in a slash.
};

/// Whether a bake takes this input for a manifest, and not for a folder.
bool is_manifest(const std::string& path);

/// Adds the manifest and state files to `sightings`, also when it then throws a frontend::SourceError.
Plan make_plan(const Arguments& arguments, Sightings& sightings);

}  // namespace kiln::cli
