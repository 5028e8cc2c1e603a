#include "sim/format/format.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>

#include "sim/format/small_float.h"
#include "sim/format/texel_rows.h"

namespace kiln::sim {
namespace {

using enum DataFormat;
using enum NumericKind;

/// Formats with the same channels and consecutive numbers, whose kinds are consecutive too.
struct Family {
  DataFormat first;
  NumericKind first_kind, last_kind;
  std::array<uint8_t, 4> bits;
};

constexpr Family kFamilies[] = {
    {F8Unorm, Unorm, Sint, {8}},
    {F16Unorm, Unorm, Float, {16}},
    {F8_8Unorm, Unorm, Sint, {8, 8}},
    {F32Uint, Uint, Float, {32}},
    {F16_16Unorm, Unorm, Float, {16, 16}},
    {F10_11_11Float, Float, Float, {11, 11, 10}},
    {F11_11_10Float, Float, Float, {10, 11, 11}},
    {F10_10_10_2Unorm, Unorm, Sint, {2, 10, 10, 10}},
    {F2_10_10_10Unorm, Unorm, Sint, {10, 10, 10, 2}},
    {F8_8_8_8Unorm, Unorm, Sint, {8, 8, 8, 8}},
    {F32_32Uint, Uint, Float, {32, 32}},
    {F16_16_16_16Unorm, Unorm, Float, {16, 16, 16, 16}},
    {F32_32_32Uint, Uint, Float, {32, 32, 32}},
    {F32_32_32_32Uint, Uint, Float, {32, 32, 32, 32}},
    {F8Srgb, Srgb, Srgb, {8}},
    {F8_8Srgb, Srgb, Srgb, {8, 8}},
    {F8_8_8_8Srgb, Srgb, Srgb, {8, 8, 8, 8}},
    {F5_9_9_9Float, SharedExponent, SharedExponent, {9, 9, 9}},
    {F5_6_5Unorm, Unorm, Unorm, {5, 6, 5}},
    {F1_5_5_5Unorm, Unorm, Unorm, {5, 5, 5, 1}},
    {F5_5_5_1Unorm, Unorm, Unorm, {1, 5, 5, 5}},
    {F4_4_4_4Unorm, Unorm, Unorm, {4, 4, 4, 4}},
    {F4_4Unorm, Unorm, Unorm, {4, 4}},
    {F32FloatClamp, Float, Float, {32}},
    {F8_24Unorm, Unorm, Unorm, {24, 8}},
    {F8_24Uint, Uint, Uint, {24, 8}},
};

/// From Bc1Unorm on.
constexpr FormatInfo kCompressedFormats[] = {
    {Unorm, 8, 4, {}, Compression::Bc1},          {Srgb, 8, 4, {}, Compression::Bc1},
    {Unorm, 16, 4, {}, Compression::Bc2},         {Srgb, 16, 4, {}, Compression::Bc2},
    {Unorm, 16, 4, {}, Compression::Bc3},         {Srgb, 16, 4, {}, Compression::Bc3},
    {Unorm, 8, 1, {}, Compression::Bc4},          {Snorm, 8, 1, {}, Compression::Bc4},
    {Unorm, 16, 2, {}, Compression::Bc5},         {Snorm, 16, 2, {}, Compression::Bc5},
    {Float, 16, 3, {}, Compression::Bc6Unsigned}, {Float, 16, 3, {}, Compression::Bc6Signed},
    {Unorm, 16, 4, {}, Compression::Bc7},         {Srgb, 16, 4, {}, Compression::Bc7},
};

constexpr auto kFormats = [] {
  std::array<FormatInfo, size_t(Bc1Unorm) + std::size(kCompressedFormats)> formats = {};
  std::ranges::copy(kCompressedFormats, &formats[size_t(Bc1Unorm)]);
  for (const Family& family : kFamilies) {
    FormatInfo info = {.bits = family.bits};
    unsigned total_bits = 0;
    for (uint8_t bits : family.bits) {
      total_bits += bits;
      info.channels += bits != 0;
    }
    info.bytes = uint8_t((total_bits + 7) / 8);
    for (int i = 0; i <= int(family.last_kind) - int(family.first_kind); ++i) {
      info.kind = NumericKind(int(family.first_kind) + i);
      formats[size_t(family.first) + i] = info;
    }
  }
  return formats;
}();

constexpr uint32_t low_bits(unsigned bits) { return uint32_t((uint64_t{1} << bits) - 1); }
constexpr int32_t sign_extend(uint32_t value, unsigned bits) { return int32_t(value << (32 - bits)) >> (32 - bits); }

/// NaN becomes 0.
float clamp_number(float value, float low, float high) {
  return std::isnan(value) ? 0 : lesser(greater(value, low), high);
}

float srgb_to_linear(uint32_t encoded) {
  static const auto kTable = [] {
    std::array<float, 256> table;
    for (size_t i = 0; i < table.size(); ++i) {
      const double value = double(i) / 255;
      table[i] = float(value <= 0.04045 ? value / 12.92 : std::pow((value + 0.055) / 1.055, 2.4));
    }
    return table;
  }();
  return kTable[encoded];
}

double linear_to_srgb(double value) {
  return value <= 0.0031308 ? value * 12.92 : 1.055 * std::pow(value, 1 / 2.4) - 0.055;
}

NumericKind channel_kind(const FormatInfo& format, unsigned channel) {
  return format.kind == Srgb && channel == 3 ? Unorm : format.kind;
}

uint32_t encode_channel(NumericKind kind, unsigned bits, uint32_t channel) {
  const float value = std::bit_cast<float>(channel);
  const uint32_t max = low_bits(bits);
  const auto signed_max = int32_t(max >> 1);
  const auto round = [](double scaled) { return uint32_t(int32_t(std::rint(scaled))); };
  switch (kind) {
    case Unorm: return round(double(clamp_number(value, 0, 1)) * int32_t(max));
    case Snorm: return round(double(clamp_number(value, -1, 1)) * signed_max);
    case Uscaled: return round(clamp_number(value, 0, float(max)));
    case Sscaled: return round(clamp_number(value, float(-signed_max - 1), float(signed_max)));
    case Uint: return lesser(channel, max);
    case Sint: return uint32_t(lesser(greater(int32_t(channel), -signed_max - 1), signed_max));
    case Float: return bits == 32 ? channel : encode_small_float(value, bits);
    case Srgb: return round(linear_to_srgb(clamp_number(value, 0, 1)) * max);
    case SharedExponent: break;
  }
  return channel;
}

// Three 9-bit mantissas without a hidden bit, then an exponent with a bias of 15.
constexpr int kSharedScale = 15 + 9;

Texel decode_shared_exponent(uint32_t word) {
  Texel texel = {0, 0, 0, std::bit_cast<uint32_t>(1.0f)};
  for (unsigned i = 0; i < 3; ++i)
    texel[i] = std::bit_cast<uint32_t>(std::ldexp(float(word >> 9 * i & 511), int(word >> 27) - kSharedScale));
  return texel;
}

uint32_t encode_shared_exponent(const Texel& texel) {
  constexpr float kLargest = 511 << (31 - kSharedScale);
  std::array<float, 3> values;
  for (unsigned i = 0; i < 3; ++i) values[i] = clamp_number(std::bit_cast<float>(texel[i]), 0, kLargest);
  int exponent = 0;
  const auto mantissa = [&](float value) { return uint64_t(std::llround(std::ldexp(value, kSharedScale - exponent))); };
  while (mantissa(std::ranges::max(values)) > 511) ++exponent;
  return uint32_t(mantissa(values[0]) | mantissa(values[1]) << 9 | mantissa(values[2]) << 18) | uint32_t(exponent)
                                                                                                    << 27;
}

}  // namespace

uint32_t decode_channel(NumericKind kind, unsigned bits, uint32_t raw) {
  const auto of = [](float value) { return std::bit_cast<uint32_t>(value); };
  switch (kind) {
    case Unorm: return of(float(int32_t(raw)) / float(low_bits(bits)));
    case Snorm: return of(greater(float(sign_extend(raw, bits)) / float(low_bits(bits - 1)), -1.0f));
    case Uscaled: return of(float(raw));
    case Sscaled: return of(float(sign_extend(raw, bits)));
    case Sint: return uint32_t(sign_extend(raw, bits));
    case Float: return bits == 32 ? raw : of(decode_small_float(raw, bits));
    case Srgb: return of(srgb_to_linear(raw));
    case Uint:
    case SharedExponent: break;
  }
  return raw;
}

const FormatInfo* find_format(DataFormat format) {
  const auto index = size_t(format);
  return index < kFormats.size() && kFormats[index].bytes ? &kFormats[index] : nullptr;
}

// No channel straddles two dwords.
Texel decode_texel(const FormatInfo& format, const uint8_t* memory) {
  if (format.bits[0] == 32) {
    const auto channel = [&](size_t i, uint32_t missing) {
      if (i < format.channels) std::memcpy(&missing, memory + 4 * i, sizeof missing);
      return missing;
    };
    return {channel(0, 0), channel(1, 0), channel(2, 0), channel(3, format.one())};
  }
  Texel words = {};
  std::memcpy(words.data(), memory, format.bytes);
  if (format.kind == SharedExponent) return decode_shared_exponent(words[0]);
  Texel texel = {0, 0, 0, format.one()};
  for (unsigned i = 0, position = 0; i < format.channels; position += format.bits[i++]) {
    const uint32_t raw = words[position / 32] >> position % 32 & low_bits(format.bits[i]);
    texel[i] = decode_channel(channel_kind(format, i), format.bits[i], raw);
  }
  return texel;
}

void encode_texel(const FormatInfo& format, const Texel& texel, uint8_t* memory) {
  Texel words = {};
  if (format.kind == SharedExponent) {
    words[0] = encode_shared_exponent(texel);
  } else {
    for (unsigned i = 0, position = 0; i < format.channels; position += format.bits[i++]) {
      const uint32_t raw = encode_channel(channel_kind(format, i), format.bits[i], texel[i]);
      words[position / 32] |= (raw & low_bits(format.bits[i])) << position % 32;
    }
  }
  std::memcpy(memory, words.data(), format.bytes);
}

Texel apply_swizzle(const FormatInfo& format, const Swizzle& swizzle, const Texel& stored) {
  Texel value;
  for (unsigned i = 0; i < 4; ++i) {
    if (swizzle[i] >= Select::X)
      value[i] = stored[unsigned(swizzle[i]) & 3];
    else
      value[i] = swizzle[i] == Select::One ? format.one() : 0;
  }
  return value;
}

Texel undo_swizzle(const Swizzle& swizzle, const Texel& value) {
  Texel stored = {};
  for (unsigned i = 4; i-- > 0;)
    if (swizzle[i] >= Select::X) stored[unsigned(swizzle[i]) & 3] = value[i];
  return stored;
}

Swizzle typed_buffer_swizzle(const FormatInfo& format) {
  Swizzle swizzle = kIdentitySwizzle;
  std::fill(swizzle.begin() + format.channels, swizzle.end(), Select::Zero);
  return swizzle;
}

// Each common kind has a loop of its own, in which the switch on the kind folds away and the rest vectorises.
[[gnu::flatten]] void decode_channels(NumericKind kind, unsigned bits, unsigned shift, const LaneValues& words,
                                      LaneMask lanes, LaneValues& channels) {
  const uint32_t mask = low_bits(bits);
  const auto decode = [&](NumericKind known_kind, unsigned known_bits) {
    for_whole_halves(lanes, [&](size_t lane) {
      channels[lane] = decode_channel(known_kind, known_bits, words[lane] >> shift & mask);
    });
  };
  if (kind == Uint || (kind == Float && bits == 32)) return decode(Uint, bits);
  if (kind == Float && bits == 16) return decode(Float, 16);
  if (kind == Unorm) return decode(Unorm, bits);
  if (kind == Snorm) return decode(Snorm, bits);
  if (kind == Sint) return decode(Sint, bits);
  for_each_lane(lanes,
                [&](unsigned lane) { channels[lane] = decode_channel(kind, bits, words[lane] >> shift & mask); });
}

void decode_texels(const FormatInfo& format, const TexelRows& words, LaneMask lanes, TexelRows& texels) {
  if (format.kind == SharedExponent)
    return for_each_lane(lanes,
                         [&](unsigned lane) { set_texel(texels, lane, decode_shared_exponent(words[0][lane])); });
  for (unsigned i = 0, position = 0; i < format.channels; position += format.bits[i++])
    decode_channels(channel_kind(format, i), format.bits[i], position % 32, words[position / 32], lanes, texels[i]);
  for (unsigned i = format.channels; i < 4; ++i) texels[i].fill(i == 3 ? format.one() : 0);
}

[[gnu::flatten]] void encode_texels(const FormatInfo& format, const TexelRows& texels, LaneMask lanes,
                                    TexelRows& words) {
  if (format.kind == SharedExponent)
    return for_each_lane(lanes,
                         [&](unsigned lane) { words[0][lane] = encode_shared_exponent(texel_of(texels, lane)); });
  for (unsigned i = 0, position = 0; i < format.channels; position += format.bits[i++]) {
    const unsigned bits = format.bits[i], shift = position % 32;
    const uint32_t mask = low_bits(bits);
    const LaneValues& channels = texels[i];
    LaneValues& word = words[position / 32];
    if (shift == 0) word = {};
    const auto encoder = [&](NumericKind kind) {
      return [&, kind](size_t lane) { word[lane] |= (encode_channel(kind, bits, channels[lane]) & mask) << shift; };
    };
    const NumericKind kind = channel_kind(format, i);
    if (bits == 32)
      word = channels;
    else if (kind == Unorm)
      for_whole_halves(lanes, encoder(Unorm));
    else if (kind == Uint)
      for_whole_halves(lanes, encoder(Uint));
    else
      for_each_lane(lanes, encoder(kind));
  }
}

TexelRows apply_swizzles(const FormatInfo& format, const Swizzle& swizzle, const TexelRows& stored) {
  TexelRows values;
  for (unsigned i = 0; i < 4; ++i) {
    if (swizzle[i] >= Select::X)
      values[i] = stored[unsigned(swizzle[i]) & 3];
    else
      values[i].fill(swizzle[i] == Select::One ? format.one() : 0);
  }
  return values;
}

TexelRows undo_swizzles(const Swizzle& swizzle, const TexelRows& values) {
  TexelRows stored = {};
  for (unsigned i = 4; i-- > 0;)
    if (swizzle[i] >= Select::X) stored[unsigned(swizzle[i]) & 3] = values[i];
  return stored;
}

uint16_t narrow_channel(const FormatInfo& format, uint32_t channel) {
  const auto nearest = uint16_t(encode_channel(format.is_integer() ? format.kind : Float, 16, channel));
  // The hardware truncates the floats of a 32-bit format, and rounds all else to nearest.
  if (format.kind != Float || format.bits[0] != 32) return nearest;
  const auto magnitude = [](uint32_t bits) { return std::fabs(std::bit_cast<float>(bits)); };
  return magnitude(decode_channel(Float, 16, nearest)) > magnitude(channel) ? nearest - 1 : nearest;
}

uint32_t widen_channel(const FormatInfo& format, uint16_t channel) {
  return decode_channel(format.is_integer() ? format.kind : Float, 16, channel);
}

}  // namespace kiln::sim
