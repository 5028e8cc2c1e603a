// A logic operation between the bits that a pixel would store and those that the attachment holds.
#pragma once

#include "sim/graphics/fixed_function.h"

namespace kiln::sim {

class LogicUnit {
 public:
  /// `channels` has a bit for each that is written, in the shader's order.
  LogicUnit(LogicOp op, const FormatInfo& format, const Swizzle& swizzle, uint8_t channels);

  /// False where the operation only copies, or does not apply.
  static bool is_needed(LogicOp op, const FormatInfo& format);

  bool reads_source() const { return (table_ & 3) != table_ >> 2; }
  /// `source` is in memory order.
  void write(const Texel& source, uint8_t* texel) const;

 private:
  unsigned table_;
  const FormatInfo* format_;
  __uint128_t written_bits_ = 0;
};

}  // namespace kiln::sim
