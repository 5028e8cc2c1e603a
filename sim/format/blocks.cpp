// BC1 to BC5, which are made of two kinds of 8-byte part, and the choice among all the decoders.
#include <bit>

#include "sim/format/block_bits.h"

namespace kiln::sim {
namespace {

constexpr unsigned kPartBytes = 8;

/// As bytes. In BC1 alone, the order of the endpoints may swap one shade for transparent black.
Texel decode_color_part(const uint8_t* part, unsigned texel, bool may_be_transparent) {
  constexpr unsigned kShifts[] = {11, 5, 0}, kWidths[] = {5, 6, 5};
  BlockBits bits(part, kPartBytes);
  const uint32_t first = bits.take(16), second = bits.take(16);
  bits.skip(2 * texel);
  const uint32_t index = bits.take(2);
  const uint32_t steps = may_be_transparent && first <= second ? 2 : 3;
  if (index > steps) return {};
  const uint32_t step = index < 2 ? index * steps : index - 1;
  Texel result = {0, 0, 0, 255};
  for (unsigned i = 0; i < 3; ++i) {
    const auto channel = [&](uint32_t color) {
      return widen_to_byte(color >> kShifts[i] & ((1u << kWidths[i]) - 1), kWidths[i]);
    };
    result[i] = (channel(first) * (steps - step) + channel(second) * step + steps / 2) / steps;
  }
  return result;
}

/// As a float. The order of the endpoints may swap two shades for the ends of the range.
uint32_t decode_channel_part(const uint8_t* part, unsigned texel, bool is_signed) {
  BlockBits bits(part, kPartBytes);
  bits.skip(16 + 3 * texel);
  const uint32_t index = bits.take(3);
  const uint32_t steps = (is_signed ? int8_t(part[0]) > int8_t(part[1]) : part[0] > part[1]) ? 7 : 5;
  if (index > steps) return std::bit_cast<uint32_t>(index == 7 ? 1.0f : is_signed ? -1.0f : 0.0f);
  const auto endpoint = [&](unsigned i) {
    return double{
        std::bit_cast<float>(decode_channel(is_signed ? NumericKind::Snorm : NumericKind::Unorm, 8, part[i]))};
  };
  const uint32_t step = index < 2 ? index * steps : index - 1;
  return std::bit_cast<uint32_t>(float((endpoint(0) * (steps - step) + endpoint(1) * step) / steps));
}

Texel from_bytes(NumericKind kind, const Texel& bytes) {
  return {decode_channel(kind, 8, bytes[0]), decode_channel(kind, 8, bytes[1]), decode_channel(kind, 8, bytes[2]),
          decode_channel(NumericKind::Unorm, 8, bytes[3])};
}

}  // namespace

Texel decode_block(const FormatInfo& format, const uint8_t* block, uint32_t x, uint32_t y) {
  const unsigned texel = y % 4 * 4 + x % 4;
  const bool is_signed = format.kind == NumericKind::Snorm;
  Texel result = {0, 0, 0, format.one()};
  switch (format.compression) {
    case Compression::None: return decode_texel(format, block);
    case Compression::Bc1: return from_bytes(format.kind, decode_color_part(block, texel, true));
    case Compression::Bc2:
    case Compression::Bc3:
      result = from_bytes(format.kind, decode_color_part(block + kPartBytes, texel, false));
      result[3] = format.compression == Compression::Bc3
                      ? decode_channel_part(block, texel, false)
                      : decode_channel(NumericKind::Unorm, 4, block[texel / 2] >> texel % 2 * 4 & 15);
      break;
    case Compression::Bc5: result[1] = decode_channel_part(block + kPartBytes, texel, is_signed); [[fallthrough]];
    case Compression::Bc4: result[0] = decode_channel_part(block, texel, is_signed); break;
    case Compression::Bc6Unsigned: return decode_bc6(block, texel, false);
    case Compression::Bc6Signed: return decode_bc6(block, texel, true);
    case Compression::Bc7: return from_bytes(format.kind, decode_bc7(block, texel));
  }
  return result;
}

}  // namespace kiln::sim
