// It polls, which works alike on network file systems, for files that do not exist yet, and however an editor saves.
#include "cli/bake/watch.h"

#include <sys/stat.h>

#include <algorithm>
#include <chrono>
#include <thread>
#include <utility>

#include "cli/bake/build.h"
#include "cli/folder/listing.h"
#include "cli/store/encoding.h"
#include "cli/system/files.h"

namespace kiln::cli {
namespace {

constexpr std::chrono::milliseconds kInterval(200);

/// Of the paths of the shaders in the folder, if a folder is baked.
Digest listing_of(const Arguments& arguments) {
  const std::string& input = arguments.inputs.front();
  if (lists_pipelines(input)) return {};
  Encoder paths;
  try {
    for (const ListedFile& each : list_folder(input, arguments.filter).files) paths.add(each.file.path);
  } catch (const Error& error) {
    paths.add(error.what());
  }
  return paths.digest();
}

/// Whether the file might have been written or replaced since it was last looked at.
bool was_touched(const std::string& path, Digest& last_stamp) {
  struct stat status {};
  const int result = stat(path.c_str(), &status);
  const Digest stamp =
      Encoder().add(result, status.st_ino, status.st_size, status.st_ctim.tv_sec, status.st_ctim.tv_nsec).digest();
  return std::exchange(last_stamp, stamp) != stamp;
}

void wait_for_change(const Arguments& arguments, const Sightings& sightings, const Digest& listing) {
  std::unordered_map<std::string_view, Digest> stamps;
  const auto has_changed = [&](const auto& seen) {
    return was_touched(seen.first, stamps[seen.first]) && digest_of_file(seen.first) != seen.second;
  };
  do {
    std::this_thread::sleep_for(kInterval);
  } while (std::ranges::none_of(sightings.all(), has_changed) && listing_of(arguments) == listing);
}

}  // namespace

void watch(const Arguments& arguments) {
  for (Arguments round = arguments;; round.force = false) {
    const Digest listing = listing_of(round);
    Sightings sightings;
    try {
      build(make_plan(round, sightings), round, sightings);
    } catch (...) {
      print_diagnostic(current_failure(round.inputs.front()).message + "\n");
    }
    if (!round.quiet) print_diagnostic("Watching for changes; Ctrl-C stops.\n");
    wait_for_change(round, sightings, listing);
  }
}

}  // namespace kiln::cli
