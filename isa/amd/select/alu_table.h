// Which hardware instruction does which arithmetic operation.
#pragma once

#include <array>

#include "ir/opcode.h"
#include "isa/amd/encoding/opcode.h"

namespace kiln::amd::alu {

using enum enc::Opcode;
using enc::Opcode;
using ir::Op;

inline constexpr Opcode kNo = s_nop;

/// For each size of the first operand.
struct Sized {
  Opcode word = kNo;
  Opcode half = kNo;
  Opcode wide = kNo;
  [[nodiscard]] constexpr Opcode of(uint32_t bits) const {
    return bits == 64 ? wide : bits == 16 && half != kNo ? half : word;
  }
};

struct Row {
  Op op = Op::Nop;
  Opcode scalar = kNo;
  Sized vector;
  Sized opposite;  // Of a comparison.
};

// clang-format off
inline constexpr auto kRows = std::to_array<Row>({
    {Op::IAdd,       s_add_i32,      {v_add_nc_u32}},
    {Op::ISub,       s_sub_i32,      {v_sub_nc_u32}},
    {Op::IMul,       s_mul_i32,      {v_mul_lo_u32}},
    {Op::UMulHigh,   s_mul_hi_u32,   {v_mul_hi_u32}},
    {Op::IMulHigh,   s_mul_hi_i32,   {v_mul_hi_i32}},
    {Op::IDot4,      kNo,            {v_dot4_i32_i8}},
    {Op::UDot4,      kNo,            {v_dot4_u32_u8}},
    {Op::IAbs,       s_abs_i32,      {}},
    {Op::IMin,       s_min_i32,      {v_min_i32}},
    {Op::IMax,       s_max_i32,      {v_max_i32}},
    {Op::UMin,       s_min_u32,      {v_min_u32}},
    {Op::UMax,       s_max_u32,      {v_max_u32}},
    {Op::And,        s_and_b32,      {v_and_b32}},
    {Op::Or,         s_or_b32,       {v_or_b32}},
    {Op::Xor,        s_xor_b32,      {v_xor_b32}},
    {Op::Not,        s_not_b32,      {v_not_b32}},
    {Op::Shl,        s_lshl_b32,     {v_lshlrev_b32}},
    {Op::UShr,       s_lshr_b32,     {v_lshrrev_b32, v_lshrrev_b16}},
    {Op::IShr,       s_ashr_i32,     {v_ashrrev_i32}},
    {Op::UBitField,  s_bfe_u32,      {v_bfe_u32}},
    {Op::IBitField,  s_bfe_i32,      {v_bfe_i32}},
    {Op::BitSelect,  kNo,            {v_bfi_b32}},
    {Op::BitReverse, s_brev_b32,     {v_bfrev_b32}},
    {Op::BitCount,   s_bcnt1_i32_b32, {v_bcnt_u32_b32}},
    {Op::FindLsb,    s_ff1_i32_b32,  {v_ffbl_b32}},
    {Op::UFindMsb,   s_flbit_i32_b32, {v_ffbh_u32}},
    {Op::IFindMsb,   s_flbit_i32,    {v_ffbh_i32}},
    {Op::IEq,        s_cmp_eq_u32,   {v_cmp_eq_u32}, {v_cmp_ne_u32}},
    {Op::INe,        s_cmp_lg_u32,   {v_cmp_ne_u32}, {v_cmp_eq_u32}},
    {Op::ILt,        s_cmp_lt_i32,   {v_cmp_lt_i32}, {v_cmp_ge_i32}},
    {Op::IGe,        s_cmp_ge_i32,   {v_cmp_ge_i32}, {v_cmp_lt_i32}},
    {Op::ULt,        s_cmp_lt_u32,   {v_cmp_lt_u32}, {v_cmp_ge_u32}},
    {Op::UGe,        s_cmp_ge_u32,   {v_cmp_ge_u32}, {v_cmp_lt_u32}},
    {Op::FEq,        kNo, {v_cmp_eq_f32, v_cmp_eq_f16, v_cmp_eq_f64},    {v_cmp_neq_f32, v_cmp_neq_f16, v_cmp_neq_f64}},
    {Op::FNe,        kNo, {v_cmp_neq_f32, v_cmp_neq_f16, v_cmp_neq_f64}, {v_cmp_eq_f32, v_cmp_eq_f16, v_cmp_eq_f64}},
    {Op::FLt,        kNo, {v_cmp_lt_f32, v_cmp_lt_f16, v_cmp_lt_f64},    {v_cmp_nlt_f32, v_cmp_nlt_f16, v_cmp_nlt_f64}},
    {Op::FGe,        kNo, {v_cmp_ge_f32, v_cmp_ge_f16, v_cmp_ge_f64},    {v_cmp_nge_f32, v_cmp_nge_f16, v_cmp_nge_f64}},
    {Op::FAdd,       kNo, {v_add_f32, v_add_f16, v_add_f64}},
    {Op::FMul,       kNo, {v_mul_f32, v_mul_f16, v_mul_f64}},
    {Op::FFma,       kNo, {v_fma_f32, v_fma_f16, v_fma_f64}},
    {Op::FMin,       kNo, {v_min_f32, v_min_f16, v_min_f64}},
    {Op::FMax,       kNo, {v_max_f32, v_max_f16, v_max_f64}},
    {Op::FFloor,     kNo, {v_floor_f32, v_floor_f16, v_floor_f64}},
    {Op::FCeil,      kNo, {v_ceil_f32, v_ceil_f16, v_ceil_f64}},
    {Op::FTrunc,     kNo, {v_trunc_f32, v_trunc_f16, v_trunc_f64}},
    {Op::FRoundEven, kNo, {v_rndne_f32, v_rndne_f16, v_rndne_f64}},
    {Op::FFract,     kNo, {v_fract_f32, v_fract_f16, v_fract_f64}},
    {Op::FRcp,       kNo, {v_rcp_f32, v_rcp_f16, v_rcp_f64}},
    {Op::FSqrt,      kNo, {v_sqrt_f32, v_sqrt_f16, v_sqrt_f64}},
    {Op::FRsq,       kNo, {v_rsq_f32, v_rsq_f16, v_rsq_f64}},
    {Op::FExp2,      kNo, {v_exp_f32, v_exp_f16}},
    {Op::FLog2,      kNo, {v_log_f32, v_log_f16}},
    {Op::FSinTurns,  kNo, {v_sin_f32, v_sin_f16}},
    {Op::FCosTurns,  kNo, {v_cos_f32, v_cos_f16}},
    {Op::FLdexp,     kNo, {v_ldexp_f32, kNo, v_ldexp_f64}},
    {Op::FMantissa,  kNo, {v_frexp_mant_f32, v_frexp_mant_f16, v_frexp_mant_f64}},
    {Op::FExponent,  kNo, {v_frexp_exp_i32_f32, kNo, v_frexp_exp_i32_f64}},
    {Op::FToI,       kNo, {v_cvt_i32_f32, kNo, v_cvt_i32_f64}},
    {Op::FToU,       kNo, {v_cvt_u32_f32, kNo, v_cvt_u32_f64}},
    {Op::UnpackHalf, kNo, {v_cvt_f32_f16}},
});

/// Two integer or two min/max operations in one instruction.
struct Fusion {
  Op outer;
  Op inner;
  Sized opcode;
  bool inner_is_first = false;  // The outer operation does not commute.
};

/// The sources are the inner operation's two, then the outer's other one.
inline constexpr auto kFusions = std::to_array<Fusion>({
    {Op::IAdd, Op::Shl,  {v_lshl_add_u32}},
    {Op::IAdd, Op::IAdd, {v_add3_u32}},
    {Op::IAdd, Op::Xor,  {v_xad_u32}},
    {Op::Shl,  Op::IAdd, {v_add_lshl_u32}, true},
    {Op::Or,   Op::Shl,  {v_lshl_or_b32}},
    {Op::Or,   Op::And,  {v_and_or_b32}},
    {Op::Or,   Op::Or,   {v_or3_b32}},
    {Op::Xor,  Op::Xor,  {v_xor3_b32}},
    {Op::IMin, Op::IMin, {v_min3_i32}},
    {Op::IMax, Op::IMax, {v_max3_i32}},
    {Op::UMin, Op::UMin, {v_min3_u32}},
    {Op::UMax, Op::UMax, {v_max3_u32}},
    {Op::FMin, Op::FMin, {v_min3_f32, v_min3_f16}},
    {Op::FMax, Op::FMax, {v_max3_f32, v_max3_f16}},
    {Op::FMin, Op::FMax, {v_maxmin_f32, v_maxmin_f16}},
    {Op::FMax, Op::FMin, {v_minmax_f32, v_minmax_f16}},
});
// clang-format on

/// For each operation, whether it is the outer one of any fusion.
inline constexpr auto kCanFuse = [] {
  std::array<bool, static_cast<size_t>(Op::Count)> can_fuse{};
  for (const Fusion& fusion : kFusions) can_fuse[static_cast<size_t>(fusion.outer)] = true;
  return can_fuse;
}();

inline constexpr auto kRowOfOp = [] {
  std::array<Row, static_cast<size_t>(Op::Count)> rows{};
  // Spelled out, since GCC 12 zeroes the last rows of a constant array instead of giving them their defaults.
  rows.fill(Row{Op::Nop, kNo, {kNo, kNo, kNo}, {kNo, kNo, kNo}});
  for (const Row& row : kRows) rows[static_cast<size_t>(row.op)] = row;
  return rows;
}();

constexpr const Row& row(Op op) { return kRowOfOp[static_cast<size_t>(op)]; }

}  // namespace kiln::amd::alu
