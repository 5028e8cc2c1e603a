#include "cli/manual/commands.h"

#include <CLI/CLI.hpp>
#include <algorithm>

#include "api/spelling.h"
#include "cli/glslc/spelling.h"
#include "cli/manual/syntax.h"
#include "cli/system/files.h"
#include "ir/diagnostic.h"

namespace kiln::cli {
namespace {

OptionSyntax syntax_of(const CLI::Option& option) {
  OptionSyntax syntax{.help = option.get_description(), .group = option.get_group()};
  for (const std::string& name : option.get_snames()) syntax.names.push_back("-" + name);
  for (const std::string& name : option.get_lnames()) syntax.names.push_back(as_typed("--" + name));
  if (option.get_expected_max() != 0)
    syntax.value = option.get_positional() ? option.get_name() : option.get_type_name();
  return syntax;
}

CommandSyntax syntax_of(const CLI::App& command) {
  CommandSyntax syntax{command.get_name(), command.get_description()};
  for (const std::string& group : command.get_groups()) {
    for (const CLI::Option* option : command.get_options()) {
      if (option->get_group() != group) continue;
      (option->get_positional() ? syntax.operands : syntax.options).push_back(syntax_of(*option));
    }
  }
  return syntax;
}

Syntax whole_syntax(const CLI::App& app) {
  Syntax syntax{.program = syntax_of(app), .exit_statuses = app.get_footer()};
  for (const CLI::App* command : app.get_subcommands({})) syntax.commands.push_back(syntax_of(*command));
  return syntax;
}

class HelpFormat : public CLI::Formatter {
 public:
  std::string make_option_name(const CLI::Option* option, bool is_positional) const override {
    if (is_positional) return Formatter::make_option_name(option, true);
    return CLI::detail::join(syntax_of(*option).names, ",");
  }

  std::string make_option_opts(const CLI::Option* option) const override {
    std::string text = Formatter::make_option_opts(option);
    if (!text.empty() && !option->get_positional() && takes_equals(as_typed(option->get_name()))) text[0] = '=';
    return text;
  }
};

[[noreturn]] void finish_with(const std::string& text) {
  write_output("-", text);
  throw CLI::Success();
}

}  // namespace

void set_help_format(CLI::App& app) { app.formatter(std::make_shared<HelpFormat>()); }

void add_manual_commands(CLI::App& app) {
  app.add_subcommand("man", "Print the man page, in roff")->callback([&app] {
    finish_with(man_page(whole_syntax(app)));
  });
  CLI::App* completion = app.add_subcommand("completion", "Print a shell's completion script");
  const CLI::Option* shell = completion->add_option("SHELL")->description(api::join(kShellNames))->required();
  completion->callback([&app, shell] {
    const std::string& name = shell->results().front();
    const auto* found = std::ranges::find(kShellNames, name);
    if (found == kShellNames.end()) bad_input(api::unknown_name("shell", name, kShellNames));
    finish_with(completion_script(whole_syntax(app), static_cast<Shell>(found - kShellNames.begin())));
  });
}

}  // namespace kiln::cli
