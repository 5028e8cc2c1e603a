// One machine instruction with its registers chosen: what the encoder takes and the decoder gives.
//
// Operands are in the order of the opcode's signature, and every register is named, even where the encoding implies
// it: VCC in the short forms and v_div_fmas, EXEC as the destination of v_cmpx, a tied source. For memory:
//
//   format                  src[0]             src[1]         src[2]            src[3]
//   SMEM                    base, descriptor   offset or null
//   DS                      address            data           second data
//   MUBUF, MTBUF            index, offset      descriptor     scalar offset     data
//   MIMG                    (image.addresses)  descriptor     sampler           data
//   global, scratch, flat   vector address     scalar base    data
//
// What the assembler calls "off" is an Operand left empty. A VMEM atomic has dst[0] if and only if it has glc; on
// buffers and images that must be its data register. That is glc's only use with Feature::CacheScopes.
#pragma once

#include <array>
#include <cstdint>

#include "isa/amd/encoding/opcode.h"
#include "isa/amd/encoding/operand.h"

namespace kiln::enc {

// Native is the opcode's own format (e32, for VOP1, VOP2 and VOPC). The others widen those three; Vop3 is also
// accepted for opcodes that are natively VOP3 or VOP3P, and so are the last two, which add DPP to it.
enum class Form : uint8_t { Native, Vop3, Sdwa, Dpp16, Dpp8, Vop3Dpp16, Vop3Dpp8 };

constexpr bool is_wide(Form form) { return form == Form::Vop3 || form >= Form::Vop3Dpp16; }
constexpr bool is_dpp(Form form) { return form >= Form::Dpp16; }
constexpr bool is_dpp8(Form form) { return form == Form::Dpp8 || form == Form::Vop3Dpp8; }

enum class OutputModifier : uint8_t { None, Times2, Times4, Half };

// Masks have bit i for source i.
struct Modifiers {
  uint8_t neg = 0;  // neg_lo in packed operations.
  uint8_t abs = 0;
  uint8_t op_sel = 0;     // Bit 3 is the destination. In v_permlane*, bit 0 is fetch-inactive and bit 1 bound_ctrl.
  uint8_t op_sel_hi = 0;  // VOP3P. A plain packed operation has a bit for each of its sources.
  uint8_t neg_hi = 0;
  bool clamp = false;
  OutputModifier omod = OutputModifier::None;

