// NumPy's .npy: a magic string, a version, a Python dictionary that gives the type and the shape, and the numbers.
#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <cstring>

#include "cli/run/codecs/codecs.h"
#include "cli/run/option_values.h"
#include "frontend/source.h"
#include "ir/diagnostic.h"

namespace kiln::cli::run {
namespace {

constexpr std::string_view kNpyMagic = "\x93NUMPY";
constexpr size_t kNpyAlignment = 64;

[[noreturn]] void fail_npy(std::string_view cause) { bad_input(fmt::format("the .npy file is damaged: {}", cause)); }

/// What follows a key in the header.
std::string_view after_key(std::string_view header, std::string_view key) {
  const size_t colon = header.find(':', header.find(key));
  if (colon == std::string_view::npos) fail_npy(fmt::format("its header has no '{}'", key));
  return frontend::trim(header.substr(colon + 1));
}

/// From the likes of `<f4`.
Field npy_scalar(std::string_view type) {
  const std::string_view code = type.substr(std::min<size_t>(1, type.size()));
  for (const std::string_view known : {"b1", "u1", "u2", "u4", "u8", "i1", "i2", "i4", "i8", "f2", "f4", "f8"}) {
    if (code != known) continue;
    const Numeric numeric = code[0] == 'f' ? Numeric::Sfloat : code[0] == 'i' ? Numeric::Sint : Numeric::Uint;
    return {0, 8U * static_cast<uint32_t>(code[1] - '0'), numeric};
  }
  bad_input(fmt::format("the array's type is '{}', and only booleans, integers and real floats can be read", type));
}

std::vector<uint64_t> npy_shape(std::string_view text) {
  const size_t close = text.find(')');
  if (!text.starts_with('(') || close == std::string_view::npos) fail_npy("its shape is no tuple");
  std::vector<uint64_t> shape;
  for (std::string_view part : split(text.substr(1, close - 1), ",")) {
    if (part.ends_with('L')) part.remove_suffix(1);  // From Python 2.
    if (part.empty()) continue;
    const auto [end, error] = std::from_chars(part.begin(), part.end(), shape.emplace_back());
    if (error != std::errc() || end != part.end()) fail_npy("its shape is no tuple of lengths");
  }
  return shape;
}

/// In Fortran's order, the first index runs fastest.
void copy_transposed(std::string_view data, Array& array) {
  const size_t size = array.scalar.bits / 8;
  for (uint64_t to = 0; to < array.count(); ++to) {
    uint64_t from = 0;
    uint64_t rest = to;
    for (auto length = array.shape.rbegin(); length != array.shape.rend(); ++length) {
      from = from * *length + rest % *length;
      rest /= *length;
    }
    std::memcpy(array.at(to), &data[from * size], size);
  }
}

}  // namespace

Array decode_npy(std::string_view bytes) {
  const size_t version = kNpyMagic.size();
  if (!bytes.starts_with(kNpyMagic) || bytes.size() < version + 6) fail_npy("it does not start as one does");
  const size_t length_size = bytes[version] == 1 ? 2 : 4;
  uint32_t header_size = 0;
  std::memcpy(&header_size, &bytes[version + 2], length_size);
  bytes.remove_prefix(version + 2 + length_size);
  if (header_size > bytes.size()) fail_npy("it ends within its header");
  const std::string_view header = bytes.substr(0, header_size);
  const std::string_view data = bytes.substr(header_size);

  const std::string_view quoted = after_key(header, "descr");
  if (quoted.starts_with('[')) bad_input("the array has named fields; save its bytes with tofile(), and bind those");
  if (quoted.size() < 2) fail_npy("its header has no type");
  const std::string_view type = quoted.substr(1, quoted.find(quoted[0], 1) - 1);
  const Field scalar = npy_scalar(type);
  const std::vector<uint64_t> shape = npy_shape(after_key(header, "shape"));
  double promised = scalar.bits / 8.0;
  for (const uint64_t length : shape) promised *= static_cast<double>(length);
  if (promised != static_cast<double>(data.size()))
    fail_npy(fmt::format("its shape needs {:.0f} bytes, and it has {}", promised, data.size()));

  Array array = Array::make(scalar, shape);
  if (after_key(header, "fortran_order").starts_with("True")) {
    copy_transposed(data, array);
  } else {
    std::ranges::copy(data, array.bytes.begin());
  }
  if (type.starts_with('>')) {
    for (uint64_t i = 0; i < array.count(); ++i) std::reverse(array.at(i), array.at(i) + scalar.bits / 8);
  }
  return array;
}

std::string encode_npy(const Array& array) {
  const char kind = array.scalar.is_float() ? 'f' : array.scalar.is_signed() ? 'i' : 'u';
  std::string header = fmt::format("{{'descr': '{}{}{}', 'fortran_order': False, 'shape': {}, }}",
                                   array.scalar.bits == 8 ? '|' : '<', kind, array.scalar.bits / 8, spell_shape(array));
  const size_t unpadded = kNpyMagic.size() + 4 + header.size() + 1;
  header.append((kNpyAlignment - unpadded % kNpyAlignment) % kNpyAlignment, ' ').push_back('\n');
  std::string bytes(kNpyMagic);
  bytes += {1, 0, static_cast<char>(header.size()), static_cast<char>(header.size() >> 8)};
  return bytes.append(header).append(array.bytes.begin(), array.bytes.end());
}

}  // namespace kiln::cli::run
