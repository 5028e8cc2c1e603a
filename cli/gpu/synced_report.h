// A report that survives a hang of the machine.
#pragma once

#include <string>

namespace kiln::cli {

class SyncedReport {
 public:
  /// Replaces the file. Each function throws a frontend::SourceError if it cannot write.
  explicit SyncedReport(std::string path);
  SyncedReport(const SyncedReport&) = delete;
  ~SyncedReport();

  /// Prints the text, and returns once it is on the disk.
  void add(std::string_view text) const;

 private:
  void check(int error) const;

  std::string path_;
  int file_ = -1;
};

}  // namespace kiln::cli
