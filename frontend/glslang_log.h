// Rewrites glslang's log in the form that compilers' users and their editors expect.
#pragma once

#include <deque>
#include <string>
#include <string_view>

#include "frontend/includer.h"

namespace kiln::frontend {

/// Each message as `file:line: error: cause` above its source line, then advice for the mistakes that have any.
std::string rewrite_log(std::string_view log, const std::deque<SourceFile>& files);

}  // namespace kiln::frontend
