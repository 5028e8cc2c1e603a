// Expected failures and skips, in the formats of Mesa's deqp-runner.
#pragma once

#include <map>

#include "cts/harness/report.h"

namespace kiln::cts {

/// Reads lines of `NAME,STATUS`. A case's reason is the comment above its paragraph, if there is one.
std::map<std::string, KnownFailure> read_baseline(const std::vector<std::string>& files);

/// Each line of the files is a regular expression, which skips the cases in whose names it is found. Gives for each
/// case the file and line that skip it, or nothing.
std::vector<std::string> find_skips(const std::vector<std::string>& files, std::span<const Case> cases);

}  // namespace kiln::cts
