// What the float opcodes of the vector unit compute in one lane. Transcendentals are as the host rounds them.
#include <cmath>
#include <numbers>

#include "sim/execute/bits.h"
#include "sim/execute/kernel.h"

namespace kiln::sim {
namespace {

using u32 = uint32_t;
using i32 = int32_t;

// A NaN gives way to the other operand, and -0 is less than +0.
template <class Float>
Float minimum(Float a, Float b) {
  using Bits = std::conditional_t<sizeof(Float) == 4, uint32_t, uint64_t>;
  const auto either_sign = std::bit_cast<Float>(std::bit_cast<Bits>(a) | std::bit_cast<Bits>(b));
  return a == b ? either_sign : int{a < b} | int{std::isnan(b)} ? a : b;
}
template <class Float>
Float maximum(Float a, Float b) {
  return -minimum(-a, -b);
}
// IEEE 754-2019's minimum and maximum, in which a NaN wins.
template <class Float>
Float strict_minimum(Float a, Float b) {
  return std::isunordered(a, b) ? a + b : minimum(a, b);
}
template <class Float>
Float strict_maximum(Float a, Float b) {
  return std::isunordered(a, b) ? a + b : maximum(a, b);
}
template <class Float>
Float median(Float a, Float b, Float c) {
  const bool any_nan = int{std::isnan(a)} | int{std::isnan(b)} | int{std::isnan(c)};
  return any_nan ? minimum(minimum(a, b), c) : maximum(minimum(a, b), minimum(maximum(a, b), c));
}

// Saturates, and takes NaN to 0.
template <class Integer>
constexpr auto to_integer = [](double value) {
  using Limits = std::numeric_limits<Integer>;
  const double clamped = value != value ? 0 : lesser<double>(greater<double>(value, Limits::min()), Limits::max());
  // By way of a signed number, the only conversion that the host's vectors have.
  if constexpr (std::is_same_v<Integer, u32>)
    return static_cast<u32>(static_cast<i32>(std::trunc(clamped) - 0x1p31)) ^ 0x80000000;
  else
    return static_cast<Integer>(static_cast<i32>(clamped));
};

// Whatever the rounding mode.
template <class Float>
Float round_to_even(Float value) {
  const Float whole = std::trunc(value), rest = std::abs(value - whole);
  const bool is_odd = std::trunc(whole / 2) != whole / 2;
  const bool goes_away = int{rest > Float{0.5}} | (int{rest == Float{0.5}} & int{is_odd});
  return goes_away ? whole + std::copysign(Float{1}, value) : whole;
}

template <class Integer>
u32 normalize(double value) {
  const double scaled = std::clamp(value, -1.0, 1.0) * std::numeric_limits<Integer>::max();
  return static_cast<uint16_t>(to_integer<Integer>(round_to_even(scaled)));
}

// Never 1, even for a tiny negative number.
template <class Float>
Float fraction(Float value, Float below_one) {
  const Float result = value - std::floor(value);
  return result > below_one ? below_one : result;
}

// From -0.5 to 0.5.
double part_of_turn(double turns) { return turns - std::floor(turns + 0.5); }

// Folded onto the first quarter turn, so that zeros come out exact.
double sine_of_turns(double turns) {
  const double part = part_of_turn(turns);
  if (part == 0) return turns == 0 ? turns : 0;
  return std::sin(2 * std::numbers::pi * (std::abs(part) <= 0.25 ? part : std::copysign(0.5, part) - part));
}
double cosine_of_turns(double turns) { return sine_of_turns(0.25 - std::abs(part_of_turn(turns))); }

float flush(float value) { return std::bit_cast<float>(flush_denormal(std::bit_cast<u32>(value), false)); }
// The product is rounded, and denormals are flushed whatever the mode.
float unfused(float a, float b, float c) { return flush(flush(flush(a) * flush(b)) + flush(c)); }
double unfused_half(double a, double b, double c, FloatMode mode) {
  const auto flushed = [&](double value) { return from_half(to_half(value, mode.rounding(false), false)); };
  return flushed(flushed(flushed(a) * flushed(b)) + flushed(c));
}
float legacy_fma(float a, float b, float c) { return a == 0 || b == 0 ? 0.0f + c : std::fma(a, b, c); }

template <class Float>
Float scale(Float value, i32 exponent) {
  return std::ldexp(value, std::clamp(exponent, -4096, 4096));
}
constexpr auto exponent_of = [](auto value) {
  int exponent = 0;
  if (std::isfinite(value)) std::frexp(value, &exponent);
  return exponent;
};

struct CubeFace {
  float id, s, t, major;
};
CubeFace cube_face(float x, float y, float z) {
  if (std::abs(z) >= std::abs(x) && std::abs(z) >= std::abs(y))
    return z < 0 ? CubeFace{5, -x, -y, z} : CubeFace{4, x, -y, z};
  if (std::abs(y) >= std::abs(x)) return y < 0 ? CubeFace{3, x, -z, y} : CubeFace{2, x, z, y};
  return x < 0 ? CubeFace{1, z, -y, x} : CubeFace{0, -z, -y, x};
}

// In f32 these flush denormals whatever the mode.
template <class Function>
void add_transcendental(KernelTable& table, std::string_view stems, Function function) {
  table.add_family<1, WideHalf, double>(stems, function);
  table.add_family<1, float>(stems, [](float a) { return flush(Function{}(flush(a))); });
}

// clang-format off
void add_arithmetic(KernelTable& t) {
  constexpr auto fma = [](auto a, auto b, auto c) { return std::fma(a, b, c); };
  t.add_family<2, Half, float, double>("add_ pk_add_", [](auto a, auto b) { return a + b; });
  t.add_family<2, Half, float>("sub_", [](auto a, auto b) { return a - b; });
  t.add_family<2, Half, float>("subrev_", [](auto a, auto b) { return b - a; });
  t.add_family<2, Half, float, double>("mul_ pk_mul_", [](auto a, auto b) { return a * b; });
  t.add_family<3, WideHalf, float, double>("fma_ fmac_ fmamk_ fmaak_ pk_fma_ pk_fmac_", fma);
  t.add<float(float, float, float)>("fma_mix_f32 interp_p1_f32 interp_p2_f32 interp_p1ll_f16 interp_p1lv_f16", fma);
  t.add<Half(float, float, float)>("fma_mixlo_f16 fma_mixhi_f16 interp_p2_f16", fma);
  t.add<float(float, float, float)>("interp_p10_f32 interp_p2_f32_vgpr interp_p10_f16_f32", fma);
  t.add<Half(float, float, float)>("interp_p2_f16_f32", fma);
  constexpr auto mad = [](float a, float b, float c) { return unfused(a, b, c); };
  t.add_family<3, float>("mad_ mac_ madmk_ madak_ mad_mix_", mad);
  t.add<uint16_t(float, float, float, Mode)>("mad_mixlo_f16 mad_mixhi_f16", [](float a, float b, float c, FloatMode mode) {
    return to_half(unfused(a, b, c), mode.rounding(false), false);
  });
  t.add<Half(Half, Half, Half, Mode)>("mad_f16 mac_f16 madmk_f16 madak_f16", [](double a, double b, double c, FloatMode mode) {
    return unfused_half(a, b, c, mode);
  });
  t.add_family<3, float>("mad_legacy_", [](float a, float b, float c) { return flush(a) == 0 || flush(b) == 0 ? unfused(0, 0, c) : unfused(a, b, c); });
  t.add_family<2, float>("mul_legacy_", [](float a, float b) { return a == 0 || b == 0 ? 0 : a * b; });
  t.add_family<3, float>("fma_legacy_ fmac_legacy_", [](float a, float b, float c) { return legacy_fma(a, b, c); });
  t.add<float(u32, u32, float)>("dot2_f32_f16 dot2c_f32_f16", [](u32 a, u32 b, float c) {
    return from_half(a) * from_half(b) + from_half(a >> 16) * from_half(b >> 16) + c;
  });
  t.add_family<2, Half, float, double>("min_ pk_min_", [](auto a, auto b) { return minimum(a, b); });
  t.add_family<2, Half, float, double>("max_ pk_max_", [](auto a, auto b) { return maximum(a, b); });
  t.add_family<3, Half, float>("min3_", [](auto a, auto b, auto c) { return minimum(minimum(a, b), c); });
  t.add_family<3, Half, float>("max3_", [](auto a, auto b, auto c) { return maximum(maximum(a, b), c); });
  t.add_family<3, Half, float>("minmax_", [](auto a, auto b, auto c) { return maximum(minimum(a, b), c); });
  t.add_family<3, Half, float>("maxmin_", [](auto a, auto b, auto c) { return minimum(maximum(a, b), c); });
  t.add_family<2, Half, float, double>("minimum_ pk_minimum_", [](auto a, auto b) { return strict_minimum(a, b); });
  t.add_family<2, Half, float, double>("maximum_ pk_maximum_", [](auto a, auto b) { return strict_maximum(a, b); });
  t.add_family<3, Half, float>("minimum3_", [](auto a, auto b, auto c) { return strict_minimum(strict_minimum(a, b), c); });
  t.add_family<3, Half, float>("maximum3_", [](auto a, auto b, auto c) { return strict_maximum(strict_maximum(a, b), c); });
  t.add_family<3, Half, float>("minimummaximum_", [](auto a, auto b, auto c) { return strict_maximum(strict_minimum(a, b), c); });
  t.add_family<3, Half, float>("maximumminimum_", [](auto a, auto b, auto c) { return strict_minimum(strict_maximum(a, b), c); });
  t.add_family<3, Half, float>("med3_", [](auto a, auto b, auto c) { return median(a, b, c); });
  t.add_family<3, float>("cubeid_", [](float x, float y, float z) { return cube_face(x, y, z).id; });
  t.add_family<3, float>("cubesc_", [](float x, float y, float z) { return cube_face(x, y, z).s; });
  t.add_family<3, float>("cubetc_", [](float x, float y, float z) { return cube_face(x, y, z).t; });
  t.add_family<3, float>("cubema_", [](float x, float y, float z) { return 2 * cube_face(x, y, z).major; });
}

void add_functions(KernelTable& t) {
  t.add_family<1, Half, float, double>("trunc_", [](auto a) { return std::trunc(a); });
  t.add_family<1, Half, float, double>("ceil_", [](auto a) { return std::ceil(a); });
  t.add_family<1, Half, float, double>("floor_", [](auto a) { return std::floor(a); });
  t.add_family<1, Half, float, double>("rndne_", [](auto a) { return round_to_even(a); });
  t.add_family<1, Half>("fract_", [](double a) { return fraction(a, 1 - 0x1p-11); });
  t.add_family<1, float>("fract_", [](float a) { return fraction(a, 1 - 0x1p-24f); });
  t.add_family<1, double>("fract_", [](double a) { return fraction(a, 1 - 0x1p-53); });
  t.add_family<1, Half, float, double>("frexp_mant_", [](auto a) { return scale(a, -exponent_of(a)); });
  t.add<int16_t(Half)>("frexp_exp_i16_f16", exponent_of);
  t.add<i32(float)>("frexp_exp_i32_f32", exponent_of);
  t.add<i32(double)>("frexp_exp_i32_f64", exponent_of);
  constexpr auto ldexp = [](auto a, i32 b) { return scale(a, b); };
  t.add<Half(WideHalf, int16_t)>("ldexp_f16", ldexp);
  t.add<float(float, i32)>("ldexp_f32", ldexp);
  t.add<double(double, i32)>("ldexp_f64", ldexp);
  add_transcendental(t, "rcp_ rcp_iflag_", [](auto a) { return 1 / a; });
  add_transcendental(t, "sqrt_", [](auto a) { return std::sqrt(a); });
  add_transcendental(t, "rsq_", [](double a) { return 1 / std::sqrt(a); });
  add_transcendental(t, "exp_", [](auto a) { return std::exp2(a); });
  add_transcendental(t, "log_", [](auto a) { return std::log2(a); });
  t.add_family<1, Half, float>("sin_", [](double a) { return sine_of_turns(a); });
  t.add_family<1, Half, float>("cos_", [](double a) { return cosine_of_turns(a); });
}

void add_conversions(KernelTable& t) {
  constexpr auto same = [](auto a) { return a; };
  t.add<Half(float)>("cvt_f16_f32", same);
  t.add<Half(uint16_t)>("cvt_f16_u16", same);
  t.add<Half(int16_t)>("cvt_f16_i16", same);
  t.add<float(Half)>("cvt_f32_f16", same);
  t.add<float(double)>("cvt_f32_f64", same);
  t.add<float(u32)>("cvt_f32_u32", same);
  t.add<float(i32)>("cvt_f32_i32", same);
  t.add<float(u32)>("cvt_f32_ubyte0 cvt_f32_ubyte1 cvt_f32_ubyte2 cvt_f32_ubyte3", same);  // The plan picks the byte.
  t.add<float(u32)>("cvt_off_f32_i4", [](u32 a) { return static_cast<float>(sign_extend(a, 4)) / 16; });
  t.add<double(float)>("cvt_f64_f32", same);
  t.add<double(u32)>("cvt_f64_u32", same);
  t.add<double(i32)>("cvt_f64_i32", same);
  t.add<uint16_t(Half)>("cvt_u16_f16", to_integer<uint16_t>);
  t.add<int16_t(Half)>("cvt_i16_f16", to_integer<int16_t>);
  t.add<u32(float)>("cvt_u32_f32", to_integer<u32>);
  t.add<i32(float)>("cvt_i32_f32", to_integer<i32>);
  t.add<u32(double)>("cvt_u32_f64", to_integer<u32>);
  t.add<i32(double)>("cvt_i32_f64", to_integer<i32>);
  t.add<i32(float)>("cvt_flr_i32_f32", [](double a) { return to_integer<i32>(std::floor(a)); });
  t.add<i32(float)>("cvt_rpi_i32_f32", [](double a) { return to_integer<i32>(std::floor(a + 0.5)); });
  t.add<u32(Half)>("cvt_norm_u16_f16", [](double a) { return normalize<uint16_t>(a); });
  t.add<u32(Half)>("cvt_norm_i16_f16", [](double a) { return normalize<int16_t>(a); });
}

void add_packing(KernelTable& t) {
  constexpr auto unorm = [](double a, double b) { return normalize<uint16_t>(a) | normalize<uint16_t>(b) << 16; };
  constexpr auto snorm = [](double a, double b) { return normalize<int16_t>(a) | normalize<int16_t>(b) << 16; };
  constexpr auto halves = [](float a, float b, FloatMode mode) {
    const bool keep = mode.keeps_output_denormals(false);
    return to_half(a, Rounding::TowardZero, keep) | to_half(b, Rounding::TowardZero, keep) << 16;
  };
  t.add<u32(float, float)>("cvt_pknorm_u16_f32", unorm, kHalves);
  t.add<u32(Half, Half)>("cvt_pknorm_u16_f16", unorm, kHalves);
  t.add<u32(float, float)>("cvt_pknorm_i16_f32", snorm, kHalves);
  t.add<u32(Half, Half)>("cvt_pknorm_i16_f16", snorm, kHalves);
  t.add<u32(float, float, Mode)>("cvt_pkrtz_f16_f32", halves, kHalves);
  t.add<u32(float, float)>("cvt_pk_u16_f32", [](float a, float b) { return to_integer<uint16_t>(a) | u32{to_integer<uint16_t>(b)} << 16; }, kHalves);
  t.add<u32(float, float)>("cvt_pk_i16_f32", [](float a, float b) { return (to_integer<int16_t>(a) & 0xffff) | static_cast<u32>(to_integer<int16_t>(b)) << 16; }, kHalves);
  // Compilers pack integers with it too, so the bits of a NaN must survive.
  t.add<u32(u32, u32, Mode)>("pack_b32_f16", [](u32 a, u32 b, FloatMode mode) {
    auto flushed = [&](u32 half) { return mode.keeps_input_denormals(false) || (half & 0x7c00) ? half : half & 0x8000; };
    return flushed(a) | flushed(b) << 16;
  }, kHalves);
  t.add<u32(float, u32, u32)>("cvt_pk_u8_f32", [](float a, u32 b, u32 c) {
    return BitField{static_cast<uint8_t>(b % 4 * 8), 8}.insert({c}, {to_integer<uint8_t>(round_to_even(a))}).value;
  }, bitwise_but(0b011));
}
// clang-format on

template <class Type>
void modify(KernelArguments arguments, enc::OutputModifier omod, bool clamp) {
  // Adding 0 turns -0 into +0.
  constexpr auto scale = [](auto value, u32 doubled_factor) {
    return value * (static_cast<float>(static_cast<i32>(doubled_factor)) / 2) + 0;
  };
  constexpr auto clamp_nan_to_zero = [](auto value) { return minimum<decltype(value)>(value > 0 ? value : 0, 1); };
  constexpr auto clamp_keeping_nan = [](auto value) { return value <= 0 ? 0 : value > 1 ? 1 : value; };
  arguments.sources[0] = {arguments.results[kLowRow], arguments.results[kHighRow]};
  if (omod != enc::OutputModifier::None && !arguments.mode.ignores_omod(std::is_same_v<Type, float>)) {
    arguments.mode.bits &= ~FloatMode::kKeepsOutputDenormals;  // Where omod applies, it flushes them.
    arguments.condition = omod == enc::OutputModifier::Half ? 1 : omod == enc::OutputModifier::Times2 ? 4 : 8;
    kernel::Loop<decltype(scale), Type(Type, Condition)>::run(arguments);
  }
  if (!clamp) return;
  if (arguments.mode.dx10_clamp())
    kernel::Loop<decltype(clamp_nan_to_zero), Type(Type)>::run(arguments);
  else
    kernel::Loop<decltype(clamp_keeping_nan), Type(Type)>::run(arguments);
}

}  // namespace

void add_float_kernels(KernelTable& table) {
  add_arithmetic(table);
  add_functions(table);
  add_conversions(table);
  add_packing(table);
}

void modify_result(enc::OperandType type, enc::Modifiers modifiers, const KernelArguments& arguments) {
  const auto apply = type == enc::OperandType::F32   ? modify<float>
                     : type == enc::OperandType::F64 ? modify<double>
                                                     : modify<Half>;
  apply(arguments, modifiers.omod, modifiers.clamp);
}

}  // namespace kiln::sim
