// Completion scripts for bash, zsh and fish. What an option's value may be follows from the name that help gives it.
#include <fmt/core.h>

#include <algorithm>

#include "api/passes.h"
#include "api/spelling.h"
#include "api/targets.h"
#include "cli/manual/syntax.h"
#include "ir/stage.h"

namespace kiln::cli {
namespace {

enum class Paths : uint8_t { None, Folders, Files, Programs };

struct Candidates {
  Paths paths = Paths::None;
  std::string words;  // With a space between them.

  void add(const auto& more) {
    for (const std::string_view word : more) words.append(words.empty() ? "" : " ").append(word);
  }
};

void add_alternative(Candidates& candidates, std::string_view name) {
  if (name.starts_with("FILE") || name.starts_with("MANIFEST") || name == "BEFORE" || name == "AFTER") {
    candidates.paths = Paths::Files;
  } else if (name == "DIR" || name == "OUT") {
    candidates.paths = std::max(candidates.paths, Paths::Folders);
  } else if (name == "PROGRAM") {
    candidates.paths = Paths::Programs;
  } else if (name == "CHIP") {
    candidates.add(api::target_names());
  } else if (name == "STAGE") {
    candidates.add(kStageNames);
  } else if (name == "SHELL") {
    candidates.add(kShellNames);
  } else if (name == "ENV") {
    candidates.words = "vulkan1.0 vulkan1.1 vulkan1.2 vulkan1.3 vulkan1.4";
  } else if (name == "PASS") {
    candidates.add(api::names_of(api::pass_names()));
  } else if (name.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789.") == std::string_view::npos) {
    candidates.add(std::array{name});
  }
}

Candidates candidates_of(const OptionSyntax& option) {
  Candidates candidates;
  for (std::string_view rest = option.value; !rest.empty();) {
    const std::string_view name = rest.substr(0, rest.find('|'));
    add_alternative(candidates, name);
    rest.remove_prefix(std::min(rest.size(), name.size() + 1));
  }
  return candidates;
}

Candidates operands_of(const CommandSyntax& command) {
  return command.operands.empty() ? Candidates{} : candidates_of(command.operands.front());
}

/// A backslash before each of the special letters.
std::string escape(std::string_view text, std::string_view special) {
  std::string escaped;
  for (const char letter : text) {
    if (special.find(letter) != std::string_view::npos) escaped += '\\';
    escaped += letter;
  }
  return escaped;
}

std::string quote(std::string_view text) {
  std::string quoted = "'";
  for (const char letter : text) quoted += letter == '\'' ? std::string("'\\''") : std::string(1, letter);
  return quoted + "'";
}

// Bash splits `-std=450` at the equals sign, so that the option is then two words back.
constexpr std::string_view kBash = R"(_kiln() {{
  local word=${{COMP_WORDS[COMP_CWORD]}} option=${{COMP_WORDS[COMP_CWORD - 1]}} command=${{COMP_WORDS[1]}} words='' paths=''
  if ((COMP_CWORD == 1)); then
    command=''
  elif [[ $word == = ]]; then
    word=''
  elif [[ $option == = ]]; then
    option=${{COMP_WORDS[COMP_CWORD - 2]}}
  fi
  [[ $word != -* ]] || option=-
  case "$command $option" in
{}  esac
  mapfile -t COMPREPLY < <(compgen -W "$words" -- "$word"; [[ -z $paths ]] || compgen "$paths" -- "$word")
  [[ -z $paths ]] || compopt -o filenames 2>/dev/null
  [[ ${{COMPREPLY[*]}} != *= ]] || compopt -o nospace 2>/dev/null
  return 0
}}
complete -F _kiln kiln
)";

std::string bash_case(std::string_view pattern, const Candidates& candidates) {
  constexpr std::array<std::string_view, 4> kPaths = {"", " paths=-d", " paths=-f", " paths=-c"};
  return fmt::format("    {}) words={}{} ;;\n", pattern, quote(candidates.words),
                     kPaths[static_cast<size_t>(candidates.paths)]);
}

std::string bash_cases(std::string_view name, const CommandSyntax& command, const Candidates& operands) {
  std::string cases;
  Candidates names;
  for (const OptionSyntax& option : command.options) {
    for (const std::string& spelling : option.names) {
      names.add(std::array{spelling + (!option.value.empty() && takes_equals(spelling) ? "=" : "")});
      if (!option.value.empty()) cases += bash_case(fmt::format("'{} {}'", name, spelling), candidates_of(option));
    }
  }
  return cases + bash_case(fmt::format("'{} -'", name), names) + bash_case(fmt::format("'{} '*", name), operands);
}

