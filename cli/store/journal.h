// What each output in a folder was built from: the file OUT/.kiln-journal.
#pragma once

#include <string>
#include <string_view>
#include <unordered_map>

namespace kiln::cli {

/// Threads and processes append sealed entries, and the last for an output counts. An entry is only a claim, which its
/// reader checks against the files, so one that is lost, torn or late costs no more than a rebuild.
class Journal {
 public:
  enum class Access : bool { ReadOnly, Append };
  using Entries = std::unordered_map<std::string_view, std::string_view>;

  static std::string path_in(const std::string& folder) { return folder + "/.kiln-journal"; }

  /// Makes the folder, or throws a frontend::SourceError.
  explicit Journal(const std::string& folder, Access access = Access::Append);
  Journal(const Journal&) = delete;
  ~Journal();

  /// As they were when the journal was opened, by the output's path in the folder.
  [[nodiscard]] const Entries& entries() const { return entries_; }
  /// Takes any number of what entry() gives, joined.
  void append(std::string_view entries) const;
  static std::string entry(std::string_view output, std::string_view record);

 private:
  void open_shared();
  void compact(const std::string& folder);

  std::string path_;
  int descriptor_ = -1;
  std::string bytes_;
  Entries entries_;
};

}  // namespace kiln::cli
