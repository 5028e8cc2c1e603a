#include "cli/store/cache.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cctype>
#include <charconv>
#include <filesystem>

#include "cli/store/encoding.h"
#include "cli/system/files.h"
#include "frontend/frontend.h"
#include "frontend/source.h"

namespace kiln::cli {
namespace {

namespace fs = std::filesystem;

constexpr uint64_t kBlockBytes = 4096;
constexpr std::string_view kHexDigits = "0123456789abcdef";
constexpr std::string_view kExtension = ".kiln";
constexpr size_t kKeyDigits = 32;

uint64_t blocks_of(uint64_t bytes) { return bytes / kBlockBytes + 1; }

struct Entry {
  std::pair<time_t, long> last_use;
  uint64_t blocks = 0;
  std::string path;
};

/// Files with other names are not ours.
void list_entries(const std::string& folder, std::vector<Entry>& entries) {
  std::error_code failure;
  for (fs::directory_iterator file(folder, failure); !failure && file != fs::directory_iterator();
       file.increment(failure)) {
    const std::string name = file->path().filename();
    struct stat status {};
    if (name.find_first_not_of(kHexDigits) != kKeyDigits || name.substr(kKeyDigits) != kExtension ||
        lstat(file->path().c_str(), &status) != 0 || !S_ISREG(status.st_mode)) {
      continue;
    }
    entries.push_back({{status.st_mtim.tv_sec, status.st_mtim.tv_nsec},
                       blocks_of(static_cast<uint64_t>(status.st_size)),
                       file->path()});
  }
}

}  // namespace

uint64_t parse_size(std::string_view text) {
  uint64_t number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  std::string unit(end, text.data() + text.size());
  for (char& letter : unit) letter = static_cast<char>(std::toupper(static_cast<unsigned char>(letter)));
  unsigned shift = 0;
  for (const std::string prefix : {"", "K", "M", "G"}) {
    const bool matches = unit == prefix || unit == prefix + "B" || unit == prefix + "IB";
    if (error == std::errc() && matches && number > 0 && number <= UINT64_MAX >> shift) return number << shift;
    shift += 10;
  }
  bad_input(fmt::format("--cache-size takes a size such as 500M or 4G, not '{}'", text));
}

Cache::Cache(const std::string& folder, uint64_t max_bytes)
    : folder_(folder + "/kiln-1/"), max_blocks_(max_bytes / kBlockBytes) {
  std::error_code ignored;
  fs::create_directories(folder_, ignored);
  ledger_ = open((folder_ + "ledger").c_str(), O_RDWR | O_CREAT | O_APPEND | O_CLOEXEC, 0666);
  if (ledger_ >= 0 && counted_blocks() == 0) trim();  // The ledger may have been lost.
}

Cache::~Cache() {
  if (has_failed_) print_diagnostic(frontend::describe({folder_}, "warning", "cannot write to the cache") + "\n");
  if (ledger_ < 0) return;
  if (counted_blocks() > max_blocks_) trim();
  close(ledger_);
}

std::string Cache::path_of(const Digest& key) const {
  const std::string digits = key.hex();
  return fmt::format("{}{}/{}{}", folder_, digits[0], digits, kExtension);
}

std::optional<std::string> Cache::load(const Digest& key) const {
  const std::string path = path_of(key);
  const std::string bytes = read_if_present(path).value_or("");
  std::string_view rest = bytes;
  Digest own_key;
  std::string value;
  if (!Decoder(take_sealed(rest).value_or("")).take(own_key, value) || own_key != key) return std::nullopt;
  utimensat(AT_FDCWD, path.c_str(), nullptr, 0);
  return value;
}

void Cache::store(const Digest& key, std::string_view value) {
  const std::string bytes = seal(Encoder().add(key, value).bytes());
  try {
    if (ledger_ >= 0) write_output(path_of(key), bytes);
    if (write_all(ledger_, std::string(blocks_of(bytes.size()), '\0')) != 0) has_failed_ = true;
  } catch (const frontend::SourceError&) {
    has_failed_ = true;
  }
  if (counted_blocks() > max_blocks_ && !is_trimming_.exchange(true)) {
    trim();
    is_trimming_ = false;
  }
}

uint64_t Cache::counted_blocks() const {
  struct stat status {};
  return fstat(ledger_, &status) == 0 ? static_cast<uint64_t>(status.st_size) : 0;
}

/// Removes the entries that were used longest ago, and more than it must, so that the next trim is far off.
void Cache::trim() const {
  flock(ledger_, LOCK_EX);
  const uint64_t counted = counted_blocks();
  if (counted == 0 || counted > max_blocks_) {  // Or another process has just done it.
    std::vector<Entry> entries;
    for (const char digit : kHexDigits) {
      remove_abandoned_files(folder_ + digit);
      list_entries(folder_ + digit, entries);
    }
    std::ranges::sort(entries, std::greater(), &Entry::last_use);
    uint64_t kept = 0;
    for (const Entry& entry : entries) {
      const bool fits = kept + entry.blocks <= max_blocks_ - max_blocks_ / 5;
      if (fits || unlink(entry.path.c_str()) != 0) kept += entry.blocks;
    }
    const uint64_t stored_meanwhile = std::max(counted_blocks(), counted) - counted;
    std::error_code ignored;
    fs::resize_file(folder_ + "ledger", kept + stored_meanwhile, ignored);
  }
  flock(ledger_, LOCK_UN);
}

}  // namespace kiln::cli
