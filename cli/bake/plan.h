// What a command is to build: the pipelines of its files, its folder, its manifest or its capture.
#pragma once

#include <string>
#include <utility>
#include <vector>

#include "cli/arguments.h"
#include "cli/bake/job.h"

namespace kiln::cli {

struct Plan {
  std::vector<Job> jobs;       // This shard's, sorted by name.
  std::vector<Job> elsewhere;  // The other shards'.
  std::vector<Job> left_out;   // By --include and --exclude.
  std::string manifest;        // Its path or the capture's, if there is one.
  std::string root;            // The folder that is baked, or the manifest's. It is empty or ends in a slash.
  std::vector<std::pair<std::string, std::string>> findings;  // Entries for the journal, which save the next plan work.
};

/// Whether a bake takes this input for a manifest or a capture, and not for a folder.
bool lists_pipelines(const std::string& path);

/// Whether it takes it for a Fossilize archive.
bool is_capture(const std::string& path);

/// Prints what it has to remark. Adds the files on which the plan depends to `sightings`, also when it then throws a
/// frontend::SourceError.
Plan make_plan(const Arguments& arguments, Sightings& sightings);

}  // namespace kiln::cli
