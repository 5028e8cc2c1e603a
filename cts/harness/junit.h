// The results as JUnit XML, which CI systems show.
#pragma once

#include "cts/harness/report.h"

namespace kiln::cts {

/// A case's class is its name up to the last `separator`.
std::string junit(const Report& report, char separator);

}  // namespace kiln::cts
