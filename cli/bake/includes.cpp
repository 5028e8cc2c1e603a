#include "cli/bake/includes.h"

#include <algorithm>
#include <filesystem>

#include "cli/glslc/container.h"
#include "cli/input/shader_file.h"
#include "cli/system/paths.h"
#include "frontend/source.h"
#include "ir/diagnostic.h"

namespace kiln::cli {
namespace {

/// Walks over a text as far as it takes to tell directives from comments.
class DirectiveScanner {
 public:
  explicit DirectiveScanner(std::string_view text) {
    for (size_t at = text.find('\\'); at != std::string_view::npos; at = text.find('\\')) {
      const size_t line_end = text.substr(at + 1).starts_with("\r\n") ? 2 : text.substr(at + 1).starts_with('\n');
      spliced_ += text.substr(0, line_end != 0 ? at : at + 1);
      text.remove_prefix(at + 1 + line_end);
    }
    rest_ = spliced_.append(text);
  }

  std::vector<std::string> names() {
    std::vector<std::string> names;
    // Most texts have their includes at the top, and the rest need not be walked.
    size_t tail = rest_.size();
    for (size_t at = rest_.find(kInclude); at != std::string_view::npos; at = rest_.find(kInclude, at + 1))
      tail = rest_.size() - at - 1;
    for (skip_blanks(); rest_.size() > tail; skip_blanks()) {
      if (take("//")) {
        take_until("\r\n");
      } else if (take("\"")) {
        take_until("\"\r\n");
        take("\"");
      } else if (!take("#")) {
        rest_.remove_prefix(1);
        take_until("/\"#");
      } else if (std::string name = take_included_name(); !name.empty()) {
        names.push_back(std::move(name));
      }
    }
    return names;
  }

 private:
  static constexpr std::string_view kInclude = "include";

  bool take(std::string_view word) {
    const bool is_there = rest_.starts_with(word);
    if (is_there) rest_.remove_prefix(word.size());
    return is_there;
  }

  std::string_view take_until(std::string_view letters) {
    const std::string_view taken = rest_.substr(0, rest_.find_first_of(letters));
    rest_.remove_prefix(taken.size());
    return taken;
  }

  void skip_blanks() {
    while (true) {
      rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t"), rest_.size()));
      if (!take("/*")) return;
      // One that never ends is a mistake, and what follows it is still meant as code.
      const size_t end = has_comment_end_ ? rest_.find("*/") : std::string_view::npos;
      has_comment_end_ = end != std::string_view::npos;
      if (has_comment_end_) rest_.remove_prefix(end + 2);
    }
  }

  /// Empty for any other directive.
  std::string take_included_name() {
    skip_blanks();
    if (!take(kInclude)) return {};
    skip_blanks();
    const bool is_quoted = take("\"");
    if (!is_quoted && !take("<")) return {};
    std::string name(1, is_quoted ? '"' : '<');
    name += take_until(is_quoted ? "\"\r\n" : ">\r\n");
    take("\"");
    std::ranges::replace(name, '\\', '/');
    return name;
  }

  std::string spliced_;
  std::string_view rest_;
  bool has_comment_end_ = true;
};

}  // namespace

std::vector<std::string> included_names(std::string_view text) { return DirectiveScanner(text).names(); }

bool has_absolute_include(std::string_view text) {
  return std::ranges::any_of(included_names(text), [](const std::string& name) { return name.find('/') == 1; });
}

std::string find_include(const std::string& name, const std::string& includer, std::span<const std::string> folders) {
  std::error_code ignored;
  const std::filesystem::path beside = std::filesystem::path(folder_of(includer)) / name.substr(1);
  if (name.starts_with('"') && std::filesystem::is_regular_file(beside, ignored)) return beside;
  for (const std::string& folder : folders) {
    const std::filesystem::path path = std::filesystem::path(folder) / name.substr(1);
    if (std::filesystem::is_regular_file(path, ignored)) return path;
  }
  return {};
}

void IncludeFinder::search(const std::string& shader, const std::vector<std::string>& include_folders) {
  std::set<std::string>& searched = searched_[include_folders];
  if (!searched.insert(shader).second) return;
  PathResolver resolve;
  for (std::vector<std::string> pending = {shader}; !pending.empty();) {
    const std::string includer = std::move(pending.back());
    pending.pop_back();
    for (const std::string& name : scan(includer).names) {
      const std::string found = find_include(name, includer, include_folders);
      if (found.empty() || !searched.insert(found).second) continue;
      // Files that include each other through `..` have ever longer paths. A link to the file itself must stay, since
      // its own includes are looked for beside the link.
      const std::string_view folder = folder_of(found);
      const std::string path = resolve(std::string(folder)) + "/" + found.substr(folder.size());
      if (path != found && !searched.insert(path).second) continue;
      found_[path] = scan(path).is_kilns_header;
      pending.push_back(path);
    }
  }
}

const IncludeFinder::ScannedFile& IncludeFinder::scan(const std::string& path) {
  const auto [entry, is_new] = files_.try_emplace(path);
  // Opening a pipe, even for a moment, would disturb its writer.
  if (!is_new || path == "-" || !file_read_from(path)) return entry->second;
  try {
    const std::string bytes = frontend::read_file(path);
    entry->second = {included_names(bytes), is_kilns_header(bytes)};
    if (bytes.find('\0') != std::string::npos) entry->second.names = included_names(frontend::decode_text(bytes, path));
  } catch (const Error&) {
    // The job that reads it reports that.
  }
  return entry->second;
}

}  // namespace kiln::cli
