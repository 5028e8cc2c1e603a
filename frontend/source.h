// Reading source files, and quoting them in messages.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace kiln::frontend {

/// The bytes of a file. Throws a SourceError that gives the system's reason.
std::string read_file(const std::string& path);

/// Bytes as UTF-8 without a byte-order mark, each line ended by a line feed. Throws a SourceError for what is no text.
std::string decode_text(std::string_view bytes, const std::string& name);

/// A file's text, decoded.
std::string read_text(const std::string& path);

/// The last one, in lower case and without the dot.
std::string extension_of(std::string_view path);

/// Removes the first line from `text` and returns it, without its line feed.
std::string_view take_line(std::string_view& text);

std::string_view trim(std::string_view text);

struct Place {
  std::string_view file;
  size_t line = 0;        // From 1; 0 stands for the file as a whole.
  std::string_view text;  // The file's contents, if the line can be quoted.
  size_t column = 0;      // From 1; 0 stands for the line as a whole.
};

/// `file:line: severity: cause`, and below it the source line.
std::string describe(const Place& place, std::string_view severity, std::string_view cause);

/// Throws a SourceError.
[[noreturn]] void fail(const Place& place, std::string_view cause);

}  // namespace kiln::frontend
