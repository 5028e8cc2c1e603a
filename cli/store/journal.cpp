#include "cli/store/journal.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <filesystem>

#include "cli/store/encoding.h"
#include "cli/system/files.h"
#include "frontend/frontend.h"
#include "frontend/source.h"

namespace kiln::cli {

Journal::Journal(const std::string& folder, Access access) : path_(path_in(folder)) {
  if (access == Access::Append) {
    std::error_code failure;
    std::filesystem::create_directories(folder, failure);
    if (failure) frontend::fail({folder}, "cannot make the folder: " + failure.message());
    open_shared();
  }
  bytes_ = read_if_present(path_).value_or("");
  size_t count = 0;
  for (std::string_view rest = bytes_; const auto payload = take_sealed(rest); ++count) {
    std::string_view output, record;
    if (Decoder(*payload).take(output, record)) entries_[output] = record;
  }
  if (access == Access::Append && count > 2 * entries_.size()) compact(folder);
}

Journal::~Journal() {
  if (descriptor_ >= 0) close(descriptor_);
}

std::string Journal::entry(std::string_view output, std::string_view record) {
  return seal(Encoder().add(output, record).bytes());
}

void Journal::append(std::string_view entries) const {
  if (descriptor_ >= 0) write_all(descriptor_, entries);
}

/// Each bake holds a shared lock, so that none replaces the file while another appends to it.
void Journal::open_shared() {
  struct stat status {};
  do {
    if (descriptor_ >= 0) close(descriptor_);
    descriptor_ = open(path_.c_str(), O_RDWR | O_CREAT | O_APPEND | O_CLOEXEC, 0666);
  } while (descriptor_ >= 0 && flock(descriptor_, LOCK_SH) == 0 && fstat(descriptor_, &status) == 0 &&
           status.st_nlink == 0);
}

void Journal::compact(const std::string& folder) {
  if (flock(descriptor_, LOCK_EX | LOCK_NB) == 0) {
    std::string kept;
    for (const auto& [output, record] : entries_) {
      if (access((folder + "/").append(output).c_str(), F_OK) == 0) kept += entry(output, record);
    }
    try {
      write_output(path_, kept);
    } catch (const frontend::SourceError&) {
      print_diagnostic(frontend::describe({path_}, "warning", "cannot drop the old entries") + "\n");
    }
  }
  open_shared();
}

}  // namespace kiln::cli
