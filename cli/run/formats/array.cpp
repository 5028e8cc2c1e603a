#include "cli/run/formats/array.h"

#include <fmt/format.h>

#include <cmath>

#include "ir/diagnostic.h"

namespace kiln::cli::run {

Array Array::make(Field scalar, std::vector<uint64_t> shape) {
  double bytes = scalar.bits / 8.0;
  for (const uint64_t length : shape) bytes *= static_cast<double>(length);
  check_resource_size(bytes);
  return {scalar, std::move(shape), Bytes(static_cast<size_t>(bytes))};
}

std::string spell_shape(const Array& array) {
  return fmt::format("({}{})", fmt::join(array.shape, ", "), array.shape.size() == 1 ? "," : "");
}

void check_resource_size(double bytes) {
  if (bytes <= static_cast<double>(kMaxResourceBytes)) return;
  bad_input(fmt::format("it would take {:.0f} MiB, and the limit for one resource is {} MiB",
                        std::ceil(bytes / (1 << 20)), kMaxResourceBytes >> 20));
}

}  // namespace kiln::cli::run
