// Transcendental functions, from the IR's few and from polynomials.
//
// Each polynomial is a minimax fit of relative error over [0, 1], by Remez's exchange, lowest power first. Vulkan
// allows the inverse functions 4096 ULP, which is a relative error of 2.4e-4.
#include <numbers>

#include "spirv_in/number.h"

namespace kiln::spirv_in {
namespace {

using std::numbers::pi;

/// atan(t) / t in t², to 4.4e-6.
constexpr double kArcTangent[] = {0.99999563, -0.332994599, 0.19563594, -0.121239116, 0.0574773674, -0.0134804916};
/// asin(x) / x in sqrt(1 - |x|), to 7.2e-6. That variable straightens the vertical tangent at 1, and the factor x keeps
/// the result accurate near 0, so one piece serves the whole range.
constexpr double kArcSine[] = {1.57079581, -1.41394729, 1.5627667, -1.45492104, 1.22372369, -0.688513561, 0.200096033};
/// acos(x) / sqrt(1 - x) in x, to 5.7e-6.
constexpr double kArcCosine[] = {1.57078744, -0.214110814, 0.0845965656, -0.0356434316, 0.0085918058};

/// From here on tanh is 1 in a 32-bit float.
constexpr double kTanhSaturation = 10;

Number polynomial(Number x, std::span<const double> coefficients) {
  Number result = x.real(coefficients.back());
  for (size_t n = coefficients.size() - 1; n-- > 0;) result = result * x + coefficients[n];
  return result;
}

/// The angle in the first quadrant, from the tangent of its distance to the nearer axis.
Number first_quadrant_angle(Number tangent, Number is_steep) {
  const Number angle = tangent * polynomial(tangent * tangent, kArcTangent);
  return choose(is_steep, pi / 2 - angle, angle);
}

/// For a formula in which a minimum removes a NaN, which an exact operation must pass on.
Number with_nan_of(Number result, Number operand) {
  return result.builder->float_flags == 0 ? result : choose(operand(Op::FNe, operand), operand, result);
}

/// π - angle where x is negative.
Number mirrored_left(Number angle, Number x) {
  const Number is_left = x < 0.0;
  return choose(is_left, pi - angle, angle);
}

}  // namespace

Number exponential(Number x) { return (x * std::numbers::log2e)(Op::FExp2); }
Number logarithm(Number x) { return x(Op::FLog2) * std::numbers::ln2; }
Number sine(Number x) { return (x * (0.5 / pi))(Op::FSinTurns); }
Number cosine(Number x) { return (x * (0.5 / pi))(Op::FCosTurns); }

Number arc_sine(Number x) { return x * polynomial((1.0 - magnitude(x))(Op::FSqrt), kArcSine); }

Number arc_cosine(Number x) {
  const Number root = (1.0 - magnitude(x))(Op::FSqrt);
  return mirrored_left(root * polynomial(magnitude(x), kArcCosine), x);
}

Number arc_tangent(Number x) {
  const Number size = magnitude(x);
  const Number tangent = size(Op::FMin, size(Op::FRcp));
  return with_sign_of(first_quadrant_angle(tangent, x.real(1) < size), x);
}

Number arc_tangent_of_ratio(Number y, Number x) {
  const Number rise = magnitude(y);
  const Number run = magnitude(x);
  const Number smaller = rise(Op::FMin, run);
  // The reciprocal of a number beyond 2^126 is flushed to 0, but that of its root is always in range.
  const Number half_way = rise(Op::FMax, run).exactly(Op::FRsq);
  const Number ratio = smaller.exactly(Op::FMul, half_way).exactly(Op::FMul, half_way);
  // Two zeros or two infinities give NaN, which the minimum turns into the diagonal.
  const Number tangent = ratio.exactly(Op::FMin, x.real(1));
  const Number angle = with_sign_of(mirrored_left(first_quadrant_angle(tangent, run < rise), x), y);
  return with_nan_of(with_nan_of(angle, x), y);
}

Number hyperbolic_tangent(Number x) {
  const Number power = (x(Op::FMin, x.real(kTanhSaturation)) * (2 * std::numbers::log2e))(Op::FExp2);
  const Number numerator = power + -1.0;
  const Number quotient = numerator / (power + 1.0);
  if (x.builder->float_flags == 0) return quotient;
  // The quotient of two equal numbers may fall just short of 1, which an infinity must give.
  return with_nan_of(choose(x < kTanhSaturation, quotient, x.real(1)), x);
}

}  // namespace kiln::spirv_in
