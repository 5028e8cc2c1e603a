// Finds the cases of the Khronos CTS that names, patterns and list files select.
#pragma once

#include "cts/deqp/process.h"
#include "cts/harness/cases.h"

namespace kiln::cts {

/// A path of the selection is a case, a group, or a pattern with `*`, and needs no `dEQP-VK.` in front. So is a line of
/// a list, unless it ends in `.txt`: that is another list. The cases come in the order in which deqp-vk runs them.
std::vector<Case> find_deqp_cases(const DeqpProgram& program, const Selection& selection);

}  // namespace kiln::cts
