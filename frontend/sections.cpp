#include "frontend/sections.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <filesystem>

#include "frontend/source.h"
#include "frontend/stage_names.h"

namespace kiln::frontend {
namespace {

constexpr size_t kMaxScanDepth = 64;

/// Removes the blanks and the word that start the text, and returns the word.
std::string_view take_word(std::string_view& text) {
  text = trim(text);
  const auto is_letter = [](char each) { return std::isalnum(static_cast<unsigned char>(each)) != 0 || each == '_'; };
  const std::string_view word(text.begin(), std::ranges::find_if_not(text, is_letter));
  text = trim(text.substr(word.size()));
  return word;
}

struct Directive {
  std::string_view name;  // Empty if the line is none.
  std::string_view pragma;
  std::string_view operand;
};

Directive directive_of(std::string_view line) {
  line = trim(line);
  if (!line.starts_with('#')) return {};
  line.remove_prefix(1);
  Directive directive{take_word(line)};
  if (directive.name == "pragma") directive.pragma = take_word(line);
  directive.operand = line;
  return directive;
}

/// Takes a text's lines in order, and finds no directive in those that start within a block comment.
class DirectiveFinder {
 public:
  Directive next(std::string_view line) {
    const Directive directive = is_in_comment_ ? Directive() : directive_of(line);
    bool is_quoted = false;
    while (!line.empty()) {
      const bool is_code = !is_in_comment_ && !is_quoted;
      if (is_code && line.starts_with("//")) break;
      const bool is_mark = !is_quoted && line.starts_with(is_in_comment_ ? "*/" : "/*");
      if (is_mark) is_in_comment_ = !is_in_comment_;
      if (!is_in_comment_ && line.front() == '"') is_quoted = !is_quoted;
      line.remove_prefix(is_mark ? 2 : 1);
    }
    return directive;
  }

 private:
  bool is_in_comment_ = false;
};

bool starts_section(std::string_view text) {
  if (text.find("pragma") == std::string_view::npos) return false;
  for (DirectiveFinder finder; !text.empty();) {
    if (finder.next(take_line(text)).pragma == "stage") return true;
  }
  return false;
}

/// Some engines write `#pragma stage : vert`.
StageMask section_named(std::string_view operand, const Place& place) {
  if (operand.starts_with(':')) operand.remove_prefix(1);
  const std::optional<Stage> stage = find_stage(take_word(operand));
  if (!stage) fail(place, "#pragma stage takes vertex, tesscontrol, tesseval, geometry, fragment or compute");
  return stage_bit(*stage);
}

std::string identity_of(const std::string& path) {
  std::error_code failure;
  const std::filesystem::path canonical = std::filesystem::canonical(path, failure);
  return failure ? path : canonical.string();
}

}  // namespace

Sections::Sections(std::string_view text, const std::string& path, const GlslOptions& options) : options_(options) {
  if (extension_of(path) == "slang" || starts_section(text)) scan(text, path, kEveryStage, 0);
}

std::vector<Stage> Sections::stages() const {
  std::vector<Stage> stages;
  for (size_t i = 0; i < kStages.size(); ++i) {
    if ((stages_ & stage_bit(static_cast<Stage>(i))) != 0) stages.push_back(static_cast<Stage>(i));
  }
  std::ranges::sort(stages, {}, pipeline_position);
  return stages;
}

const Sections::File& Sections::scan(std::string_view text, const std::string& path, StageMask section, size_t depth) {
  // It is entered first and filled last, so that a file which includes itself finds no section there.
  File& entry = files_[identity_of(path)];
  File file;
  DirectiveFinder finder;
  for (std::string_view rest = text; !rest.empty();) {
    const Directive directive = finder.next(take_line(rest));
    StageMask& readers = file.lines.emplace_back(section);
    if (directive.pragma == "stage") {
      section = file.last_section = section_named(directive.operand, {path, file.lines.size(), text});
      stages_ |= section;
      readers = 0;
    } else if (directive.name == "version") {
      // Each section may repeat it, but a shader takes only one.
      readers &= ~versioned_;
      versioned_ |= readers;
    } else if (directive.name == "include" || directive.pragma == "include_optional") {
      const StageMask last_section = scan_include(directive.operand, path, section, depth + 1);
      if (last_section == 0) continue;
      section = file.last_section = last_section;
      readers = kEveryStage;
    }
  }
  if (file.last_section != 0) entry = std::move(file);
  return entry;
}

/// Returns the last section that starts in the file, or 0. One that cannot be found is left for glslang to report.
StageMask Sections::scan_include(std::string_view operand, const std::string& includer, StageMask section,
                                 size_t depth) {
  if (depth > kMaxScanDepth || operand.empty()) return 0;
  std::string name(operand.substr(1, operand.find_first_of("\">", 1) - 1));
  std::ranges::replace(name, '\\', '/');
  std::vector<std::filesystem::path> folders(options_.include_folders.begin(), options_.include_folders.end());
  if (operand.starts_with('"')) folders.insert(folders.begin(), std::filesystem::path(includer).parent_path());
  for (const std::filesystem::path& folder : folders) {
    const std::string path = folder / name;
    std::error_code ignored;
    if (!std::filesystem::is_regular_file(path, ignored)) {
      if (options_.on_include) options_.on_include(path, nullptr);
      continue;
    }
    if (const auto known = files_.find(identity_of(path)); known != files_.end()) return known->second.last_section;
    const std::string bytes = read_file(path);
    if (options_.on_include) options_.on_include(path, &bytes);
    return scan(decode_text(bytes, path), path, section, depth).last_section;
  }
  return 0;
}

std::string Sections::select(std::string_view text, const std::string& path, Stage stage) const {
  if (stages_ == 0) return std::string(text);
  const auto file = files_.find(identity_of(path));
  const std::span<const StageMask> lines = file != files_.end() ? file->second.lines : std::span<const StageMask>();
  std::string selected;
  for (size_t number = 0; !text.empty(); ++number, selected += '\n') {
    const std::string_view line = take_line(text);
    if (number < lines.size() && (lines[number] & stage_bit(stage)) == 0) continue;
    const Directive directive = directive_of(line);
    if (directive.pragma == "include_optional" && directive.operand.starts_with('"')) {
      selected += fmt::format("#include \"{}{}", kOptionalMarker, directive.operand.substr(1));
    } else {
      selected += line;
    }
  }
  return selected;
}

}  // namespace kiln::frontend
