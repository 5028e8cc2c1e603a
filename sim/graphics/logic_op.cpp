#include "sim/graphics/logic_op.h"

#include <cstring>

namespace kiln::sim {

LogicUnit::LogicUnit(LogicOp op, const FormatInfo& format, const Swizzle& swizzle, uint8_t channels)
    : table_(unsigned(op)), format_(&format) {
  const Texel is_written = undo_swizzle(swizzle, {channels & 1u, channels & 2u, channels & 4u, channels & 8u});
  for (unsigned i = 0, position = 0; i < format.channels; position += format.bits[i++])
    if (is_written[i]) written_bits_ |= ((__uint128_t{1} << format.bits[i]) - 1) << position;
}

bool LogicUnit::is_needed(LogicOp op, const FormatInfo& format) {
  const bool is_normalised = format.kind == NumericKind::Unorm || format.kind == NumericKind::Snorm;
  return op != LogicOp::Copy && (is_normalised || format.is_integer());
}

void LogicUnit::write(const Texel& source, uint8_t* texel) const {
  __uint128_t fresh = 0, old = 0, result = 0;
  encode_texel(*format_, source, reinterpret_cast<uint8_t*>(&fresh));
  std::memcpy(&old, texel, format_->bytes);
  for (unsigned row = 0; row < 4; ++row)
    if (table_ >> row & 1) result |= (row & 2 ? ~fresh : fresh) & (row & 1 ? ~old : old);
  result = (result & written_bits_) | (old & ~written_bits_);
  std::memcpy(texel, &result, format_->bytes);
}

}  // namespace kiln::sim
