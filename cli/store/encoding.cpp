#include "cli/store/encoding.h"

namespace kiln::cli {
namespace {

constexpr std::string_view kMark = "\x7fKiln store 1\n";

}  // namespace

/// Seven bits to a byte, the lowest first.
void Encoder::put_number(uint64_t number) {
  for (; number >= 0x80; number >>= 7) bytes_ += static_cast<char>(number | 0x80);
  bytes_ += static_cast<char>(number);
}

void Encoder::put(std::string_view text) {
  put_number(text.size());
  bytes_ += text;
}

void Encoder::put(const Digest& digest) { add(digest.low, digest.high); }

uint64_t Decoder::get_number() {
  uint64_t number = 0;
  for (unsigned shift = 0; shift < 64 && !rest_.empty(); shift += 7) {
    const auto byte = static_cast<uint8_t>(rest_.front());
    rest_.remove_prefix(1);
    number |= uint64_t{byte & 0x7fU} << shift;
    if (byte < 0x80) return number;
  }
  failed_ = true;
  return 0;
}

std::string_view Decoder::get_bytes(uint64_t count) {
  failed_ |= count > rest_.size();
  const std::string_view bytes = rest_.substr(0, count);
  rest_.remove_prefix(bytes.size());
  return bytes;
}

void Decoder::get(Digest& digest) { take(digest.low, digest.high); }

std::string seal(std::string_view payload) {
  return std::string(kMark) + Encoder().add(digest_of(payload), payload).bytes();
}

std::optional<std::string_view> take_sealed(std::string_view& bytes) {
  for (size_t mark = bytes.find(kMark); mark != std::string_view::npos; mark = bytes.find(kMark)) {
    bytes.remove_prefix(mark + kMark.size());
    Digest checksum;
    std::string_view payload;
    if (!Decoder(bytes).take(checksum, payload) || digest_of(payload) != checksum) continue;
    bytes.remove_prefix(static_cast<size_t>(payload.data() - bytes.data()) + payload.size());
    return payload;
  }
  return std::nullopt;
}

}  // namespace kiln::cli
