// Numbers of one type in any number of dimensions: what each kind of data file is read into, and written from.
#pragma once

#include <string>
#include <vector>

#include "cli/run/shader/types.h"

namespace kiln::cli::run {

/// Of any one image, buffer or mesh. The simulated chip has twice as much in all.
inline constexpr uint64_t kMaxResourceBytes = uint64_t{1} << 30;

inline constexpr Field kByte{0, 8, Numeric::Unorm};
inline constexpr Field kFloat{0, 32, Numeric::Sfloat};
inline constexpr Field kDouble{0, 64, Numeric::Sfloat};

struct Array {
  Field scalar;
  std::vector<uint64_t> shape;  // The last index runs fastest. A picture's is rows, columns and channels.
  Bytes bytes;

  /// Full of zeros. Throws Error, before it allocates, if that is beyond the limit.
  static Array make(Field scalar, std::vector<uint64_t> shape);

  [[nodiscard]] uint64_t count() const { return bytes.size() / (scalar.bits / 8); }
  [[nodiscard]] const uint8_t* at(uint64_t index) const { return &bytes[index * (scalar.bits / 8)]; }
  [[nodiscard]] uint8_t* at(uint64_t index) { return &bytes[index * (scalar.bits / 8)]; }
};

/// As in `(480, 640, 4)`.
std::string spell_shape(const Array& array);

/// Throws Error if it is beyond the limit. The size is a double, so that no product of a file's claims overflows.
void check_resource_size(double bytes);

}  // namespace kiln::cli::run
