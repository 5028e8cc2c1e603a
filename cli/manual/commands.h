// The commands and the help that describe the parser's own definitions.
#pragma once

namespace CLI {
class App;
}

namespace kiln::cli {

/// Makes --help show options such as -std as they are typed. It must come before the commands, which inherit it.
void set_help_format(CLI::App& app);

/// Adds `kiln man` and `kiln completion`, which print their text and end the parse as --help does.
void add_manual_commands(CLI::App& app);

}  // namespace kiln::cli
