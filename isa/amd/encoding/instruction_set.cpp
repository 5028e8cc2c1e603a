// The encodings of Vega, RDNA2, RDNA3 and RDNA4. RDNA3.5 has RDNA3's.
#include "isa/amd/encoding/instruction_set.h"

#include <initializer_list>
#include <utility>

namespace kiln::enc {
namespace {

using enum Format;
using FormatList = std::initializer_list<std::pair<Format, FormatLayout>>;

// A family's own formats, and those that all share.
constexpr std::array<FormatLayout, kFormatCount> formats(FormatList own) {
  const FormatList shared = {{Sop2, {0xc0000000, 0x80000000, 1, 23, 7}}, {Sopk, {0xf0000000, 0xb0000000, 1, 23, 5}},
                             {Sop1, {0xff800000, 0xbe800000, 1, 8, 8}},  {Sopc, {0xff800000, 0xbf000000, 1, 16, 7}},
                             {Sopp, {0xff800000, 0xbf800000, 1, 16, 7}}, {Vop2, {0x80000000, 0x00000000, 1, 25, 6}},
                             {Vop1, {0xfe000000, 0x7e000000, 1, 9, 8}},  {Vopc, {0xfe000000, 0x7c000000, 1, 17, 8}}};
  std::array<FormatLayout, kFormatCount> all{};
  for (const FormatList list : {shared, own}) {
    for (const auto& [format, layout] : list) all[static_cast<size_t>(format)] = layout;
  }
  return all;
}

constexpr Respelling kVegaSpellings[] = {
    {"_nc_", "_"}, {"add_co_ci", "addc_co"}, {"sub_co_ci", "subb_co"}, {"subrev_co_ci", "subbrev_co"}};

// clang-format off
constexpr Respelling kRdna3Spellings[] = {
    {"andn2", "and_not1"}, {"orn2", "or_not1"}, {"andn1", "and_not0"}, {"orn1", "or_not0"}, {"ff1", "ctz"},
    {"flbit_i32_b", "clz_i32_u"}, {"flbit", "cls"}, {"inst_prefetch", "set_inst_prefetch_distance"},
    {"dot2c", "dot2acc"}, {"legacy", "dx9_zero"}, {"pkrtz", "pk_rtz"}, {"pknorm", "pk_norm"}, {"_rpi_", "_nearest_"},
    {"_flr_", "_floor_"}, {"ffbh_u32", "clz_i32_u32"}, {"ffbl_b32", "ctz_i32_b32"}, {"ffbh_i32", "cls_i32"},
    {"_tru_", "_t_"}, {"_vgpr", ""}, {"write2st64", "store_2addr_stride64"}, {"write2", "store_2addr"},
    {"ds_write", "ds_store"}, {"read2st64", "load_2addr_stride64"}, {"read2", "load_2addr"}, {"ds_read", "ds_load"},
    {"wrxchg", "storexchg"}, {"cmpst", "cmpstore"}, {"dwordx16", "b512"}, {"dwordx8", "b256"}, {"dwordx4", "b128"},
    {"dwordx3", "b96"}, {"dwordx2", "b64"}, {"dword", "b32"}, {"format_d16_hi", "d16_hi_format"},
    {"format_d16", "d16_format"}, {"ubyte_d16_hi", "d16_hi_u8"}, {"sbyte_d16_hi", "d16_hi_i8"},
    {"byte_d16_hi", "d16_hi_b8"}, {"short_d16_hi", "d16_hi_b16"}, {"ubyte_d16", "d16_u8"}, {"sbyte_d16", "d16_i8"},
    {"short_d16", "d16_b16"}, {"load_ubyte", "load_u8"}, {"sbyte", "i8"}, {"store_byte", "store_b8"},
    {"ushort", "u16"}, {"sshort", "i16"}, {"short", "b16"}, {"atomic_add_f32", "atomic_add_f32"},
    {"fcmpswap", "cmpswap_f32"}, {"fmin", "min_f32"}, {"fmax", "max_f32"}, {"csub", "csub_u32"},
    {"swap_x2", "swap_b64"}, {"add_x2", "add_u64"}, {"sub_x2", "sub_u64"}, {"smin_x2", "min_i64"},
    {"umin_x2", "min_u64"}, {"smax_x2", "max_i64"}, {"umax_x2", "max_u64"}, {"and_x2", "and_b64"},
    {"or_x2", "or_b64"}, {"inc_x2", "inc_u64"}, {"dec_x2", "dec_u64"}, {"atomic_swap", "atomic_swap_b32"},
    {"cmpswap", "cmpswap_b32"}, {"atomic_add", "atomic_add_u32"}, {"atomic_sub", "atomic_sub_u32"},
    {"smin", "min_i32"}, {"umin", "min_u32"}, {"smax", "max_i32"}, {"umax", "max_u32"},
    {"atomic_and", "atomic_and_b32"}, {"atomic_or", "atomic_or_b32"}, {"atomic_xor", "atomic_xor_b32"},
    {"atomic_inc", "atomic_inc_u32"}, {"atomic_dec", "atomic_dec_u32"}};

constexpr Respelling kRdna4Spellings[] = {
    {" s_add_u32", " s_add_co_u32"}, {" s_sub_u32", " s_sub_co_u32"}, {" s_add_i32", " s_add_co_i32"},
    {" s_sub_i32", " s_sub_co_i32"}, {"s_addc", "s_add_co_ci"}, {"s_subb", "s_sub_co_ci"}, {"s_addk", "s_addk_co"},
    {"waitcnt_depctr", "wait_alu"}, {"lds_param", "ds_param"}, {" exp ", " export "}, {"mad_u64", "mad_co_u64"},
    {"mad_i64", "mad_co_i64"}, {"min_f", "min_num_f"}, {"max_f", "max_num_f"}, {"min3_f", "min3_num_f"},
    {"max3_f", "max3_num_f"}, {"med3_f", "med3_num_f"}, {"min_rtn_f", "min_num_rtn_f"},
    {"max_rtn_f", "max_num_rtn_f"}, {"csub", "sub_clamp"}, {"_add ", "_add_uint "}, {"_sub ", "_sub_uint "},
    {"smin ", "min_int "}, {"umin ", "min_uint "}, {"smax ", "max_int "}, {"umax ", "max_uint "},
    {"inc ", "inc_uint "}, {"dec ", "dec_uint "}, {"fmin ", "min_flt "}, {"fmax ", "max_flt "}};
// clang-format on

constexpr CacheBits kScopeBits = {.scope = 50};
constexpr BufferPositions kRdna4Buffer = {.cache = kScopeBits,
                                          .offen = 62,
                                          .idxen = 63,
                                          .tfe = 22,
                                          .offset = 72,
                                          .offset_width = 24,
                                          .scalar_offset = 0,
                                          .scalar_offset_width = 7,
                                          .address = 64,
                                          .data = 32,
                                          .descriptor = 43,
                                          .format = 55,
                                          .lds = kNoField,
                                          .untyped = 55};

constexpr ImagePositions rdna4_image(uint8_t unorm, uint8_t tfe, uint8_t lwe) {
  return {.cache = kScopeBits,
          .dim = 0,
          .unorm = unorm,
          .short_descriptor = 4,
          .tfe = tfe,
          .lwe = lwe,
          .a16 = 6,
          .d16 = 5,
          .sampler = 57,
          .dmask = 22,
          .data = 32,
          .descriptor = 43,
          .first_address = 64,
          .second_address = 72};
}

}  // namespace

constexpr InstructionSet kVegaInstructions = {
    .formats = formats({{Smem, {0xfc000000, 0xc0000000, 2, 18, 8}},
                        {Vintrp, {0xfc000000, 0xd4000000, 1, 16, 2}},
                        {Vop3, {0xfc000000, 0xd0000000, 2, 16, 10}},
                        {Vop3p, {0xff800000, 0xd3800000, 2, 16, 7}},
                        {Ds, {0xfc000000, 0xd8000000, 2, 17, 8}},
                        {Mubuf, {0xfc000000, 0xe0000000, 2, 18, 7}},
                        {Mtbuf, {0xfc000000, 0xe8000000, 2, 15, 4}},
                        {Mimg, {0xfc000000, 0xf0000000, 2, 18, 7}},
                        {Global, {0xfc00c000, 0xdc008000, 2, 18, 7}},
                        {Scratch, {0xfc00c000, 0xdc004000, 2, 18, 7}},
                        {Flat, {0xfc00c000, 0xdc000000, 2, 18, 7}},
                        {Exp, {0xfc000000, 0xc4000000, 2}}}),
    .first_promoted_vop1 = 0x140,
    .waitcnt = {.vm_low = 0, .vm_high = 14, .exp = 4, .lgkm = 8},
    .smem = {.cache = {16, kNoField, kNoField}, .immediate_enable = 17, .register_enable = 14},
    .ds = {.gds = 16},
    .mubuf = {.cache = {14, 17, kNoField}, .offen = 12, .idxen = 13, .tfe = 55},
    .mtbuf = {.cache = {14, 54, kNoField}, .offen = 12, .idxen = 13, .tfe = 55},
    .mimg = {.cache = {13, 25, kNoField},
             .dim = 14,
             .unorm = 12,
             .short_descriptor = kNoField,
             .tfe = 16,
             .lwe = 17,
             .a16 = 15,
             .d16 = 63,
             .sampler = 53},
    .flat = {.cache = {16, 17, kNoField},
             .offset_width = 13,
             .lds = 13,
             .no_base = 127,
             .no_base_in_flat = 0,
             .no_address = 127},
    .respellings = kVegaSpellings,
};

constexpr InstructionSet kRdna2Instructions = {
    .formats = formats({{Smem, {0xfc000000, 0xf4000000, 2, 18, 8}},
                        {Vintrp, {0xfc000000, 0xc8000000, 1, 16, 2}},
                        {Vop3, {0xfc000000, 0xd4000000, 2, 16, 10}},
                        {Vop3p, {0xfc000000, 0xcc000000, 2, 16, 7}},
                        {Ds, {0xfc000000, 0xd8000000, 2, 18, 8}},
                        {Mubuf, {0xfc000000, 0xe0000000, 2, 18, 8}},
                        {Mtbuf, {0xfc000000, 0xe8000000, 2, 16, 3, 53}},
                        {Mimg, {0xfc000000, 0xf0000000, 2, 18, 7, 0}},
                        {Global, {0xfc00c000, 0xdc008000, 2, 18, 7}},
                        {Scratch, {0xfc00c000, 0xdc004000, 2, 18, 7}},
                        {Flat, {0xfc00c000, 0xdc000000, 2, 18, 7}},
                        {Exp, {0xfc000000, 0xf8000000, 2}}}),
    .first_promoted_vop1 = 0x180,
    .waitcnt = {.vm_low = 0, .vm_high = 14, .exp = 4, .lgkm = 8},
    .smem = {.cache = {16, kNoField, 14}},
    .ds = {.gds = 17},
    .mubuf = {.cache = {14, 54, 15}, .offen = 12, .idxen = 13, .tfe = 55},
    .mtbuf = {.cache = {14, 54, 15}, .offen = 12, .idxen = 13, .tfe = 55},
    .mimg = {.cache = {13, 25, 7},
             .dim = 3,
             .unorm = 12,
             .short_descriptor = 15,
             .tfe = 16,
             .lwe = 17,
             .a16 = 62,
             .d16 = 63,
             .sampler = 53,
             .extra_words = 1,
             .extra_words_width = 2},
    .flat = {.cache = {16, 17, 12},
             .offset_width = 12,
             .lds = 13,
             .no_base = 125,
             .no_base_in_flat = 125,
             .no_address = 127},
};

constexpr InstructionSet kRdna3Instructions = {
    .formats = formats({{Smem, {0xfc000000, 0xf4000000, 2, 18, 8}},
                        {Vop3, {0xfc000000, 0xd4000000, 2, 16, 10}},
                        {Vop3p, {0xff000000, 0xcc000000, 2, 16, 7}},
                        {Vinterp, {0xff000000, 0xcd000000, 2, 16, 7}},
                        {Ldsdir, {0xff000000, 0xce000000, 1, 20, 2}},
                        {Ds, {0xfc000000, 0xd8000000, 2, 18, 8}},
                        {Mubuf, {0xfc000000, 0xe0000000, 2, 18, 8}},
                        {Mtbuf, {0xfc000000, 0xe8000000, 2, 15, 4}},
                        {Mimg, {0xfc000000, 0xf0000000, 2, 18, 8}},
                        {Global, {0xfc030000, 0xdc020000, 2, 18, 7}},
                        {Scratch, {0xfc030000, 0xdc010000, 2, 18, 7}},
                        {Flat, {0xfc030000, 0xdc000000, 2, 18, 7}},
                        {Exp, {0xfc000000, 0xf8000000, 2}}}),
    .first_promoted_vop1 = 0x180,
    .exchanges_m0_and_null = true,
    .waitcnt = {.vm_low = 10, .vm_high = 14, .exp = 0, .lgkm = 4},
    .smem = {.cache = {14, kNoField, 13}},
    .ds = {.gds = 17, .expected_value_last = true},
    .mubuf = {.cache = {14, 12, 13}, .offen = 54, .idxen = 55, .tfe = 53},
    .mtbuf = {.cache = {14, 12, 13}, .offen = 54, .idxen = 55, .tfe = 53},
    .mimg = {.cache = {14, 12, 13},
             .dim = 2,
             .unorm = 7,
             .short_descriptor = 15,
             .tfe = 53,
             .lwe = 54,
             .a16 = 16,
             .d16 = 17,
             .sampler = 58,
             .extra_words = 0,
             .extra_words_width = 1},
    .flat = {.cache = {14, 15, 13},
             .offset_width = 13,
             .lds = kNoField,
             .no_base = 124,
             .no_base_in_flat = 124,
             .no_address = 124,
             .scratch_vgpr_enable = 55},
    .respellings = kRdna3Spellings,
};

constexpr InstructionSet kRdna4Instructions = {
    .formats = formats({{Smem, {0xfc000000, 0xf4000000, 2, 13, 8}},
                        {Vop3, {0xfc000000, 0xd4000000, 2, 16, 10}},
                        {Vop3p, {0xff000000, 0xcc000000, 2, 16, 7}},
                        {Vinterp, {0xff000000, 0xcd000000, 2, 16, 7}},
                        {Ldsdir, {0xff000000, 0xce000000, 1, 20, 2}},
                        {Ds, {0xfc000000, 0xd8000000, 2, 18, 8}},
                        {Mubuf, {0xfc000000, 0xc4000000, 3, 14, 8}},
                        {Mtbuf, {0xfc3c0000, 0xc4200000, 3, 14, 4}},
                        {Mimg, {0xfc000000, 0xd0000000, 3, 14, 8}},
                        {Vsample, {0xfc000000, 0xe4000000, 3, 14, 8}},
                        {Global, {0xff000000, 0xee000000, 3, 14, 8}},
                        {Scratch, {0xff000000, 0xed000000, 3, 14, 8}},
                        {Flat, {0xff000000, 0xec000000, 3, 14, 8}},
                        {Exp, {0xfc000000, 0xf8000000, 2}}}),
    .first_promoted_vop1 = 0x180,
    .exchanges_m0_and_null = true,
    .smem = {.cache = {.scope = 21}, .offset_width = 24},
    .ds = {.gds = 17, .expected_value_last = true, .skips_source_wait = 23},
    .mubuf = kRdna4Buffer,
    .mtbuf = kRdna4Buffer,
    .mimg = rdna4_image(kNoField, 55, kNoField),
    .vsample = rdna4_image(13, 3, 40),
    .flat = {.cache = kScopeBits,
             .offset_width = 24,
             .lds = kNoField,
             .no_base = 124,
             .no_base_in_flat = 124,
             .no_address = 124,
             .scratch_vgpr_enable = 49,
             .offset = 72,
             .address = 64,
             .data = 55,
             .base = 0,
             .destination = 32,
             .has_negative_flat_offsets = true},
    .respellings = kRdna3Spellings,
    .later_respellings = kRdna4Spellings,
};

}  // namespace kiln::enc
