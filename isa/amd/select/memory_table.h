// Which hardware instruction does which memory access.
#pragma once

#include <array>

#include "ir/function.h"
#include "isa/amd/encoding/opcode.h"

namespace kiln::amd::memory {

using enum enc::Opcode;
using enc::Opcode;

/// For a byte, a half, and one to four words.
using BySize = std::array<Opcode, 6>;
inline constexpr BySize kBufferLoads{buffer_load_ubyte,   buffer_load_ushort,  buffer_load_dword,
                                     buffer_load_dwordx2, buffer_load_dwordx3, buffer_load_dwordx4};
inline constexpr BySize kBufferStores{buffer_store_byte,    buffer_store_short,   buffer_store_dword,
                                      buffer_store_dwordx2, buffer_store_dwordx3, buffer_store_dwordx4};
inline constexpr BySize kScratchLoads{scratch_load_ubyte,   scratch_load_ushort,  scratch_load_dword,
                                      scratch_load_dwordx2, scratch_load_dwordx3, scratch_load_dwordx4};
inline constexpr BySize kScratchStores{scratch_store_byte,    scratch_store_short,   scratch_store_dword,
                                       scratch_store_dwordx2, scratch_store_dwordx3, scratch_store_dwordx4};
inline constexpr BySize kGlobalLoads{global_load_ubyte,   global_load_ushort,  global_load_dword,
                                     global_load_dwordx2, global_load_dwordx3, global_load_dwordx4};
inline constexpr BySize kGlobalStores{global_store_byte,    global_store_short,   global_store_dword,
                                      global_store_dwordx2, global_store_dwordx3, global_store_dwordx4};
inline constexpr BySize kSharedLoads{ds_read_u8, ds_read_u16, ds_read_b32, ds_read_b64, ds_read_b96, ds_read_b128};
inline constexpr BySize kSharedStores{ds_write_b8,  ds_write_b16, ds_write_b32,
                                      ds_write_b64, ds_write_b96, ds_write_b128};

inline Opcode sized(const BySize& opcodes, uint32_t bits, uint32_t words) {
  return opcodes.at(bits < 32 ? bits / 16 : 1 + words);
}

struct PairedOpcodes {
  Opcode plain;
  Opcode by_rows;
};
// For halves of one and of two words.
inline constexpr auto kPairedLoads =
    std::to_array<PairedOpcodes>({{ds_read2_b32, ds_read2st64_b32}, {ds_read2_b64, ds_read2st64_b64}});
inline constexpr auto kPairedStores =
    std::to_array<PairedOpcodes>({{ds_write2_b32, ds_write2st64_b32}, {ds_write2_b64, ds_write2st64_b64}});

/// As BySize, and then for 8 and 16 words. Only some chips have those for a byte, a half and three words.
using ScalarLoads = std::array<Opcode, 8>;
inline constexpr ScalarLoads kPointerLoads{s_load_ubyte,   s_load_ushort,  s_load_dword,   s_load_dwordx2,
                                           s_load_dwordx3, s_load_dwordx4, s_load_dwordx8, s_load_dwordx16};
inline constexpr ScalarLoads kScalarBufferLoads{s_buffer_load_ubyte,   s_buffer_load_ushort,  s_buffer_load_dword,
                                                s_buffer_load_dwordx2, s_buffer_load_dwordx3, s_buffer_load_dwordx4,
                                                s_buffer_load_dwordx8, s_buffer_load_dwordx16};

inline Opcode sized(const ScalarLoads& opcodes, uint32_t bits, uint32_t words) {
  return opcodes.at(bits < 32 ? bits / 16 : words <= 4 ? 1 + words : 5 + words / 8);
}

// By the channel count.
inline constexpr std::array kTypedLoads{tbuffer_load_format_x, tbuffer_load_format_xy, tbuffer_load_format_xyz,
                                        tbuffer_load_format_xyzw};
inline constexpr std::array kFormatLoads{buffer_load_format_x, buffer_load_format_xy, buffer_load_format_xyz,
                                         buffer_load_format_xyzw};
inline constexpr std::array kFormatStores{buffer_store_format_x, buffer_store_format_xy, buffer_store_format_xyz,
                                          buffer_store_format_xyzw};

struct AtomicOpcodes {
  Opcode buffer;
  Opcode global;
  Opcode shared;
  Opcode shared_returning;
};
/// By ir::Atomic, on 32 and on 64 bits.
inline constexpr std::array<std::array<AtomicOpcodes, 2>, ir::kAtomicNames.size()> kAtomics{{
    {{{buffer_atomic_add, global_atomic_add, ds_add_u32, ds_add_rtn_u32},
      {buffer_atomic_add_x2, global_atomic_add_x2, ds_add_u64, ds_add_rtn_u64}}},
    {{{buffer_atomic_sub, global_atomic_sub, ds_sub_u32, ds_sub_rtn_u32},
      {buffer_atomic_sub_x2, global_atomic_sub_x2, ds_sub_u64, ds_sub_rtn_u64}}},
    {{{buffer_atomic_smin, global_atomic_smin, ds_min_i32, ds_min_rtn_i32},
      {buffer_atomic_smin_x2, global_atomic_smin_x2, ds_min_i64, ds_min_rtn_i64}}},
    {{{buffer_atomic_umin, global_atomic_umin, ds_min_u32, ds_min_rtn_u32},
      {buffer_atomic_umin_x2, global_atomic_umin_x2, ds_min_u64, ds_min_rtn_u64}}},
    {{{buffer_atomic_smax, global_atomic_smax, ds_max_i32, ds_max_rtn_i32},
      {buffer_atomic_smax_x2, global_atomic_smax_x2, ds_max_i64, ds_max_rtn_i64}}},
    {{{buffer_atomic_umax, global_atomic_umax, ds_max_u32, ds_max_rtn_u32},
      {buffer_atomic_umax_x2, global_atomic_umax_x2, ds_max_u64, ds_max_rtn_u64}}},
    {{{buffer_atomic_and, global_atomic_and, ds_and_b32, ds_and_rtn_b32},
      {buffer_atomic_and_x2, global_atomic_and_x2, ds_and_b64, ds_and_rtn_b64}}},
    {{{buffer_atomic_or, global_atomic_or, ds_or_b32, ds_or_rtn_b32},
      {buffer_atomic_or_x2, global_atomic_or_x2, ds_or_b64, ds_or_rtn_b64}}},
    {{{buffer_atomic_xor, global_atomic_xor, ds_xor_b32, ds_xor_rtn_b32},
      {buffer_atomic_xor_x2, global_atomic_xor_x2, ds_xor_b64, ds_xor_rtn_b64}}},
    {{{buffer_atomic_swap, global_atomic_swap, ds_write_b32, ds_wrxchg_rtn_b32},
      {buffer_atomic_swap_x2, global_atomic_swap_x2, ds_write_b64, ds_wrxchg_rtn_b64}}},
    {{{buffer_atomic_cmpswap, global_atomic_cmpswap, ds_cmpst_b32, ds_cmpst_rtn_b32},
      {buffer_atomic_cmpswap_x2, global_atomic_cmpswap_x2, ds_cmpst_b64, ds_cmpst_rtn_b64}}},
    {{{buffer_atomic_fmin, global_atomic_fmin, ds_min_f32, ds_min_rtn_f32},
      {buffer_atomic_fmin_x2, global_atomic_fmin_x2, ds_min_f64, ds_min_rtn_f64}}},
    {{{buffer_atomic_fmax, global_atomic_fmax, ds_max_f32, ds_max_rtn_f32},
      {buffer_atomic_fmax_x2, global_atomic_fmax_x2, ds_max_f64, ds_max_rtn_f64}}},
    // No chip adds doubles, so `emulate_float_atomics` leaves none.
    {{{buffer_atomic_add_f32, global_atomic_add_f32, ds_add_f32, ds_add_rtn_f32}, {s_nop, s_nop, s_nop, s_nop}}},
}};

inline const AtomicOpcodes& atomic_opcodes(const ir::Inst& inst) {
  return kAtomics.at(inst.get(ir::field::kAtomic))[inst.type == ir::k64 ? 1 : 0];
}

}  // namespace kiln::amd::memory
