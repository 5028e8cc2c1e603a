// kiln(1).
#include <fmt/core.h>

#include "api/kiln.h"
#include "api/targets.h"
#include "cli/manual/syntax.h"

namespace kiln::cli {
namespace {

/// Left alone, roff would make hyphens and curly quotes of what users must be able to copy.
std::string roff(std::string_view text) {
  std::string escaped = text.starts_with('.') ? "\\&" : "";
  for (const char letter : text) {
    switch (letter) {
      case '-': escaped += "\\-"; break;
      case '\\': escaped += "\\e"; break;
      case '\'': escaped += "\\(aq"; break;
      case '`': escaped += "\\(ga"; break;
      default: escaped += letter;
    }
  }
  return escaped;
}

std::string entry(const OptionSyntax& option) {
  std::string tag;
  for (const std::string& name : option.names) tag += fmt::format("{}\\fB{}\\fR", tag.empty() ? "" : ", ", roff(name));
  if (!option.value.empty()) {
    if (!tag.empty()) tag += takes_equals(option.names.back()) ? "=" : " ";
    tag += fmt::format("\\fI{}\\fR", roff(option.value));
  }
  return fmt::format(".TP\n{}\n{}\n", tag, roff(option.help));
}

std::string synopsis(const CommandSyntax& command) {
  std::string line = fmt::format("\\fBkiln {}\\fR [\\fIOPTION\\fR...]", roff(command.name));
  for (const OptionSyntax& operand : command.operands)
    line += fmt::format("{} \\fI{}\\fR", operand.value == "PROGRAM" ? roff(" --") : "", roff(operand.value));
  return line + "\n";
}

std::string section(const CommandSyntax& command) {
  std::string text = fmt::format(".SH \"kiln {}\"\n{}.\n", roff(command.name), roff(command.summary));
  for (const OptionSyntax& operand : command.operands) text += entry(operand);
  std::string_view group = "Options";
  for (const OptionSyntax& option : command.options) {
    if (option.group != group) text += fmt::format(".SS \"{}\"\n", roff(option.group));
    group = option.group;
    text += entry(option);
  }
  return text;
}

}  // namespace

std::string man_page(const Syntax& syntax) {
  std::string text = fmt::format(
      ".TH KILN 1 \"\" \"kiln {}\" \"User Commands\"\n.nh\n.ad l\n"
      ".SH NAME\nkiln \\- offline shader compiler for AMD GPUs\n.SH SYNOPSIS\n.nf\n",
      kiln_version());
  for (const CommandSyntax& command : syntax.commands) text += synopsis(command);
  text += fmt::format(".fi\n.SH DESCRIPTION\n{}\n", roff(syntax.program.summary));
  for (const OptionSyntax& option : syntax.program.options) text += entry(option);
  for (const CommandSyntax& command : syntax.commands) text += section(command);
  text += fmt::format(".SH TARGETS\n.nf\n{}.fi\n", roff(api::describe_targets()));
  text += fmt::format(".SH \"EXIT STATUS\"\n{}\n", roff(syntax.exit_statuses));
  return text + ".SH \"SEE ALSO\"\n.BR glslc (1),\nand the manual in\n.IR share/doc/kiln ,\nunder Kiln's prefix.\n";
}

}  // namespace kiln::cli
