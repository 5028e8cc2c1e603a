// The program's inputs and outputs. The path "-" is the standard stream. Every failure throws a frontend::SourceError.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>

namespace kiln::cli {

std::string read_input(const std::string& path);

/// What messages call an input.
std::string input_name(const std::string& path);

/// Makes the folders that lead to the file. Whatever happens, the file is afterwards either as it was or complete.
void write_output(const std::string& path, std::string_view bytes);

void print_diagnostic(std::string_view text);

/// Hands a regular file to `take`, piece by piece. Returns false, and throws nothing, if it cannot be read to its end.
bool read_pieces(const std::string& path, const std::function<void(std::string_view)>& take);

/// The bytes of a regular file, or nothing if it cannot be read.
std::optional<std::string> read_if_present(const std::string& path);

/// At most `count` bytes from the start of a file. Empty if it cannot be read.
std::string read_start(const std::string& path, size_t count);

/// Returns errno, or 0.
int write_all(int descriptor, std::string_view bytes);

/// Removes what write_output() left in this folder in processes that were killed.
void remove_abandoned_files(const std::string& folder);

}  // namespace kiln::cli
