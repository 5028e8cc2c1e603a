// Chooses the driver for a run, and asks it what it is.
#pragma once

#include <map>

#include "cts/harness/options.h"

namespace kiln::cts {

/// Chooses the driver and tries it once. Gives a description of it, and whatever it printed.
std::string start_driver(const Options& options);

/// The libraries that a program has loaded once it uses the driver that was started, each with its `file_version`.
std::map<std::string, std::string> driver_libraries(const Options& options);

/// A text that changes when the file is built again.
std::string file_version(const std::string& path);

}  // namespace kiln::cts
