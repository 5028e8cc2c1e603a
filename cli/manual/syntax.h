// The command line as the parser knows it, and what is made from that: the man page and the shells' completions.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace kiln::cli {

struct OptionSyntax {
  std::vector<std::string> names;  // With their dashes, as users type them. None for an operand.
  std::string value;               // As help shows it, such as `FILE` or `32|64`. Empty for a flag.
  std::string help;
  std::string group;
};

struct CommandSyntax {
  std::string name;
  std::string summary;
  std::vector<OptionSyntax> operands;
  std::vector<OptionSyntax> options;
};

struct Syntax {
  CommandSyntax program;
  std::vector<CommandSyntax> commands;
  std::string exit_statuses;
};

/// Whether the option is like `-std=450`, whose value follows an equals sign, and not a space.
inline bool takes_equals(std::string_view name) { return name.size() > 3 && name[1] != '-'; }

/// In roff.
std::string man_page(const Syntax& syntax);

enum class Shell : uint8_t { Bash, Zsh, Fish };
inline constexpr std::array<std::string_view, 3> kShellNames = {"bash", "zsh", "fish"};

std::string completion_script(const Syntax& syntax, Shell shell);

}  // namespace kiln::cli
