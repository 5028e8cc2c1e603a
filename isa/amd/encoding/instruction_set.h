// How the instruction words of one family of chips differ from another's: formats, field positions and spellings.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string_view>

#include "isa/amd/encoding/opcode.h"

namespace kiln::enc {

// Positions count bits from the start of the first word. This is that of a field which the family lacks.
inline constexpr uint8_t kNoField = 0xff;

struct FormatLayout {
  uint32_t mask = 0;  // The bits of the first word that tell the format, and their value. By default none match.
  uint32_t bits = 1;
  uint8_t words = 0;
  uint8_t opcode_position = 0;
  uint8_t opcode_width = 0;
  uint8_t opcode_top_bit = kNoField;  // Where one more bit of the opcode lies apart.
};

struct CacheBits {
  uint8_t glc, slc, dlc;
};

struct ScalarLoadPositions {
  CacheBits cache;
  uint8_t immediate_enable = kNoField, register_enable = kNoField;  // Else both offsets always count.
};

struct LdsPositions {
  uint8_t gds;
  bool expected_value_last = false;  // In a compare-and-swap.
};

struct BufferPositions {
  CacheBits cache;
  uint8_t offen, idxen, tfe;
};

struct ImagePositions {
  CacheBits cache;
  uint8_t dim, unorm, short_descriptor, tfe, lwe, a16, d16, sampler;
  uint8_t extra_words, extra_words_width;  // For scattered addresses.
};

struct FlatPositions {
  CacheBits cache;
  uint8_t offset_width, lds;
  uint8_t no_base, no_base_in_flat, no_address;  // Values of the scalar base field. The last lacks a VGPR too.
  uint8_t scratch_vgpr_enable = kNoField;
};

struct WaitcntFields {
  uint8_t vm_low, vm_high, exp, lgkm;  // The low part of vmcnt has four bits.
};

// A part of a mnemonic, and what the family writes for it.
struct Respelling {
  std::string_view from, to;
};

struct InstructionSet {
  std::array<FormatLayout, kFormatCount> formats;  // Of two that match a word, the one with the longer mask is meant.
  uint16_t first_promoted_vop1;
  bool exchanges_m0_and_null = false;
  WaitcntFields waitcnt;
  ScalarLoadPositions smem;
  LdsPositions ds;
  BufferPositions mubuf, mtbuf;
  ImagePositions mimg;
  FlatPositions flat;
  std::span<const Respelling> respellings;  // The first that matches applies. None does to an image opcode.

  const FormatLayout& layout_of(Format format) const { return formats[static_cast<size_t>(format)]; }
  // Between an Operand's code and the words, in either direction.
  unsigned translate(unsigned code) const { return code ^ (exchanges_m0_and_null & (code >> 1 == 62)); }
};

extern const InstructionSet kVegaInstructions, kRdna2Instructions, kRdna3Instructions;

}  // namespace kiln::enc