  friend constexpr bool operator==(const Modifiers&, const Modifiers&) = default;
};

enum class SdwaSelect : uint8_t { Byte0, Byte1, Byte2, Byte3, Word0, Word1, Dword };
enum class SdwaUnused : uint8_t { Pad, SignExtend, Preserve };

struct SdwaFields {
  std::array<SdwaSelect, 2> source{SdwaSelect::Dword, SdwaSelect::Dword};
  uint8_t sign_extend = 0;  // Bit i for source i.
  SdwaSelect destination = SdwaSelect::Dword;
  SdwaUnused unused = SdwaUnused::Pad;
};

// Values of DppFields::control in the Dpp16 form. The first five take an amount or a lane in their low four bits.
namespace dpp {
inline constexpr uint32_t kRowShiftLeft = 0x100, kRowShiftRight = 0x110, kRowRotateRight = 0x120;
inline constexpr uint32_t kRowShare = 0x150, kRowXorMask = 0x160, kRowMirror = 0x140, kRowHalfMirror = 0x141;
// With Feature::DppAcrossRows. The wave moves by one lane; a broadcast gives lane 15 or 31 to the rows that follow.
inline constexpr uint32_t kWaveShiftLeft = 0x130, kWaveRotateLeft = 0x134, kWaveShiftRight = 0x138,
                          kWaveRotateRight = 0x13c;
inline constexpr uint32_t kRowBroadcast15 = 0x142, kRowBroadcast31 = 0x143;
constexpr uint32_t quad_perm(unsigned a, unsigned b, unsigned c, unsigned d) { return a | b << 2 | c << 4 | d << 6; }
}  // namespace dpp

struct DppFields {
  uint32_t control = 0;  // Dpp8: three bits for each of eight lanes.
  uint8_t row_mask = 0xf;
  uint8_t bank_mask = 0xf;
  bool bound_ctrl = false;  // A missing source lane reads as 0, instead of suppressing the write.
  bool fetch_inactive = false;
};

// With Feature::CacheScopes: the widest set of waves that an access is coherent with.
enum class Scope : uint8_t { ComputeUnit, ShaderEngine, Device, System };

// And how soon its data will be used again, in the near caches and the far one. A scalar load takes the first four,
// and an atomic the first two.
enum class TemporalHint : uint8_t {
  Regular,
  NonTemporal,
  HighPriority,
  LastUse,  // Of a store: stay dirty in the far cache. At Scope::System, both bypass the caches.
  NearNonTemporal,
  FarNonTemporal,
  NearNonTemporalFarHighPriority,
};

struct MemoryFields {
  int32_t offset = 0;  // Bytes; with kTwoOffsets, elements. The pattern of ds_swizzle_b32.
  uint32_t second_offset = 0;
  bool glc = false;
  bool slc = false;
  bool dlc = false;
  bool offen = false;
  bool idxen = false;
  bool tfe = false;    // One more result register, for the residency status.
  uint8_t format = 0;  // MTBUF: a value of the descriptor's FORMAT field.
  Scope scope = Scope::ComputeUnit;
  TemporalHint temporal = TemporalHint::Regular;
};

enum class ImageDim : uint8_t { D1, D2, D3, Cube, D1Array, D2Array, D2Msaa, D2MsaaArray };

// All that an instruction says of its dimension without Feature::ImageDimensions. It decodes as D2 or D2Array.
constexpr bool is_layered(ImageDim dim) { return dim >= ImageDim::Cube && dim != ImageDim::D2Msaa; }

inline constexpr unsigned kMaxImageAddresses = 13;

struct ImageFields {
  std::array<uint8_t, kMaxImageAddresses> addresses{};  // VGPR numbers. Encoded as NSA unless they are consecutive.
  uint8_t address_count = 0;                            // Must be image_address_count().
  uint8_t dmask = 0xf;
  ImageDim dim = ImageDim::D2;
  bool unorm = false;
  bool a16 = false;
  bool d16 = false;
  bool lwe = false;
};

enum class InterpolationParameter : uint8_t { P10, P20, P0 };

struct InterpolationFields {
  uint8_t attribute = 0;
  uint8_t channel = 0;
  InterpolationParameter parameter = InterpolationParameter::P0;  // v_interp_mov_f32.
  bool high = false;                                              // The 16-bit opcodes.
  uint8_t wait = 0;  // What may be outstanding: VALU instructions for lds_param_load, expcnt for VINTERP.
  bool waits_for_memory_sources = false;  // RDNA4's lds_param_load: as depctr::kMemorySources.
};

namespace target {
inline constexpr uint8_t kMrt0 = 0, kDepth = 8, kNull = 9, kPosition0 = 12, kPrimitive = 20, kParameter0 = 32;
inline constexpr uint8_t kDualSource0 = 21, kDualSource1 = 22;
}  // namespace target

// The enabled channels are the sources that are not empty. A compressed export has only src[0] and src[1].
struct ExportFields {
  uint8_t target = 0;
  bool compressed = false;
  bool done = false;
  bool valid_mask = false;
};

struct Instruction {
  Opcode opcode = Opcode::s_nop;
  std::array<Operand, kMaxDestinations> dst{};
  std::array<Operand, kMaxSources> src{};
  int32_t immediate = 0;  // SOPK and SOPP: 16 bits. Signed in branches and the _i32 opcodes, else unsigned.
  Form form = Form::Native;
  Modifiers modifiers;
  SdwaFields sdwa;
  DppFields dpp;
  MemoryFields memory;
  ImageFields image;
  InterpolationFields interpolation;
  ExportFields exp;
};

// The registers that an operand covers; 0 for one that is empty.
unsigned destination_dwords(const Instruction& instruction, unsigned index, unsigned wave_size);
unsigned source_dwords(const Instruction& instruction, unsigned index, unsigned wave_size);

// Coordinates, layer and sample index included; and those of them that have derivatives.
unsigned coordinate_count(ImageDim dim);
unsigned derivative_count(ImageDim dim);
unsigned image_address_count(Opcode opcode, ImageDim dim, bool a16);

}  // namespace kiln::enc
