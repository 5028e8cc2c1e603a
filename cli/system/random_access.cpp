#include "cli/system/random_access.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>

#include "ir/diagnostic.h"

namespace kiln::cli {
namespace {

[[noreturn]] void fail_to_read(const std::string& reason) { bad_input("cannot read the file: " + reason); }

}  // namespace

// Opening a pipe must not wait for its writer.
RandomAccessFile::RandomAccessFile(const std::string& path)
    : descriptor_(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK)) {
  if (descriptor_ < 0) fail_to_read(std::generic_category().message(errno));
  struct stat status {};
  if (fstat(descriptor_, &status) != 0 || !S_ISREG(status.st_mode)) {
    close(descriptor_);
    fail_to_read("it is no regular file");
  }
  size_ = static_cast<uint64_t>(status.st_size);
}

RandomAccessFile::~RandomAccessFile() { close(descriptor_); }

std::string RandomAccessFile::read(uint64_t offset, size_t count) const {
  std::string bytes(count, '\0');
  for (size_t filled = 0; filled < count;) {
    const ssize_t got = pread(descriptor_, bytes.data() + filled, count - filled, static_cast<off_t>(offset + filled));
    if (got == 0) fail_to_read("it has become shorter");
    if (got < 0 && errno != EINTR) fail_to_read(std::generic_category().message(errno));
    if (got > 0) filled += static_cast<size_t>(got);
  }
  return bytes;
}

}  // namespace kiln::cli
