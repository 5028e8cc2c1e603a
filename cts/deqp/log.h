// Reads deqp-vk's log, a .qpa file.
#pragma once

#include <string>
#include <string_view>

namespace kiln::cts {

/// The last lines that the case wrote to the log, which say what it expected and found.
std::string logged_messages(std::string_view log, const std::string& name);

}  // namespace kiln::cts
