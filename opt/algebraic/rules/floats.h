// Float arithmetic. Negation and absolute value are free on an operand, saturation is free on a result, and a product
// that is only added to something is free too.
//
// No rule may make a step that overflows or underflows where the steps as written do not. That forbids most regrouping:
// (a * s) * t is in range for many values for which s * t is not. A result with `ffma` relies on its exact product.
#pragma once

#include "opt/algebraic/rule.h"

namespace kiln::opt::rules {

// clang-format off
inline constexpr RuleText kFloatRules[] = {
    {"fadd(x, -0.0) -> x"},
    {"fadd(x, 0.0) -> x", kZeroSign},
    {"fadd(x, x) -> fmul(x, 2.0)"},
    {"fmul(x, 1.0) -> x"},
    {"fmul(x, -1.0) -> fneg(x)"},
    {"fmul(x, {0.0|-0.0}) -> 0.0", kSpecials},
    {"fadd(x, fneg(x)) -> 0.0", kNaN | kInfinity},
    {"fadd(fadd(x, y), fneg(x)) -> y", kRounding | kSpecials},
    {"fadd(fadd(fneg(x), y), x) -> y", kRounding | kSpecials},
    {"fadd(x, fneg(fadd(x, y))) -> fneg(y)", kRounding | kSpecials},
    // A mix of x and x + y.
    {"fadd(fadd(x, fneg(fmul(x, t))), fmul(fadd(x, y), t)) -> ffma(y, t, x)", kRounding | kSpecials},
    {"ffma(x, {1.0|-1.0}, z) -> fadd(fmul(x, {1.0|-1.0}), z)"},
    {"ffma(x, 0.0, z) -> z", kSpecials},
    {"ffma(x, y, 0.0) -> fmul(x, y)", kZeroSign},
    {"ffma(A, B, z) -> fadd(fmul(A, B), z) if is_normal(fmul(A, B))", kRounding},

    // A negation moves into a constant or outwards, so that products that differ only in sign are made once.
    {"fneg(fneg(x)) -> x"},
    {"fabs({fneg|fabs}(x)) -> fabs(x)"},
    {"fabs(x) -> x if fge(lowest(x), 0.0)", kNaN | kZeroSign},
    {"fmul(fneg(x), A) -> fmul(x, fneg(A))"},
    {"fmul(fneg(x), y) -> fneg(fmul(x, y))"},
    {"fmul(fabs(x), fabs(x)) -> fmul(x, x)"},
    {"frcp(fneg(x)) -> fneg(frcp(x))"},
    {"fcos_turns({fneg|fabs}(x)) -> fcos_turns(x)", kRounding | kZeroSign},
    {"fneg(fmul!(x, A)) -> fmul(x, fneg(A))"},
    {"fadd(fneg(x), fneg(y)) -> fneg(fadd(x, y))", kZeroSign},
    {"fmul(fsign(x), fabs(x)) -> x", kNaN | kZeroSign},
    {"fmul(fsign(x), x) -> fabs(x)", kNaN | kZeroSign},

    // Constants meet, unless that takes them out of range.
    {"fmul(fmul(x, A), B) -> fmul(x, fmul(A, B)) if is_normal(fmul(A, B))", kRounding},
    {"fadd(fmul(x, A), fmul(x, B)) -> fmul(x, fadd(A, B)) if is_normal(fadd(A, B))", kRounding | kSpecials},
    {"fadd(fmul(x, A), x) -> fmul(x, fadd(A, 1.0))", kRounding | kSpecials},
    // Where the inner sum is zero, the result must stay as it was. Shaders write 1 - x + 1e-10 to keep clear of zero.
    {"fadd(fadd(x, A), B) -> fadd(x, fadd(A, B)) if feq(fadd(fadd(A, B), fneg(A)), B)", kRounding | kZeroSign},
    {"fadd(fneg(fadd(x, A)), B) -> fadd(fneg(x), fadd(B, fneg(A))) if feq(fadd(fadd(B, fneg(A)), A), B)",
     kRounding | kZeroSign},
    {"fadd(fmul!(fadd!(x, A), B), C) -> ffma(x, B, ffma(A, B, C))"
     " if feq(ffma(fneg(A), B, ffma(A, B, C)), C), is_normal(ffma(A, B, C))", kRounding | kSpecials},
    {"fmul(fadd!(x, A), B) -> ffma(x, B, fmul(A, B))"
     " if or(only_scales(A), only_scales(B)), is_normal(fmul(A, B))", kRounding | kZeroSign},
    // An infinite y would be subtracted from itself. A ray meets a box at (1 - origin) / direction, which can be that.
    {"fmul(fadd!(x, {1.0|-1.0}), y) -> ffma(x, y, fmul(y, {1.0|-1.0})) if not(is_product(x)), is_bounded(y)",
     kRounding | kNaN | kZeroSign},
    {"fmul(fadd!(fmul(x, A), B), C) -> ffma(x, fmul(A, C), fmul(B, C))"
     " if is_normal(fmul(A, C)), is_normal(fmul(B, C))", kRounding | kZeroSign},
    {"fmul(ffma!(x, A, B), C) -> ffma(x, fmul(A, C), fmul(B, C))"
     " if is_normal(fmul(A, C)), is_normal(fmul(B, C))", kRounding | kZeroSign},
    {"ffma(fmul(x, A), B, z) -> ffma(x, fmul(A, B), z) if is_normal(fmul(A, B))", kRounding},
    // The components of a normalised vector share the scaled root, which uses only half the range of exponents.
    {"root = {frsq|fsqrt}(y:32); fmul(fmul!(x, root), A) -> fmul(x, fmul(root, A))"
     " if flt(0.001, fabs(A)), flt(fabs(A), 1000.0)", kRounding},

    // A minimum, a maximum or a clamp against a number removes a NaN, and shaders use them for just that. So these
    // rules give what the hardware would for a NaN, or ask that there be none.
    {"{fmin|fmax}(x, x) -> x"},
    {"inner = {fmin|fmax}(x, y); {fmin|fmax}(inner, x) -> inner"},
    {"{fmin|fmax}({fmin|fmax}(x, A), B) -> {fmin|fmax}(x, {fmin|fmax}(A, B))"},
    {"fmax(x, fneg(x)) -> fabs(x)"},
    {"fmin(x, fneg(x)) -> fneg(fabs(x))"},
    {"fmin(fmax(x, 0.0), 1.0) -> fsat(x)"},
    {"fmax(fmin(x, B), A) -> fmin(fmax(x, A), B) if flt(A, B), is_number(x)"},
    {"fmin(x, A) -> A if fge(lowest(x), A)", kZeroSign},
    {"fmax(x, A) -> A if fge(A, highest(x))", kZeroSign},
    {"fmax(x, A) -> x if fge(lowest(x), A), is_number(x)", kZeroSign},
    {"fmin(x, A) -> x if fge(A, highest(x)), is_number(x)", kZeroSign},
    {"fmin(x, 1.0) -> fsat(x) if fge(lowest(x), 0.0), is_number(x)", kZeroSign},
    {"fmax(x, 0.0) -> fsat(x) if fge(1.0, highest(x))"},
    {"fadd(fneg!(fsat!(x)), 1.0) -> fsat(fadd(fneg(x), 1.0)) if is_number(x)"},
    {"fsat(fsat(x)) -> fsat(x)"},
    {"fsat(fmax(x, A)) -> fsat(x) if fge(0.0, A)"},
    {"fsat(fmin(x, A)) -> fsat(x) if fge(A, 1.0), is_number(x)"},
    {"fsat(x) -> x if fge(lowest(x), 0.0), fge(1.0, highest(x)), is_number(x)", kZeroSign},

    {"frcp(frcp(x)) -> x", kRounding},
    {"frcp({fsqrt|frsq}(x)) -> {frsq|fsqrt}(x)", kRounding},
    {"{fsqrt|frsq}(frcp(x)) -> {frsq|fsqrt}(x)", kRounding | kSpecials},
    {"fmul(x, frcp(x)) -> 1.0", kRounding | kSpecials},
    {"fmul(fmul(x, y), frcp(x)) -> y", kRounding | kSpecials},
    {"fmul(fmul(y, frcp(x)), x) -> y", kRounding | kSpecials},
    {"fmul(x, frsq!(x)) -> fsqrt(x)", kRounding | kSpecials},
    {"root = fsqrt(x); fmul(root, root) -> x", kRounding | kSpecials},
    {"root = frsq(x); fmul(root, root) -> frcp(x)", kRounding | kSpecials},
    {"fsqrt(fmul(x, x)) -> fabs(x)", kRounding},
    // A vector that is normalised twice. In 16 bits the first length is often too coarse to do without the second.
    {"s = frsq(fadd(fadd(fmul(x:32, x), fmul(y, y)), fmul(z, z))); a = fmul(x, s); b = fmul(y, s); c = fmul(z, s);"
     "frsq(fadd(fadd(fmul(a, a), fmul(b, b)), fmul(c, c))) -> 1.0", kRounding | kSpecials},

    // A power is exp2(log2(x) * y).
    {"fexp2(flog2(x)) -> x", kRounding | kSpecials},
    {"flog2(fexp2(x)) -> x", kRounding | kZeroSign},
    {"fexp2(fneg(flog2(x))) -> frcp(x)", kRounding | kSpecials},
    {"fexp2(fmul(flog2(x), {0.5|-0.5})) -> {fsqrt|frsq}(x)", kRounding | kSpecials},
    {"fexp2(fmul(flog2(x), 0.25)) -> fsqrt(fsqrt(x))", kRounding | kSpecials},
    {"fexp2(fmul(flog2(x), 1.5)) -> fmul(fsqrt(x), x)", kRounding | kSpecials},
    {"fexp2(fmul(flog2(x), 2.0)) -> fmul(x, x)", kRounding | kNaN},
    {"fexp2(fmul(flog2(x), -2.0)) -> inverse = frcp(x); fmul(inverse, inverse)", kRounding | kNaN},
    {"fexp2(fmul(flog2(x), {3.0|4.0})) -> x2 = fmul(x, x); fmul(x2, {x|x2})", kRounding | kSpecials},
    {"fexp2(fmul(flog2(x), {5.0|6.0|8.0})) -> x2 = fmul(x, x); x4 = fmul(x2, x2); fmul(x4, {x|x2|x4})",
     kRounding | kSpecials},
    // A highlight's high power would turn a negative cosine into light, where the logarithm's NaN is clamped away.
    {"fexp2(fmul(flog2(x), {9.0|10.0|12.0|16.0})) -> x2 = fmul(x, x); x4 = fmul(x2, x2); x8 = fmul(x4, x4);"
     "fmul(x8, {x|x2|x4|x8}) if fge(lowest(x), 0.0)", kRounding | kSpecials},
    {"fexp2(fmul(flog2(x), {20.0|24.0|32.0})) -> x2 = fmul(x, x); x4 = fmul(x2, x2); x8 = fmul(x4, x4);"
     "x16 = fmul(x8, x8); fmul(x16, {x4|x8|x16}) if fge(lowest(x), 0.0)", kRounding | kSpecials},
    {"frcp(fexp2!(x)) -> fexp2(fneg(x))", kRounding},
    {"{fsqrt|frsq}(fexp2!(x)) -> fexp2(fmul(x, {0.5|-0.5}))", kRounding},
    {"fmul(fexp2!(x), fexp2!(y)) -> fexp2(fadd(x, y))", kRounding},
    {"flog2({fsqrt|frsq|frcp}!(x)) -> fmul(flog2(x), {0.5|-0.5|-1.0})", kRounding | kSpecials},
    {"fldexp(x, 0) -> x"},
};
// clang-format on

}  // namespace kiln::opt::rules
