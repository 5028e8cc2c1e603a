#include "api/sources.h"

#include <algorithm>
#include <charconv>
#include <map>
#include <optional>
#include <string_view>

namespace kiln::api {
namespace {

struct LineDirective {
  uint32_t number = 0;
  std::optional<std::string_view> file;
};

void skip_blanks(std::string_view& text) { text.remove_prefix(std::min(text.find_first_not_of(" \t"), text.size())); }

bool accept_word(std::string_view& text, std::string_view word) {
  skip_blanks(text);
  if (!text.starts_with(word)) return false;
  text.remove_prefix(word.size());
  return true;
}

std::optional<LineDirective> parse_line_directive(std::string_view text) {
  if (!accept_word(text, "#") || !accept_word(text, "line")) return std::nullopt;
  skip_blanks(text);
  LineDirective directive;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), directive.number);
  if (error != std::errc{}) return std::nullopt;
  text.remove_prefix(end - text.data());
  if (accept_word(text, "\"")) directive.file = text.substr(0, text.find('"'));
  return directive;
}

/// A line ends with a line feed, a carriage return, or both.
std::string_view take_line(std::string_view& text) {
  const std::string_view line = text.substr(0, text.find_first_of("\r\n"));
  text.remove_prefix(line.size());
  text.remove_prefix(text.starts_with("\r\n") ? 2 : std::min<size_t>(text.size(), 1));
  return line;
}

/// For SPIR-V 1.0, glslang puts its options before the text.
std::string_view without_preamble(std::string_view text) {
  constexpr std::string_view kEnd = "\n#line 1\n";
  const size_t end = text.starts_with("// OpModuleProcessed") ? text.find(kEnd) : std::string_view::npos;
  return end == std::string_view::npos ? text : text.substr(end + kEnd.size());
}

}  // namespace

std::vector<object::SourceFile> number_sources(std::span<const spirv_in::SourceText> texts) {
  std::map<std::string_view, size_t> without_text;
  for (size_t file = 0; file < texts.size(); ++file) {
    if (texts[file].text.empty()) without_text.emplace(texts[file].name, file);
  }
  const size_t nowhere = texts.size();
  std::vector<std::map<uint32_t, std::string_view>> lines(texts.size() + 1);
  for (size_t own = 0; own < texts.size(); ++own) {
    size_t file = own;
    uint32_t number = 1;
    for (std::string_view text = without_preamble(texts[own].text); !text.empty();) {
      const std::string_view line = take_line(text);
      const std::optional<LineDirective> directive = parse_line_directive(line);
      if (!directive) {
        lines[file][number++] = line;
        continue;
      }
      number = directive->number;
      if (!directive->file) continue;
      const auto named = without_text.find(*directive->file);
      file = directive->file == texts[own].name ? own : named != without_text.end() ? named->second : nowhere;
    }
  }

  std::vector<object::SourceFile> files;
  for (size_t file = 0; file < texts.size(); ++file) {
    files.push_back({texts[file].name});
    for (const auto& [number, text] : lines[file]) files.back().lines.push_back({number, std::string(text)});
  }
  return files;
}

}  // namespace kiln::api
