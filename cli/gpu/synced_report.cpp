#include "cli/gpu/synced_report.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <cstring>

#include "cli/system/files.h"
#include "frontend/source.h"

namespace kiln::cli {

SyncedReport::SyncedReport(std::string path) : path_(std::move(path)) {
  write_output(path_, "");
  file_ = open(path_.c_str(), O_WRONLY | O_APPEND | O_CLOEXEC);
  // The file's name, and any new folders that lead to it, must be on the disk as well.
  check(file_ < 0 || syncfs(file_) != 0 ? errno : 0);
}

SyncedReport::~SyncedReport() { close(file_); }

void SyncedReport::add(std::string_view text) const {
  check(write_all(file_, text));
  check(fsync(file_) != 0 ? errno : 0);
  write_all(STDOUT_FILENO, text);
}

void SyncedReport::check(int error) const {
  if (error != 0) frontend::fail({path_}, fmt::format("cannot write the report: {}", std::strerror(error)));
}

}  // namespace kiln::cli
