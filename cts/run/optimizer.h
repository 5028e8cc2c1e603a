// SPIRV-Tools' optimizer is not among the parts that scripts/build-glslang builds, so kiln-cts takes the system's.
// That needs the system's SPIRV-Tools, whose names clash with the front end's, so it lives in a module of its own.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

/// Runs the passes that `flags` name on `words`. If it cannot, it returns false and gives the reason.
extern "C" [[gnu::visibility("default")]] bool kiln_optimize_spirv(std::vector<uint32_t>& words,
                                                                   const std::vector<std::string>& flags,
                                                                   std::string& reason);
