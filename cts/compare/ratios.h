// Compares what two configurations executed.
#pragma once

#include <set>
#include <string>

#include "cts/compare/summary.h"

namespace kiln::cts {

/// Applications are the first folders of the pipelines' names.
using Applications = std::set<std::string, std::less<>>;

/// Geometric means of each measure under one runner over that under another, and the worst pipelines. The
/// applications in `apart`, if there are any, and the rest get a row each.
std::string describe_ratios(const Judgements& judgements, size_t runner, size_t base, const Applications& apart);

}  // namespace kiln::cts
