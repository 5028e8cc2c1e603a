// Passes recurse over control flow. The stack that a caller must provide holds ir::kShallowNesting levels, and the rare
// shader that nests deeper is compiled on a stack of Kiln's own.
#pragma once

#include <functional>

#include "api/options.h"

namespace kiln::api {

/// Runs `work` on a thread with room for ir::kMaxNesting levels, and waits for it. The callbacks of the options that it
/// gets are passed on afterwards, on the calling thread, and so is an exception.
void run_on_deep_stack(const Options& options, const std::function<void(const Options&)>& work);

}  // namespace kiln::api
