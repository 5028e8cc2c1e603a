#include "frontend/includer.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>

#include "frontend/frontend.h"
#include "frontend/pragma_once.h"
#include "frontend/source.h"

namespace kiln::frontend {
namespace {

namespace fs = std::filesystem;

constexpr size_t kMaxDepth = 64;
constexpr size_t kMaxInclusions = 20'000;  // Files that each include the next twice stay shallow, yet never end.

/// The number of the file follows. No file can have such a name on Windows, so no portable shader includes one.
constexpr std::string_view kOnceMarker = "<pragma once>";

/// Sources from Windows may part folders with backslashes.
fs::path path_in(const fs::path& folder, std::string name) {
  std::ranges::replace(name, '\\', '/');
  return folder / name;
}

std::string replace_all(std::string text, std::string_view from, std::string_view to) {
  for (size_t at = text.find(from); at != std::string::npos; at = text.find(from, at + to.size())) {
    text.replace(at, from.size(), to);
  }
  return text;
}

}  // namespace

Includer::Includer(const std::string& path, std::string_view bytes, Stage stage, const GlslOptions& options)
    : options_(options), stage_(stage), sections_(decode_text(bytes, path), path, options) {
  const std::vector<Stage> stages = sections_.stages();
  if (!stages.empty() && std::ranges::count(stages, stage) == 0)
    fail({path}, fmt::format("no #pragma stage in the file starts a {} shader", stage_name(stage)));
  add_file(path, bytes);
}

Includer::IncludeResult* Includer::includeLocal(const char* name, const char* includer, size_t depth) {
  if (std::string_view(name).starts_with(kOnceMarker)) {
    const size_t file = std::strtoul(name + kOnceMarker.size(), nullptr, 10);
    if (file >= files_.size()) return nullptr;
    files_[file].is_once = true;
    return new IncludeResult(name, "", 0, nullptr);
  }
  if (std::string_view(name).starts_with(kOptionalMarker)) {
    IncludeResult* found = includeLocal(name + kOptionalMarker.size(), includer, depth);
    return found != nullptr ? found : new IncludeResult(name, "", 0, nullptr);
  }
  const fs::path beside = path_in(fs::path(without_aliases(includer)).parent_path(), name);
  return finds(beside) ? include(beside, depth) : nullptr;
}

Includer::IncludeResult* Includer::includeSystem(const char* name, const char* /*includer*/, size_t depth) {
  // glslang comes here after includeLocal has refused, too, and reports only this answer.
  if (!refusal_.empty()) return refuse(refusal_);
  for (const std::string& folder : options_.include_folders) {
    const fs::path candidate = path_in(folder, name);
    if (finds(candidate)) return include(candidate, depth);
  }
  return refuse("cannot find a file (name its folder with -I)");
}

std::string Includer::alias_for(const std::string& path) {
  std::string alias = replace_all(path, "\"", "%22");
  if (alias != path) paths_[alias] = path;
  return alias;
}

std::string Includer::without_aliases(std::string text) const {
  for (const auto& [alias, path] : paths_) text = replace_all(std::move(text), alias, path);
  return text;
}

const SourceFile& Includer::add_file(const std::string& path, std::string_view bytes) {
  // The line feed ends a last line that is a directive or a comment.
  std::string text = decode_text(bytes, path) + "\n";
  const std::string own_text = sections_.select(text, path, stage_);
  std::string marked_text = with_once_markers(own_text, fmt::format("{}{}", kOnceMarker, files_.size()));
  return files_.emplace_back(SourceFile{path, std::move(text), std::string(bytes), std::move(marked_text)});
}

bool Includer::finds(const std::string& path) const {
  std::error_code ignored;
  if (fs::is_regular_file(path, ignored)) return true;
  if (options_.on_include) options_.on_include(path, nullptr);
  return false;
}

Includer::IncludeResult* Includer::include(const std::string& path, size_t depth) {
  if (depth > kMaxDepth) return refuse(fmt::format("includes nest over {} deep; does one include itself?", kMaxDepth));
  if (++inclusions_ > kMaxInclusions) return refuse(fmt::format("more than {} inclusions", kMaxInclusions));

  auto known = std::ranges::find(files_, path, &SourceFile::path);
  if (known == files_.end()) {
    known = std::ranges::find_if(files_, [&](const SourceFile& file) {
      std::error_code ignored;
      return fs::equivalent(file.path, path, ignored);
    });
  }
  if (known != files_.end()) {
    // Another path to the same file may lead elsewhere next time.
    if (options_.on_include && known->path != path) options_.on_include(path, &known->bytes);
    const std::string& text = known->marked_text;
    return new IncludeResult(alias_for(path), text.data(), known->is_once ? 0 : text.size(), nullptr);
  }
  try {
    const std::string bytes = read_file(path);
    if (options_.on_include) options_.on_include(path, &bytes);
    const std::string& text = add_file(path, bytes).marked_text;
    return new IncludeResult(alias_for(path), text.data(), text.size(), nullptr);
  } catch (const SourceError& error) {
    return refuse(error.what());
  }
}

Includer::IncludeResult* Includer::refuse(std::string reason) {
  refusal_ = std::move(reason);
  return new IncludeResult("", refusal_.data(), refusal_.size(), nullptr);
}

}  // namespace kiln::frontend
