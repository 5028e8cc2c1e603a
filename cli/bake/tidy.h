// The only files that a bake removes from its folder, all of which a bake wrote.
#pragma once

#include <span>
#include <string>

#include "cli/bake/guard.h"
#include "cli/report/statistics.h"
#include "cli/store/journal.h"

namespace kiln::cli {

/// Removes the temporary files of killed bakes, where this one has had to finish their work.
void sweep(std::span<const Outcome> outcomes, const Arguments& arguments);

/// Removes the outputs that no shard of the plan has, and their rules, if they are still as a bake left them and no
/// shader includes them. Returns a line for each.
std::string prune(const Journal& journal, const Plan& plan, const Arguments& arguments, OutputGuard& guard);

}  // namespace kiln::cli