std::string bash(const Syntax& syntax) {
  Candidates commands;
  commands.add(api::names_of(syntax.commands));
  std::string cases = bash_cases("", syntax.program, commands);
  for (const CommandSyntax& command : syntax.commands) cases += bash_cases(command.name, command, operands_of(command));
  return fmt::format(kBash, cases);
}

constexpr std::string_view kZsh = R"(#compdef kiln
local -a subcommands=(
{})
if ((CURRENT == 2)) && [[ $PREFIX != -* ]]; then
  _describe command subcommands
  return
elif ((CURRENT == 2)); then
  {}
  return
fi
shift words
((CURRENT--))
case $words[1] in
{}esac
)";

std::string zsh_value(const OptionSyntax& option) {
  constexpr std::array<std::string_view, 4> kPaths = {" ", "_files -/", "_files", " _command_names -e"};
  const Candidates candidates = candidates_of(option);
  return fmt::format(":{}:{}", escape(option.value, ":"),
                     candidates.words.empty() ? std::string(kPaths[static_cast<size_t>(candidates.paths)])
                                              : "(" + candidates.words + ")");
}

/// Where the value may stand: after an equals sign only, after that or a space, or straight after the name too.
std::string_view zsh_joint(std::string_view name) {
  if (takes_equals(name)) return "=-";
  return name.starts_with("--") ? "=" : "+";
}

std::string zsh_arguments(const CommandSyntax& command) {
  std::string call = "_arguments";
  for (const OptionSyntax& option : command.options) {
    const bool is_flag = option.value.empty();
    for (const std::string& name : option.names) {
      call += " \\\n    " + quote(fmt::format("*{}{}[{}]{}", name, is_flag ? "" : zsh_joint(name),
                                              escape(option.help, "[]\\"), is_flag ? "" : zsh_value(option)));
    }
  }
  if (!command.operands.empty()) call += " \\\n    " + quote("*" + zsh_value(command.operands.front()));
  return call;
}

std::string zsh(const Syntax& syntax) {
  std::string commands;
  std::string cases;
  for (const CommandSyntax& command : syntax.commands) {
    commands += fmt::format("  {}\n", quote(command.name + ":" + command.summary));
    cases += fmt::format("  {}) {} ;;\n", command.name, zsh_arguments(command));
  }
  return fmt::format(kZsh, commands, zsh_arguments(syntax.program), cases);
}

std::string fish_values(const Candidates& candidates) {
  if (candidates.paths == Paths::Files) return " -F";
  if (candidates.paths == Paths::Programs) return " -a '(__fish_complete_command)'";
  return " -f -a " + quote(candidates.paths == Paths::Folders ? "(__fish_complete_directories)" : candidates.words);
}

std::string fish_options(const std::string& start, const CommandSyntax& command) {
  std::string text;
  for (const OptionSyntax& option : command.options) {
    text += start;
    for (const std::string& name : option.names) {
      const size_t dashes = name.find_first_not_of('-');
      const char one_dash_kind = name.size() == 2 ? 's' : 'o';
      text += fmt::format(" -{} {}", dashes == 2 ? 'l' : one_dash_kind, name.substr(dashes));
    }
    if (!option.value.empty()) text += " -r" + fish_values(candidates_of(option));
    text += fmt::format(" -d {}\n", quote(option.help));
  }
  return text;
}

std::string fish(const Syntax& syntax) {
  const std::string first = "complete -c kiln -n __fish_use_subcommand";
  std::string text = fish_options(first, syntax.program);
  for (const CommandSyntax& command : syntax.commands) {
    const std::string inside = fmt::format("complete -c kiln -n '__fish_seen_subcommand_from {}'", command.name);
    text += fmt::format("{} -f -a {} -d {}\n", first, command.name, quote(command.summary));
    text += inside + fish_values(operands_of(command)) + "\n" + fish_options(inside, command);
  }
  return text;
}

}  // namespace

std::string completion_script(const Syntax& syntax, Shell shell) {
  constexpr std::array kWriters = {bash, zsh, fish};
  return kWriters[static_cast<size_t>(shell)](syntax);
}

}  // namespace kiln::cli
