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
  uint8_t glc = kNoField, slc = kNoField, dlc = kNoField;
  uint8_t scope = kNoField;  // The temporal hint follows it.
};

// Here and below, the defaults are the places that the families before RDNA4 share.
struct ScalarLoadPositions {
  CacheBits cache;
  uint8_t immediate_enable = kNoField, register_enable = kNoField;  // Else both offsets always count.
  uint8_t offset_width = 21;
};

struct LdsPositions {
  uint8_t gds;
  bool expected_value_last = false;      // In a compare-and-swap.
  uint8_t skips_source_wait = kNoField;  // Of lds_param_load.
};

struct BufferPositions {
  CacheBits cache;
  uint8_t offen, idxen, tfe;
  uint8_t offset = 0, offset_width = 12, scalar_offset = 56, scalar_offset_width = 8;
  uint8_t address = 32, data = 40, descriptor = 48, format = 19, lds = 16;
  uint8_t untyped = kNoField;  // A bit that assemblers set where there is no format.
};

struct ImagePositions {
  CacheBits cache;
  uint8_t dim, unorm, short_descriptor, tfe, lwe, a16, d16, sampler;
  uint8_t extra_words, extra_words_width;  // For scattered addresses.
  uint8_t dmask = 8, data = 40, descriptor = 48, first_address = 32, second_address = 64;

  // RDNA4 always has a field for each address, and no way to say that they are consecutive.
  constexpr bool always_scatters() const { return first_address + 8 == second_address; }
  constexpr unsigned address(unsigned index) const {
    return index == 0 ? first_address : second_address + 8 * (index - 1);
  }
};

struct FlatPositions {
  CacheBits cache;
  uint8_t offset_width, lds;
  uint8_t no_base, no_base_in_flat, no_address;  // Values of the scalar base field. The last lacks a VGPR too.
  uint8_t scratch_vgpr_enable = kNoField;
  uint8_t offset = 0, address = 32, data = 40, base = 48, destination = 56;
  bool has_negative_flat_offsets = false;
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
  ImagePositions mimg, vsample = {};
  FlatPositions flat;
  std::span<const Respelling> respellings;  // The first that matches applies. None does to an image opcode.
  // The first of these that matches then applies to the result, of any opcode. A space stands for an end of it.
  std::span<const Respelling> later_respellings;

  const FormatLayout& layout_of(Format format) const { return formats[static_cast<size_t>(format)]; }
  // The layout of an opcode's words, if its format is that and it is not promoted to VOP3.
  Format word_format(Format format, const OpcodeInfo& op) const {
    return op.has(kSampler) && layout_of(Format::Vsample).words != 0 ? Format::Vsample : format;
  }
  const ImagePositions& image(Format format) const { return format == Format::Vsample ? vsample : mimg; }
  // Between an Operand's code and the words, in either direction.
  unsigned translate(unsigned code) const { return code ^ (exchanges_m0_and_null & (code >> 1 == 62)); }
};

extern const InstructionSet kVegaInstructions, kRdna2Instructions, kRdna3Instructions, kRdna4Instructions;

}  // namespace kiln::enc
