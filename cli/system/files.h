// The program's inputs and outputs. The path "-" is the standard stream. Every failure throws a frontend::SourceError.
#pragma once

#include <span>
#include <string>
#include <string_view>

namespace kiln::cli {

std::string read_input(const std::string& path);

/// What messages call an input.
std::string input_name(const std::string& path);

/// Makes the folders that lead to the file. Whatever happens, the file is afterwards either as it was or complete.
void write_output(const std::string& path, std::string_view bytes);

void print_diagnostic(std::string_view text);

/// A rule for Make or Ninja, which says that `target` is made from `inputs`.
std::string make_rule(std::string_view target, std::span<const std::string> inputs);

}  // namespace kiln::cli
