// Float arithmetic. Negation and absolute value are free on an operand, saturation is free on a result, and a product
// that is only added to something is free too.
#pragma once

#include "opt/algebraic/rule.h"

namespace kiln::opt::rules {

// clang-format off
inline constexpr RuleText kFloatRules[] = {
    {"fadd(x, -0.0) -> x"},
    {"fadd(x, 0.0) -> x", kZeroSign},
    {"fmul(x, 1.0) -> x"},
    {"fmul(x, -1.0) -> fneg(x)"},
    {"fmul(x, {0.0|-0.0}) -> 0.0", kSpecials},
    {"fadd(x, fneg(x)) -> 0.0", kNaN | kInfinity},
    {"fadd(fadd(x, y), fneg(x)) -> y", kRounding | kSpecials},
    {"fadd(fadd(fneg(x), y), x) -> y", kRounding | kSpecials},
    {"fadd(x, fneg(fadd(x, y))) -> fneg(y)", kRounding | kSpecials},
    {"ffma(x, {1.0|-1.0}, z) -> fadd(fmul(x, {1.0|-1.0}), z)"},
    {"ffma(x, 0.0, z) -> z", kSpecials},
    {"ffma(x, y, 0.0) -> fmul(x, y)", kZeroSign},
    {"ffma(A, B, z) -> fadd(fmul(A, B), z)", kRounding},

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
    {"fmul(fmul!(x, A), fmul!(y, B)) -> fmul(fmul(x, y), fmul(A, B)) if is_normal(fmul(A, B))", kRounding},
    {"fmul(fmul!(fmul!(x, A), y), B) -> fmul(fmul(x, y), fmul(A, B)) if is_normal(fmul(A, B))", kRounding},
    {"fmul(fadd(x, x), A) -> fmul(x, fadd(A, A)) if is_normal(fadd(A, A))", kRounding},
    {"fadd(fadd(x, A), B) -> fadd(x, fadd(A, B))", kRounding | kZeroSign},
    {"fadd(fneg(fadd(x, A)), B) -> fadd(fneg(x), fadd(B, fneg(A)))", kRounding | kZeroSign},
    {"fadd(fadd!(x, A), fadd!(y, B)) -> fadd(fadd(x, y), fadd(A, B))", kRounding | kZeroSign},
    {"fadd(fadd!(fadd!(x, A), y), B) -> fadd(fadd(x, y), fadd(A, B))", kRounding | kZeroSign},
    {"fadd(fmul(x, A), fmul(x, B)) -> fmul(x, fadd(A, B))", kRounding | kSpecials},
    {"fadd(fmul(x, A), x) -> fmul(x, fadd(A, 1.0))", kRounding | kSpecials},
    {"fmul(fadd!(x, {1.0|-1.0}), y) -> fadd(fmul(x, y), fmul(y, {1.0|-1.0})) if not(is_product(x))",
     kRounding | kSpecials},
    // The constant product must be exact, so that the result is still zero where the sum is.
    {"fmul(fadd!(x, A), B) -> fadd(fmul(x, B), fmul(A, B))"
     " if or(only_scales(A), only_scales(B)), is_normal(fmul(A, B))", kRounding | kZeroSign},
    {"fmul(fadd!(fmul!(x, A), B), C) -> fadd(fmul(x, fmul(A, C)), fmul(B, C))"
     " if is_normal(fmul(A, C)), is_normal(fmul(B, C))", kRounding | kZeroSign},
    {"fadd(fmul!(fadd!(x, A), B), C) -> fadd(fmul(x, B), ffma(A, B, C)) if is_normal(ffma(A, B, C))",
     kRounding | kSpecials},
    // A factor moves out of a sum, as the scale of a normalised vector does out of a dot product.
    {"fadd(fmul!(fmul!(a, s), b), fmul!(fmul!(c, s), d)) -> fmul(fadd(fmul(a, b), fmul(c, d)), s)",
     kRounding | kSpecials},
    {"fadd(fmul!(x, s), fmul!(fmul!(a, s), b)) -> fmul(fadd(x, fmul(a, b)), s)", kRounding | kSpecials},
    {"fadd(fmul!(x, s), fmul!(y, s)) -> fmul(fadd(x, y), s)", kRounding | kSpecials},

    {"{fmin|fmax}(x, x) -> x"},
    {"inner = {fmin|fmax}(x, y); {fmin|fmax}(inner, x) -> inner"},
    {"{fmin|fmax}({fmin|fmax}(x, A), B) -> {fmin|fmax}(x, {fmin|fmax}(A, B))"},
    {"fmax(x, fneg(x)) -> fabs(x)"},
    {"fmin(x, fneg(x)) -> fneg(fabs(x))"},
    {"fmin(fmax(x, 0.0), 1.0) -> fsat(x)"},
    {"fmax(fmin(x, 1.0), 0.0) -> fsat(x)", kNaN},
    {"{fmin|fmax}(x, A) -> {A|x} if fge(lowest(x), A)", kNaN | kZeroSign},
    {"{fmin|fmax}(x, A) -> {x|A} if fge(A, highest(x))", kNaN | kZeroSign},
    {"fmin(x, 1.0) -> fsat(x) if fge(lowest(x), 0.0)", kNaN | kZeroSign},
    {"fmax(x, 0.0) -> fsat(x) if fge(1.0, highest(x))", kNaN},
    {"fadd(fneg!(fsat!(x)), 1.0) -> fsat(fadd(fneg(x), 1.0))", kNaN},
    {"fsat(fsat(x)) -> fsat(x)"},
    {"fsat(fmax(x, A)) -> fsat(x) if fge(0.0, A)"},
    {"fsat(fmin(x, A)) -> fsat(x) if fge(A, 1.0)", kNaN},
    {"fsat(x) -> x if fge(lowest(x), 0.0), fge(1.0, highest(x))", kNaN | kZeroSign},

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
    {"fmul(frcp!(x), frcp!(y)) -> frcp(fmul(x, y))", kRounding | kSpecials},
    {"fmul(fmul!(z, frcp!(x)), frcp!(y)) -> fmul(z, frcp(fmul(x, y)))", kRounding | kSpecials},
    {"frcp(fmul!(x, frcp!(y))) -> fmul(y, frcp(x))", kRounding | kSpecials},
    // A vector that is normalised twice.
    {"s = frsq(fadd(fadd(fmul(x, x), fmul(y, y)), fmul(z, z))); a = fmul(x, s); b = fmul(y, s); c = fmul(z, s);"
     "frsq(fadd(fadd(fmul(a, a), fmul(b, b)), fmul(c, c))) -> 1.0", kRounding | kSpecials},

    // A power is exp2(log2(x) * y).
    {"fexp2(flog2(x)) -> x", kRounding | kSpecials},
    {"flog2(fexp2(x)) -> x", kRounding | kZeroSign},
    {"fexp2(fneg(flog2(x))) -> frcp(x)", kRounding | kSpecials},
    {"fexp2(fmul(flog2(x), {0.5|-0.5})) -> {fsqrt|frsq}(x)", kRounding | kSpecials},
    {"fexp2(fmul(flog2(x), 0.25)) -> fsqrt(fsqrt(x))", kRounding | kSpecials},
    {"fexp2(fmul(flog2(x), 1.5)) -> fmul(fsqrt(x), x)", kRounding | kSpecials},
    {"fexp2(fmul(flog2(x), 2.0)) -> fmul(x, x)", kRounding | kNaN},
    {"fexp2(fmul(flog2(x), -2.0)) -> frcp(fmul(x, x))", kRounding | kNaN},
    {"fexp2(fmul(flog2(x), {3.0|4.0})) -> x2 = fmul(x, x); fmul(x2, {x|x2})", kRounding | kSpecials},
    {"fexp2(fmul(flog2(x), {5.0|6.0|8.0})) -> x2 = fmul(x, x); x4 = fmul(x2, x2); fmul(x4, {x|x2|x4})",
     kRounding | kSpecials},
    {"frcp(fexp2!(x)) -> fexp2(fneg(x))", kRounding},
    {"{fsqrt|frsq}(fexp2!(x)) -> fexp2(fmul(x, {0.5|-0.5}))", kRounding},
    {"fmul(fexp2!(x), fexp2!(y)) -> fexp2(fadd(x, y))", kRounding},
    {"flog2({fsqrt|frsq|frcp}!(x)) -> fmul(flog2(x), {0.5|-0.5|-1.0})", kRounding | kSpecials},
    {"fldexp(x, 0) -> x"},
};
// clang-format on

}  // namespace kiln::opt::rules
