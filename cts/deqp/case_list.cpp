// deqp-vk lists the groups that the selection touches, and the selection is then applied here. One listing gives one
// order, which the batches need, however many patterns and lists there are.
#include "cts/deqp/case_list.h"

#include <fmt/format.h>
#include <fnmatch.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <unordered_map>

#include "cts/harness/workers.h"
#include "frontend/source.h"
#include "ir/diagnostic.h"

namespace kiln::cts {
namespace {

constexpr std::string_view kPackage = "dEQP-VK";
constexpr double kSecondsForListing = 1800;

struct Entry {
  std::string text;
  std::string place;  // In a list; empty on the command line.
  bool is_used = false;

  [[nodiscard]] bool is_pattern() const { return text.find('*') != std::string::npos; }
};

void add_entry(std::string_view text, std::string place, std::vector<Entry>& entries) {
  if (text.find_first_of(" \t,{}") != std::string_view::npos)
    bad_input(fmt::format("{}'{}' is no name or pattern of a case; give each by itself", place, text));
  const bool is_whole = text.starts_with(kPackage) || text.starts_with('*');
  const std::string whole = is_whole ? std::string(text) : fmt::format("{}.{}", kPackage, text);
  entries.push_back({whole, std::move(place)});
}

void add_list(const std::filesystem::path& list, int depth, std::vector<Entry>& entries) {
  constexpr int kDeepestList = 8;
  if (depth > kDeepestList) bad_input(fmt::format("{}: the list includes itself", list.string()));
  const std::string text = frontend::read_text(list);
  for (auto [entry, line] : list_entries(text)) {
    // This is how deqp-vk itself writes a list.
    if (entry.starts_with("GROUP: ")) continue;
    if (entry.starts_with("TEST: ")) entry.remove_prefix(std::string_view("TEST: ").size());
    if (frontend::extension_of(entry) == "txt") {
      add_list(list.parent_path() / entry, depth + 1, entries);
    } else {
      add_entry(entry, fmt::format("{}:{}: ", list.string(), line), entries);
    }
  }
}

/// A few patterns that match all that the entries do, and not much more: deqp-vk tries each on every case.
std::string covering_patterns(const std::vector<Entry>& entries) {
  constexpr size_t kMostPatterns = 64;
  constexpr size_t kLongestPrefix = 256;
  std::set<std::string> patterns;
  for (size_t length = kLongestPrefix; patterns.empty() || patterns.size() > kMostPatterns; length = length * 3 / 4) {
    patterns.clear();
    for (const Entry& entry : entries)
      patterns.insert(entry.text.substr(0, std::min(length, entry.text.find('*'))) + "*");
  }
  return fmt::format("{}", fmt::join(patterns, ","));
}

/// Finds the entries that select a case.
class Matcher {
 public:
  explicit Matcher(std::vector<Entry>& entries) {
    for (Entry& entry : entries) {
      if (entry.is_pattern()) {
        patterns_.push_back(&entry);
      } else {
        names_.emplace(entry.text, &entry);
      }
    }
  }

  bool selects(const std::string& name) {
    bool is_selected = false;
    for (size_t end = name.size(); end != std::string::npos && end != 0; end = name.rfind('.', end - 1)) {
      const auto [first, last] = names_.equal_range(std::string_view(name).substr(0, end));
      for (auto found = first; found != last; ++found) is_selected = found->second->is_used = true;
    }
    for (Entry* pattern : patterns_) {
      if (fnmatch(pattern->text.c_str(), name.c_str(), 0) == 0) is_selected = pattern->is_used = true;
    }
    return is_selected;
  }

 private:
  std::unordered_multimap<std::string_view, Entry*> names_;  // Of cases and of groups.
  std::vector<Entry*> patterns_;
};

std::vector<Case> list_cases(const DeqpProgram& program, std::vector<Entry>& entries) {
  constexpr std::string_view kCase = "TEST: ";
  constexpr size_t kLongestComplaint = 2000;
  if (!std::filesystem::is_regular_file(program.path) || access(program.path.c_str(), X_OK) != 0)
    bad_input(fmt::format("{}: no such program; --deqp takes the path of deqp-vk itself", program.path));
  const MemoryFile log;
  DeqpProcess process(program, {"--deqp-runmode=stdout-caselist", "--deqp-log-filename=" + log.path(),
                                "--deqp-case=" + covering_patterns(entries)});
  Matcher matcher(entries);
  std::vector<Case> cases;
  std::string complaint;
  const DeqpProcess::Deadline deadline = DeqpProcess::after(kSecondsForListing);
  while (const std::optional<std::string> line = process.read_line(deadline)) {
    if (line->starts_with(kCase)) {
      std::string name = line->substr(kCase.size());
      if (matcher.selects(name)) cases.push_back({std::move(name)});
    } else if (!line->starts_with("GROUP: ") && complaint.size() < kLongestComplaint) {
      complaint += *line + "\n";
    }
  }
  if (const int status = process.stop(); status != 0) {
    complaint = describe_crash(status) + complaint;
    bad_input(fmt::format("{} did not list its cases: {}", program.path, frontend::trim(complaint)));
  }
  return cases;
}

}  // namespace

std::vector<Case> find_deqp_cases(const DeqpProgram& program, const Selection& selection) {
  std::vector<Entry> entries;
  for (const std::string& path : selection.paths) add_entry(path, "", entries);
  for (const std::string& list : selection.lists) add_list(list, 0, entries);
  if (entries.empty()) return {};

  std::vector<Case> found = list_cases(program, entries);
  for (const Entry& entry : entries) {
    if (entry.is_used) continue;
    if (entry.place.empty() || entry.is_pattern())
      bad_input(fmt::format("{}{} has no case that matches {}", entry.place, program.path, entry.text));
    // A list from another release of the CTS should still run, and must not pass.
    found.push_back({.name = entry.text, .is_missing = true});
  }
  return narrow(std::move(found), selection);
}

}  // namespace kiln::cts
