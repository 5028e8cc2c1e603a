// Finds the cases to run, and reads lists of them.
#include "cts/harness/cases.h"

#include <fmt/core.h>

#include <algorithm>
#include <unordered_set>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "cts/script/readers.h"
#include "frontend/source.h"
#include "ir/diagnostic.h"

namespace kiln::cts {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kLibraryExtension = "test";
constexpr std::string_view kExtensions[] = {"amber", "vkscript", "shader_test", "vk_shader_test", kLibraryExtension};

std::string read_script_text(const fs::path& path) {
  std::string text = frontend::read_text(path);
  if (frontend::trim(text).empty()) bad_input("the file is empty; save or copy it again, or remove it");
  return text;
}

/// The extension does not tell the format: many `.amber` files hold VkScript.
Script read_script(const fs::path& path) {
  const std::string text = read_script_text(path);
  return text.starts_with("#!amber") ? read_amber_script(text, path.parent_path()) : read_vk_script(text);
}

void add_file(const fs::path& path, std::vector<Case>& cases) {
  if (frontend::extension_of(path.native()) != kLibraryExtension)
    return cases.push_back({path, [path] { return read_script(path); }});
  try {
    for (LibraryTest& test : read_shader_library(read_script_text(path))) {
      cases.push_back({path.string() + ":" + test.name, std::move(test.build)});
    }
  } catch (const Error& error) {
    cases.push_back({path, [error]() -> Script { throw error; }});
  }
}

void add_folder(const fs::path& folder, std::vector<Case>& cases) {
  std::set<fs::path> files;
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(folder)) {
    if (!entry.is_directory() && std::ranges::count(kExtensions, frontend::extension_of(entry.path().native())))
      files.insert(entry);
  }
  for (const fs::path& file : files) add_file(file, cases);
}

void add_path(const fs::path& given, std::vector<Case>& cases) {
  const fs::path path = given.lexically_normal();
  if (fs::is_directory(path)) return add_folder(path, cases);
  if (fs::exists(path)) return add_file(path, cases);
  const fs::path file = path.native().substr(0, path.native().rfind(':'));
  std::vector<Case> tests;
  if (fs::is_regular_file(file)) add_file(file, tests);
  const auto test = std::ranges::find(tests, path.native(), &Case::name);
  if (test == tests.end()) bad_input(fmt::format("{}: no such file, folder or case", given.string()));
  cases.push_back(*test);
}

}  // namespace

std::vector<ListEntry> list_entries(std::string_view text) {
  std::vector<ListEntry> entries;
  for (size_t number = 1; !text.empty(); ++number) {
    const std::string_view line = frontend::trim(frontend::take_line(text));
    if (!line.empty() && !line.starts_with('#')) entries.push_back({line, number});
  }
  return entries;
}

std::vector<Case> narrow(std::vector<Case> found, const Selection& selection) {
  std::vector<Case> selected;
  std::unordered_set<std::string> seen;
  size_t sampled = 0;
  for (Case& candidate : found) {
    const std::string& name = candidate.name;
    const auto is_in_name = [&](const std::string& part) { return name.find(part) != std::string::npos; };
    if (!selection.matches.empty() && std::ranges::none_of(selection.matches, is_in_name)) continue;
    if (!seen.insert(name).second || (seen.size() - 1) % selection.every != 0) continue;
    if (XXH64(name.data(), name.size(), selection.seed) % selection.fraction != 0) continue;
    if (sampled++ % selection.shard_count == selection.shard - 1) selected.push_back(std::move(candidate));
  }
  return selected;
}

std::vector<Case> find_cases(const Selection& selection) {
  std::vector<Case> found;
  for (const std::string& path : selection.paths) add_path(path, found);
  for (const std::string& list : selection.lists) {
    const std::string text = frontend::read_text(list);
    for (const ListEntry& entry : list_entries(text)) add_path(fs::path(list).parent_path() / entry.text, found);
  }
  return narrow(std::move(found), selection);
}

Annotations::Annotations(std::string_view text, const std::string& origin) {
  for (const auto& [entry, line] : list_entries(text)) {
    const size_t gap = entry.find_first_of(" \t");
    if (gap == std::string_view::npos)
      bad_input(fmt::format("{}:{}: {} is listed without a reason", origin, line, entry));
    reasons_.emplace(entry.substr(0, gap), frontend::trim(entry.substr(gap)));
  }
}

const std::string* Annotations::reason_for(std::string_view case_name) const {
  const std::string path = fs::absolute(case_name).lexically_normal();
  for (size_t slash = 0; slash != std::string::npos; slash = path.find('/', slash + 1)) {
    const auto found = reasons_.find(std::string_view(path).substr(slash + 1));
    if (found != reasons_.end()) return &found->second;
  }
  return nullptr;
}

}  // namespace kiln::cts
