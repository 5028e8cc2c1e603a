// What a driver says of each pipeline of a folder, as JSON lines.
#pragma once

#include <functional>
#include <nlohmann/json.hpp>

#include "bench/pipeline_stats/create.h"

namespace kiln::bench {

using Json = nlohmann::ordered_json;

/// The driver's statistics for each hardware stage of a pipeline that has captured them. Listings go to `dump`.
Json describe_executables(VkDevice device, VkPipeline pipeline, std::ostream* dump);

/// Prints what `work` returns for each pipeline as a JSON line, or else its error. Each has a process of its own, so
/// that a driver's crash costs one row.
void print_rows(const std::filesystem::path& root,
                const std::function<Json(const std::string&, const cts::StageFiles&)>& work);

}  // namespace kiln::bench
