// Sums up a run of the Khronos CTS.
#pragma once

#include "cts/harness/report.h"

namespace kiln::cts {

/// The most frequent reasons for skips, and a table with a row for each top-level group.
std::string summarise_groups(const Report& report);

}  // namespace kiln::cts
