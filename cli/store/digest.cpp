#include "cli/store/digest.h"

#include <fmt/core.h>
#include <link.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "cli/system/files.h"
#include "frontend/source.h"

namespace kiln::cli {
namespace {

constexpr const char* kProgramPath = "/proc/self/exe";

int add_compiler_library(dl_phdr_info* library, size_t /*size*/, void* digests) {
  const std::string path = library->dlpi_name;
  const std::string_view name = std::string_view(path).substr(path.rfind('/') + 1);
  if (name.starts_with("libglslang") || name.starts_with("libSPIRV") || name.starts_with("libkiln")) {
    *static_cast<std::string*>(digests) += digest_of_file(path).hex();
  }
  return 0;
}

}  // namespace

std::string Digest::hex() const { return fmt::format("{:016x}{:016x}", high, low); }

Digest digest_of(std::string_view bytes) {
  const XXH128_hash_t hash = XXH3_128bits(bytes.data(), bytes.size());
  return {hash.low64, hash.high64};
}

Digest digest_of_file(const std::string& path) {
  XXH3_state_t state{};
  XXH3_128bits_reset(&state);
  const auto add = [&](std::string_view piece) { XXH3_128bits_update(&state, piece.data(), piece.size()); };
  if (!read_pieces(path, add)) return {};
  const XXH128_hash_t hash = XXH3_128bits_digest(&state);
  return {hash.low64, hash.high64};
}

Digest digest_of_kiln() {
  static const Digest digest = [] {
    const Digest program = digest_of_file(kProgramPath);
    if (program.is_absent()) frontend::fail({kProgramPath}, "cannot read this program, to tell what it has built");
    std::string digests = program.hex();
    dl_iterate_phdr(add_compiler_library, &digests);
    return digest_of(digests);
  }();
  return digest;
}

void Sightings::add(const std::string& path, const Digest& digest) {
  Digest& seen = digests_.try_emplace(path, digest).first->second;
  if (seen != digest) seen = {1, 0};
}

Digest FileDigests::operator()(const std::string& path) {
  const auto [entry, is_new] = digests_.try_emplace(path);
  if (is_new) entry->second = digest_of_file(path);
  return entry->second;
}

}  // namespace kiln::cli
