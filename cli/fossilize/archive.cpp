#include "cli/fossilize/archive.h"

#include <fmt/core.h>
#include <zlib.h>

#include <algorithm>
#include <charconv>
#include <optional>
#include <utility>

#include "ir/diagnostic.h"

namespace kiln::cli::fossilize {
namespace {

constexpr std::string_view kMagic =
    "\x81"
    "FOSSILIZEDB";
constexpr size_t kFileHeaderBytes = 16;  // The last is the version.
constexpr uint8_t kOldestVersion = 5;
constexpr uint8_t kNewestVersion = 6;

// An entry starts with its tag and its hash in hexadecimal digits, and four little-endian words.
constexpr size_t kTagDigits = 24;
constexpr size_t kHashDigits = 16;
constexpr size_t kEntryHeaderBytes = kTagDigits + kHashDigits + 16;
constexpr uint32_t kStored = 1;
constexpr uint32_t kDeflated = 2;

constexpr uint32_t kMaxModuleMebibytes = 256;
constexpr uint32_t kMaxOtherMebibytes = 16;
constexpr uint64_t kBestDeflateRatio = 1032;

constexpr std::array<std::string_view, kTagCount> kTagNames = {
    "application info", "sampler",           "descriptor set layout", "pipeline layout",  "shader module",
    "render pass",      "graphics pipeline", "compute pipeline",      "application link", "ray tracing pipeline"};

std::optional<uint64_t> hexadecimal(std::string_view digits) {
  uint64_t number = 0;
  const auto [end, error] = std::from_chars(digits.begin(), digits.end(), number, 16);
  return end == digits.end() && error == std::errc() ? std::optional(number) : std::nullopt;
}

uint32_t header_word(std::string_view header, size_t index) {
  const std::string_view bytes = header.substr(kTagDigits + kHashDigits + 4 * index, 4);
  uint32_t word = 0;
  for (size_t i = 0; i < bytes.size(); ++i) word |= uint32_t{static_cast<uint8_t>(bytes[i])} << (8 * i);
  return word;
}

void check_file_header(std::string_view header) {
  if (header.empty()) bad_input("the file is empty; the program may have ended before it made a pipeline");
  if (!header.starts_with(kMagic.substr(0, header.size()))) bad_input("this is no Fossilize archive");
  if (header.size() < kFileHeaderBytes) bad_input("the archive is cut short within its header");
  const auto version = static_cast<uint8_t>(header.back());
  if (version < kOldestVersion || version > kNewestVersion) {
    bad_input(fmt::format("the archive has version {} of Fossilize's format, and this Kiln reads {} and {}", version,
                          kOldestVersion, kNewestVersion));
  }
}

}  // namespace

std::string Entry::description() const { return fmt::format("{} {:016x}", kTagNames[static_cast<size_t>(tag)], hash); }

void Entry::fail_as_damaged(std::string_view cause) const {
  bad_input(fmt::format("the {} is damaged: {}", description(), cause));
}

Archive::Archive(uint64_t size, Read read) : read_(std::move(read)) {
  check_file_header(read_(0, std::min<uint64_t>(size, kFileHeaderBytes)));
  uint64_t offset = kFileHeaderBytes;
  while (size - offset >= kEntryHeaderBytes) {
    const std::string header = read_(offset, kEntryHeaderBytes);
    const std::optional<uint64_t> tag = hexadecimal(std::string_view(header).substr(0, kTagDigits));
    const std::optional<Hash> hash = hexadecimal(std::string_view(header).substr(kTagDigits, kHashDigits));
    const uint64_t start = offset + kEntryHeaderBytes;
    const uint32_t stored_bytes = header_word(header, 0);
    if (!tag || !hash || stored_bytes > size - start) break;
    offset = start + stored_bytes;
    if (*tag >= kTagCount) continue;
    const Entry entry{
        static_cast<Tag>(*tag), *hash, start, stored_bytes, header_word(header, 1), header_word(header, 2),
        header_word(header, 3)};
    entries_[*tag].emplace(*hash, entry);
  }
  unread_bytes_ = size - offset;
}

const Entry& Archive::at(Tag tag, Hash hash) const {
  const auto found = entries(tag).find(hash);
  if (found != entries(tag).end()) return found->second;
  bad_input(
      fmt::format("the capture lacks the {}; if it was recorded in several files, join them with "
                  "fossilize-merge-db",
                  Entry{tag, hash}.description()));
}

std::string Archive::stored(const Entry& entry) const {
  const uint32_t limit = entry.tag == Tag::ShaderModule ? kMaxModuleMebibytes : kMaxOtherMebibytes;
  if (std::max(entry.bytes, entry.stored_bytes) > limit << 20)
    bad_input(fmt::format("the {} is larger than the limit of {} MiB", entry.description(), limit));
  return read_(entry.offset, entry.stored_bytes);
}

std::string Archive::payload(const Entry& entry) const {
  std::string packed = stored(entry);
  const auto* source = reinterpret_cast<const Bytef*>(packed.data());
  if (entry.checksum != 0 && crc32_z(0, source, packed.size()) != entry.checksum)
    entry.fail_as_damaged("its checksum is wrong");
  if (entry.compression == kStored) return packed;
  if (entry.compression != kDeflated) entry.fail_as_damaged("its compression is unknown");
  if (entry.bytes > kBestDeflateRatio * packed.size()) entry.fail_as_damaged("its size is impossible");

  std::string inflated(entry.bytes, '\0');
  uLongf size = inflated.size();
  if (uncompress(reinterpret_cast<Bytef*>(inflated.data()), &size, source, packed.size()) != Z_OK ||
      size != inflated.size()) {
    entry.fail_as_damaged("it does not inflate");
  }
  return inflated;
}

}  // namespace kiln::cli::fossilize
