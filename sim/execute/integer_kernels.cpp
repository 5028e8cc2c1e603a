// What the integer and bit opcodes of the vector unit compute in one lane.
#include "sim/execute/bits.h"
#include "sim/execute/kernel.h"

namespace kiln::sim {
namespace {

using u16 = uint16_t;
using i16 = int16_t;
using u32 = uint32_t;
using i32 = int32_t;
using u64 = uint64_t;
using i64 = int64_t;

constexpr i64 signed_24(u32 value) { return sign_extend(value, 24); }
constexpr i64 unsigned_24(u32 value) { return value & 0xffffff; }
constexpr WithCarry<u32> sum_of(u32 a, u32 b, u32 carry = 0) {
  const u32 sum = a + b + carry;
  return {sum, ((a & b) | ((a | b) & ~sum)) >> 31 != 0};
}
constexpr WithCarry<u32> difference_of(u32 a, u32 b, u32 borrow = 0) {
  const u32 difference = a - b - borrow;
  return {difference, ((~a & b) | ((~a | b) & difference)) >> 31 != 0};
}

// Unlike std::popcount, this vectorises.
constexpr u32 count_ones(u32 bits) {
  const u32 pairs = bits - (bits >> 1 & 0x55555555), nibbles = (pairs & 0x33333333) + (pairs >> 2 & 0x33333333);
  const u32 bytes = (nibbles + (nibbles >> 4)) & 0x0f0f0f0f, halves = bytes + (bytes >> 8);
  return (halves + (halves >> 16)) & 0xff;
}

// Adds up `term` of the corresponding fields of two dwords.
template <unsigned Width, bool Signed, class Term>
constexpr i64 sum_fields(u32 a, u32 b, Term term) {
  i64 sum = 0;
  for (uint8_t shift = 0; shift < 32; shift += Width) {
    const BitField field{shift, Width, Signed};
    sum += term(i64{static_cast<i32>(field.extract(a))}, i64{static_cast<i32>(field.extract(b))});
  }
  return sum;
}
constexpr auto distance = [](i64 a, i64 b) { return a > b ? a - b : b - a; };
constexpr auto product = [](i64 a, i64 b) { return a * b; };

template <unsigned Width, bool Signed>
constexpr auto dot = [](u32 a, u32 b, i64 c) { return sum_fields<Width, Signed>(a, b, product) + c; };

// Bits 0 and 1 of `signs` say whether the fields of each source are signed.
template <unsigned Width>
constexpr auto mixed_dot = [](u32 a, u32 b, i64 c, u32 signs) {
  const auto value = [&](i64 field, unsigned source) {
    return signs >> source & 1 ? sign_extend(field, Width) : field;
  };
  return sum_fields<Width, false>(a, b, [&](i64 x, i64 y) { return value(x, 0) * value(y, 1); }) + c;
};

constexpr u32 permute_bytes(u32 high, u32 low, u32 selectors) {
  const u64 bytes = u64{high} << 32 | low;
  u32 result = 0;
  for (unsigned shift = 0; shift < 32; shift += 8) {
    const u32 selector = selectors >> shift & 0xff;
    const u64 byte = selector < 8    ? bytes >> 8 * selector
                     : selector < 12 ? 0 - (bytes >> (16 * (selector - 8) + 15) & 1)
                     : selector > 12 ? 0xff
                                     : 0;
    result |= static_cast<u32>(byte & 0xff) << shift;
  }
  return result;
}

constexpr u32 average_bytes(u32 a, u32 b, u32 round_up) {
  u32 result = 0;
  for (unsigned shift = 0; shift < 32; shift += 8)
    result |= ((a >> shift & 0xff) + (b >> shift & 0xff) + (round_up >> shift & 1)) / 2 << shift;
  return result;
}

template <class Narrow>
constexpr u32 pack_saturated(i64 low, i64 high) {
  using Limits = std::numeric_limits<Narrow>;
  auto narrow = [](i64 value) {
    return static_cast<std::make_unsigned_t<Narrow>>(std::clamp<i64>(value, Limits::min(), Limits::max()));
  };
  return narrow(low) | u32{narrow(high)} << 8 * sizeof(Narrow);
}

// An opcode that wraps, or with clamp saturates; the function computes in 64 bits.
template <class Output, class... Inputs, class Function>
void add_clampable(KernelTable& table, std::string_view mnemonics, Function function, Spread spread = {}) {
  table.add<Output(Inputs...)>(mnemonics, function, spread);
  table.add_saturating<Saturated<Output>(Inputs...)>(mnemonics, function);
}

// The function gives a sum or a difference. With clamp, one that carries becomes `kLimit`.
template <u32 kLimit, class... Inputs, class Function>
void add_carrying(KernelTable& table, std::string_view mnemonics, Function function) {
  table.add<WithCarry<u32>(Inputs...)>(mnemonics, function, kUpward);
  table.add_saturating<WithCarry<u32>(Inputs...)>(mnemonics, [](Inputs... inputs) {
    const auto [value, carry] = Function{}(inputs...);
    return WithCarry<u32>{carry ? kLimit : value, carry};
  });
}

// clang-format off
void add_sums(KernelTable& t) {
  constexpr auto add = [](i64 a, i64 b) { return a + b; };
  constexpr auto subtract = [](i64 a, i64 b) { return a - b; };
  add_clampable<u32, u32, u32>(t, "add_nc_u32", add, kUpward);
  add_clampable<i32, i32, i32>(t, "add_nc_i32", add, kUpward);
  add_clampable<u16, u16, u16>(t, "add_nc_u16 pk_add_u16", add, kUpward);
  add_clampable<i16, i16, i16>(t, "add_nc_i16 pk_add_i16", add, kUpward);
  add_clampable<u32, u32, u32>(t, "sub_nc_u32", subtract, kUpward);
  add_clampable<i32, i32, i32>(t, "sub_nc_i32", subtract, kUpward);
  add_clampable<u16, u16, u16>(t, "sub_nc_u16 pk_sub_u16", subtract, kUpward);
  add_clampable<i16, i16, i16>(t, "sub_nc_i16 pk_sub_i16", subtract, kUpward);
  add_clampable<u16, u16, u16>(t, "subrev_nc_u16", [](i64 a, i64 b) { return b - a; }, kUpward);
  add_clampable<u32, u32, u32>(t, "subrev_nc_u32", [](i64 a, i64 b) { return b - a; }, kUpward);
  add_carrying<~0u, u32, u32>(t, "add_co_u32", [](u32 a, u32 b) { return sum_of(a, b); });
  add_carrying<0, u32, u32>(t, "sub_co_u32", [](u32 a, u32 b) { return difference_of(a, b); });
  add_carrying<0, u32, u32>(t, "subrev_co_u32", [](u32 a, u32 b) { return difference_of(b, a); });
  add_carrying<~0u, u32, u32, u32>(t, "add_co_ci_u32", [](u32 a, u32 b, u32 c) { return sum_of(a, b, c); });
  add_carrying<0, u32, u32, u32>(t, "sub_co_ci_u32", [](u32 a, u32 b, u32 c) { return difference_of(a, b, c); });
  add_carrying<0, u32, u32, u32>(t, "subrev_co_ci_u32", [](u32 a, u32 b, u32 c) { return difference_of(b, a, c); });
  t.add<u32(u32, u32, u32)>("add3_u32", [](u32 a, u32 b, u32 c) { return a + b + c; }, kUpward);
  t.add<u32(u32, u32, u32)>("xad_u32", [](u32 a, u32 b, u32 c) { return (a ^ b) + c; }, kUpward);
  t.add<u32(u32, u32, u32)>("lshl_add_u32", [](u32 a, u32 b, u32 c) { return (a << (b & 31)) + c; }, {Spread::Rule::Upward, 0b010});
  t.add<u32(u32, u32, u32)>("add_lshl_u32", [](u32 a, u32 b, u32 c) { return (a + b) << (c & 31); }, {Spread::Rule::Upward, 0b100});
  add_clampable<u32, u32, u32, u32>(t, "sad_u32", [](i64 a, i64 b, i64 c) { return distance(a, b) + c; });
  add_clampable<u32, u32, u32, u32>(t, "sad_u16", [](u32 a, u32 b, i64 c) { return sum_fields<16, false>(a, b, distance) + c; });
  add_clampable<u32, u32, u32, u32>(t, "sad_u8", [](u32 a, u32 b, i64 c) { return sum_fields<8, false>(a, b, distance) + c; });
  add_clampable<u32, u32, u32, u32>(t, "sad_hi_u8", [](u32 a, u32 b, i64 c) { return (sum_fields<8, false>(a, b, distance) << 16) + c; });
  add_clampable<u32, u32, u32, u32>(t, "msad_u8", [](u32 a, u32 b, i64 c) {
    return sum_fields<8, false>(a, b, [](i64 x, i64 reference) { return reference ? distance(x, reference) : 0; }) + c;
  });
  t.add<u32(u32, u32, u32)>("lerp_u8", [](u32 a, u32 b, u32 c) { return average_bytes(a, b, c); });
}

void add_products(KernelTable& t) {
  constexpr auto multiply_add = [](i64 a, i64 b, i64 c) { return a * b + c; };
  t.add<u32(u32, u32)>("mul_lo_u32", [](u32 a, u32 b) { return a * b; }, kUpward);
  t.add<u32(u32, u32)>("mul_hi_u32", [](u64 a, u64 b) { return a * b >> 32; });
  t.add<u32(i32, i32)>("mul_hi_i32", [](i64 a, i64 b) { return a * b >> 32; });
  add_clampable<u16, u16, u16>(t, "mul_lo_u16 pk_mul_lo_u16", product, kUpward);
  add_clampable<u32, u32, u32>(t, "mul_u32_u24", [](u32 a, u32 b) { return unsigned_24(a) * unsigned_24(b); }, kUpward);
  add_clampable<i32, u32, u32>(t, "mul_i32_i24", [](u32 a, u32 b) { return signed_24(a) * signed_24(b); }, kUpward);
  t.add<u32(u32, u32)>("mul_hi_u32_u24", [](u32 a, u32 b) { return unsigned_24(a) * unsigned_24(b) >> 32; });
  t.add<u32(u32, u32)>("mul_hi_i32_i24", [](u32 a, u32 b) { return signed_24(a) * signed_24(b) >> 32; });
  add_clampable<u32, u32, u32, u32>(t, "mad_u32_u24", [](u32 a, u32 b, i64 c) { return unsigned_24(a) * unsigned_24(b) + c; }, kUpward);
  add_clampable<i32, u32, u32, i32>(t, "mad_i32_i24", [](u32 a, u32 b, i64 c) { return signed_24(a) * signed_24(b) + c; }, kUpward);
  add_clampable<u16, u16, u16, u16>(t, "mad_u16 pk_mad_u16", multiply_add, kUpward);
  add_clampable<i16, i16, i16, i16>(t, "mad_i16 pk_mad_i16", multiply_add, kUpward);
  add_clampable<u32, u16, u16, u32>(t, "mad_u32_u16", multiply_add, kUpward);
  add_clampable<i32, i16, i16, i32>(t, "mad_i32_i16", multiply_add, kUpward);
  t.add<WithCarry<u64>(u32, u32, u64)>("mad_u64_u32", [](u64 a, u64 b, u64 c) { return WithCarry<u64>{a * b + c, a * b + c < c}; }, kUpward);
  // Its carry is bit 64 of the signed sum.
  t.add<WithCarry<u64>(i32, i32, i64)>("mad_i64_i32", [](i64 a, i64 b, i64 c) {
    const u64 sum = static_cast<u64>(a * b) + static_cast<u64>(c);
    return WithCarry<u64>{sum, ((a * b < 0) != (c < 0)) != (sum < static_cast<u64>(c))};
  }, kUpward);
  add_clampable<i32, u32, u32, i32>(t, "dot2_i32_i16", dot<16, true>);
  add_clampable<u32, u32, u32, u32>(t, "dot2_u32_u16", dot<16, false>);
  add_clampable<i32, u32, u32, i32>(t, "dot4_i32_i8 dot4c_i32_i8", dot<8, true>);
  add_clampable<u32, u32, u32, u32>(t, "dot4_u32_u8", dot<8, false>, {Spread::Rule::ProbeWhole});
  add_clampable<i32, u32, u32, i32>(t, "dot8_i32_i4", dot<4, true>);
  add_clampable<i32, u32, u32, i32, Condition>(t, "dot4_i32_iu8", mixed_dot<8>);
  add_clampable<i32, u32, u32, i32, Condition>(t, "dot8_i32_iu4", mixed_dot<4>);
  add_clampable<u32, u32, u32, u32>(t, "dot8_u32_u4", dot<4, false>);
}

void add_choices(KernelTable& t) {
  t.add<u32(u32)>("mov_b32 mov_b16 cvt_u32_u16 permlane16_b32 permlanex16_b32 permlane64_b32 interp_mov_f32", [](u32 a) { return a; }, kSelect);
  t.add<u32(u32, u32, u32)>("cndmask_b32 cndmask_b16", [](u32 a, u32 b, u32 c) { return (b & (0 - c)) | (a & (c - 1)); }, kSelect);
  t.add_family<2, u16, i16, u32, i32>("min_ pk_min_", [](auto a, auto b) { return a < b ? a : b; });
  t.add_family<2, u16, i16, u32, i32>("max_ pk_max_", [](auto a, auto b) { return a > b ? a : b; });
  t.add_family<3, u16, i16, u32, i32>("min3_", [](auto a, auto b, auto c) { return std::min(std::min(a, b), c); });
  t.add_family<3, u16, i16, u32, i32>("max3_", [](auto a, auto b, auto c) { return std::max(std::max(a, b), c); });
  t.add_family<3, u16, i16, u32, i32>("med3_", [](auto a, auto b, auto c) { return std::max(std::min(a, b), std::min(std::max(a, b), c)); });
  t.add_family<3, u32, i32>("minmax_", [](auto a, auto b, auto c) { return std::max(std::min(a, b), c); });
  t.add_family<3, u32, i32>("maxmin_", [](auto a, auto b, auto c) { return std::min(std::max(a, b), c); });
  t.add<i32(i16)>("cvt_i32_i16", [](i16 a) { return a; }, kBitwise);
  t.add<u32(u32, u32)>("cvt_pk_u16_u32", [](u32 a, u32 b) { return pack_saturated<u16>(a, b); }, kHalves);
  t.add<u32(i32, i32)>("cvt_pk_i16_i32", [](i32 a, i32 b) { return pack_saturated<i16>(a, b); }, kHalves);
  t.add<u32(u32)>("sat_pk_u8_i16", [](u32 a) { return pack_saturated<uint8_t>(sign_extend(a, 16), sign_extend(a >> 16, 16)); });
}

void add_logic(KernelTable& t) {
  t.add<u32(u32)>("not_b32 not_b16", [](u32 a) { return ~a; }, kBitwise);
  t.add<u32(u32, u32)>("and_b32 and_b16", [](u32 a, u32 b) { return a & b; }, kBitwise);
  t.add<u32(u32, u32)>("or_b32 or_b16", [](u32 a, u32 b) { return a | b; }, kBitwise);
  t.add<u32(u32, u32)>("xor_b32 xor_b16", [](u32 a, u32 b) { return a ^ b; }, kBitwise);
  t.add<u32(u32, u32)>("xnor_b32", [](u32 a, u32 b) { return ~(a ^ b); }, kBitwise);
  t.add<u32(u32, u32, u32)>("or3_b32", [](u32 a, u32 b, u32 c) { return a | b | c; }, kBitwise);
  t.add<u32(u32, u32, u32)>("xor3_b32", [](u32 a, u32 b, u32 c) { return a ^ b ^ c; }, kBitwise);
  t.add<u32(u32, u32, u32)>("and_or_b32", [](u32 a, u32 b, u32 c) { return (a & b) | c; }, kBitwise);
  t.add<u32(u32, u32, u32)>("bfi_b32", [](u32 a, u32 b, u32 c) { return (a & b) | (~a & c); }, kBitwise);
  t.add<u32(u32)>("bfrev_b32", [](u32 a) { return reverse_bits(a); }, kBitwise);
  t.add<u32(u32)>("ffbl_b32", [](u32 a) { return find_lowest_one(a); });
  t.add<u32(u32)>("ffbh_u32", [](u32 a) { return find_highest_one(a, 32); });
  t.add<u32(i32)>("ffbh_i32", [](i32 a) { return find_highest_unlike_sign(a, 32); });
  t.add<u32(u32, u32)>("bcnt_u32_b32", [](u32 a, u32 b) { return count_ones(a) + b; });
  t.add<u32(u32, u32, LaneNumber)>("mbcnt_lo_u32_b32", [](u32 a, u32 b, u32 lane) { return count_ones(a & (lane < 32 ? (1u << lane % 32) - 1 : ~0u)) + b; });
  t.add<u32(u32, u32, LaneNumber)>("mbcnt_hi_u32_b32", [](u32 a, u32 b, u32 lane) { return count_ones(a & (lane < 32 ? 0 : (1u << lane % 32) - 1)) + b; });
}

void add_shifts(KernelTable& t) {
  constexpr auto left = [](u32 count, auto value) { return value << (count & (8 * sizeof value - 1)); };
  constexpr auto right = [](u32 count, auto value) { return value >> (count & (8 * sizeof value - 1)); };
  constexpr Spread kCountFirst = bitwise_but(0b001), kCountLast = bitwise_but(0b100), kFieldLast = bitwise_but(0b110);
  t.add<u16(u32, u16)>("lshlrev_b16 pk_lshlrev_b16", left, kCountFirst);
  t.add<u32(u32, u32)>("lshlrev_b32", left, kCountFirst);
  t.add<u64(u32, u64)>("lshlrev_b64", left, kCountFirst);
  t.add<u16(u32, u16)>("lshrrev_b16 pk_lshrrev_b16", right, kCountFirst);
  t.add<u32(u32, u32)>("lshrrev_b32", right, kCountFirst);
  t.add<u64(u32, u64)>("lshrrev_b64", right, kCountFirst);
  t.add<i16(u32, i16)>("ashrrev_i16 pk_ashrrev_i16", right, kCountFirst);
  t.add<i32(u32, i32)>("ashrrev_i32", right, kCountFirst);
  t.add<i64(u32, i64)>("ashrrev_i64", right, kCountFirst);
  t.add<u32(u32, u32, u32)>("lshl_or_b32", [](u32 a, u32 b, u32 c) { return a << (b & 31) | c; }, bitwise_but(0b010));
  t.add<u32(u32, u32, u32)>("bfe_u32", [](u32 a, u32 b, u32 c) { return a >> (b & 31) & ((1u << (c & 31)) - 1); }, kFieldLast);
  t.add<u32(i32, u32, u32)>("bfe_i32", [](i32 a, u32 b, u32 c) {
    const u32 unused = (32 - c) & 31, field = static_cast<u32>(a >> (b & 31)) << unused;
    return c & 31 ? static_cast<i32>(field) >> unused : 0;
  }, kFieldLast);
  t.add<u32(u32, u32)>("bfm_b32", [](u32 a, u32 b) { return ((1u << (a & 31)) - 1) << (b & 31); });
  t.add<u32(u32, u32, u32)>("alignbit_b32", [](u64 a, u32 b, u32 c) { return (a << 32 | b) >> (c & 31); }, kCountLast);
  t.add<u32(u32, u32, u32)>("alignbyte_b32", [](u64 a, u32 b, u32 c) { return (a << 32 | b) >> 8 * (c & 3); }, kCountLast);
  t.add<u32(u32, u32, u32)>("perm_b32", [](u32 a, u32 b, u32 c) { return permute_bytes(a, b, c); }, kCountLast);
}
// clang-format on

}  // namespace

void add_integer_kernels(KernelTable& table) {
  add_sums(table);
  add_products(table);
  add_choices(table);
  add_logic(table);
  add_shifts(table);
}

}  // namespace kiln::sim
