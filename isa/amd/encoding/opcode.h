// The hardware's opcodes, and what is true of each on every chip. The table itself is opcodes.inc.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>

namespace kiln::enc {

enum class Opcode : uint16_t {
#define KILN_OPCODE(name, ...) name,
#include "isa/amd/encoding/opcodes.inc"
#undef KILN_OPCODE
};
inline constexpr size_t kOpcodeCount = static_cast<size_t>(Opcode::exp) + 1;

// A layout of instruction words. Which one an opcode has depends on the chip: see Chip::format.
// No opcode has Vsample, which is the layout that RDNA4 gives those of Mimg that take a sampler.
// clang-format off
enum class Format : uint8_t {
  Sop2, Sopk, Sop1, Sopc, Sopp, Smem,
  Vop2, Vop1, Vopc, Vintrp, Vop3, Vop3p, Vinterp,
  Ldsdir, Ds, Mubuf, Mtbuf, Mimg, Vsample, Global, Scratch, Flat, Exp,
};
// clang-format on
inline constexpr size_t kFormatCount = static_cast<size_t>(Format::Exp) + 1;

// The part of the chip that executes an opcode. Control is branches, waits, messages and the like.
enum class Unit : uint8_t { Salu, Control, Smem, Valu, Lds, Vmem, Export };

// What may stand in an operand's place.
enum class OperandKind : uint8_t {
  None,
  Vgpr,
  Sgpr,      // Any scalar register, VCC, M0, EXEC and null included.
  Scalar,    // A scalar register or a constant.
  Any,       // A VGPR, a scalar register or a constant.
  Literal,   // Always the literal dword, even for a value that has an inline code.
  LaneMask,  // One scalar register in wave32, a pair in wave64.
};

// How an operand's bits are read, which decides what its constants mean. Tuples are B32.
enum class OperandType : uint8_t { B32, F32, B16, F16, B16x2, F16x2, B64, I64, F64 };

struct OperandShape {
  OperandKind kind = OperandKind::None;
  OperandType type = OperandType::B32;
  uint8_t dwords = 0;  // 0 where the wave size or the instruction's fields decide: see source_dwords.

  constexpr bool is_float() const {
    return type == OperandType::F32 || type == OperandType::F16 || type == OperandType::F16x2 ||
           type == OperandType::F64;
  }
  constexpr bool is_16_bit() const { return type == OperandType::B16 || type == OperandType::F16; }
};

enum OpcodeFlag : uint64_t {
  // State that is touched without being an operand. All vector instructions also read EXEC, unless kIgnoresExec.
  kWritesScc = 1ull << 0,
  kReadsScc = 1ull << 1,
  kWritesExec = 1ull << 2,
  kReadsExec = 1ull << 3,
  kReadsVcc = 1ull << 4,
  kReadsM0 = 1ull << 5,
  kIgnoresExec = 1ull << 6,

  kImmediate = 1ull << 7,  // Uses Instruction::immediate.
  kBranch = 1ull << 8,     // The immediate counts dwords from the next instruction.
  kJump = 1ull << 9,       // Goes to an address in registers.
  kSignedImmediate = 1ull << 10,

  kCommutative = 1ull << 11,  // Sources 0 and 1 may be exchanged.
  kTranscendental = 1ull << 12,
  kInterpolates = 1ull << 13,  // Uses Instruction::interpolation.
  kNativeOnly = 1ull << 14,    // Has no VOP3, SDWA or DPP form.
  kNoVop3 = 1ull << 15,
  kNoSdwa = 1ull << 16,
  kNoDpp = 1ull << 17,
  kOneScalarSource = 1ull << 18,  // The constant bus carries one value only.
  kMixed = 1ull << 19,            // op_sel_hi says which sources are f16, and op_sel which half those are.
  kEarlyClobber = 1ull << 20,     // The destination may not overlap a source.
  kSaturates = 1ull << 21,        // An integer operation that takes clamp.
  kOpSel = 1ull << 22,            // A VOP3 operation that takes op_sel.

  kLoad = 1ull << 23,
  kStore = 1ull << 24,
  kAtomic = 1ull << 25,
  kTwoOffsets = 1ull << 26,
  kKeepsOtherHalf = 1ull << 27,  // Fills half of its last VGPR. So do 16-bit VALU results on most chips.

  // Images. The address operands come in the order of these flags, with the coordinates before kLod.
  kTexelOffset = 1ull << 28,
  kBias = 1ull << 29,
  kCompare = 1ull << 30,
  kDerivatives = 1ull << 31,
  kLod = 1ull << 32,  // A level of detail or a mip level.
  kLodClamp = 1ull << 33,
  kLodZero = 1ull << 34,
  kDerivatives16 = 1ull << 35,
  kNoCoordinates = 1ull << 36,
  kSampler = 1ull << 37,
  kGather = 1ull << 38,     // Returns four values of one channel.
  kNeedsQuad = 1ull << 39,  // Takes its level of detail from the coordinates of all four lanes of a quad.

  kSignsInNeg = 1ull << 40,  // A dot product whose neg bits say which sources are signed.
};

inline constexpr unsigned kMaxDestinations = 2;
inline constexpr unsigned kMaxSources = 4;

struct OpcodeInfo {
  std::string_view name;
  uint64_t flags = 0;
  Unit unit = Unit::Salu;
  uint8_t destination_count = 0;
  uint8_t source_count = 0;
  int8_t tied_source = -1;  // The source that is the same register as destination 0, as in v_fmac_f32.
  std::array<OperandShape, kMaxDestinations> destinations{};
  std::array<OperandShape, kMaxSources> sources{};

  // Whether any of these flags is set.
  constexpr bool has(uint64_t any_of) const { return (flags & any_of) != 0; }
};

extern const std::array<OpcodeInfo, kOpcodeCount> kOpcodeInfo;

inline const OpcodeInfo& info(Opcode opcode) { return kOpcodeInfo[static_cast<size_t>(opcode)]; }
inline std::string_view name(Opcode opcode) { return info(opcode).name; }

// The opcode with this mnemonic, which has no _e32 or _e64 suffix. A binary search.
std::optional<Opcode> find_opcode(std::string_view mnemonic);

// The opcode that gives the same result with sources 0 and 1 exchanged: itself if commutative, v_subrev_f32 for
// v_sub_f32, v_cmp_gt_u32 for v_cmp_lt_u32.
std::optional<Opcode> with_swapped_sources(Opcode opcode);

}  // namespace kiln::enc
