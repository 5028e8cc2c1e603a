// A select of vectors, which the IR has only for scalars.
#pragma once

#include <array>

#include "ir/builder.h"

namespace kiln::opt {

inline ir::Value select_components(ir::Builder& b, ir::Value condition, ir::Value on_true, ir::Value on_false) {
  std::array<ir::Value, ir::kMaxComponents> parts{};
  const uint32_t count = b.type(on_true).components;
  for (uint32_t n = 0; n < count; ++n) {
    const ir::Value true_part = b.extract(on_true, n);
    parts[n] = b.alu(ir::Op::Select, condition, true_part, b.extract(on_false, n));
  }
  return b.vec({parts.data(), count});
}

}  // namespace kiln::opt
