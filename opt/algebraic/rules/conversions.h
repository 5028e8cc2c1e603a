// Rounding, and conversions between sizes and kinds of number.
#pragma once

#include "opt/algebraic/rule.h"

namespace kiln::opt::rules {

// clang-format off
inline constexpr RuleText kConversionRules[] = {
    {"{ffloor|fceil|ftrunc|fround_even}(x) -> x if is_whole(x)"},
    {"ffract(x) -> 0.0 if is_whole(x)", kNaN | kInfinity},
    {"ffract(ffract(x)) -> ffract(x)"},
    {"fadd(x, fneg(ffloor(x))) -> ffract(x)", kRounding},
    {"fadd(x, fneg(ffract(x))) -> ffloor(x)", kRounding | kSpecials},
    {"{ffloor|fceil}(fneg(x)) -> fneg({fceil|ffloor}(x))"},

    {"{f2i|f2u|f2u}({ftrunc|ftrunc|ffloor}(x)) -> {f2i|f2u|f2u}(x)"},
    {"f2i(ffloor(x)) -> f2i(x) if fge(lowest(x), 0.0)", kNaN},
    {"f2u(fmax(x, 0.0)) -> f2u(x)"},
    {"whole = {f2i|f2u}(x:32); {i2f|u2f}(whole) -> f2f(ftrunc(x)) if uge(size(whole), 32)", kIntegerRange | kSpecials},
    {"real = {i2f|u2f|i2f|u2f}(x:32); {f2i|f2i|f2u|f2u}(real) -> u2u(x)"
     " if uge(size(real), 32), ult(ones(x), 0x1000000)", kIntegerRange},
    {"i2f(x) -> u2f(x) if uge(255, ones(x)), is_natural(x)"},

    {"unpack_half(and(x, A)) -> unpack_half(x) if ieq(and(A, 0xffff), 0xffff)"},
    {"unpack_half(or(x, y)) -> unpack_half(x) if ieq(and(ones(y), 0xffff), 0)"},
    {"wide = f2f(x); f2f(wide) -> f2f(x) if uge(size(wide), size(x))"},
    {"wide = {i2i|u2u}(x); {i2i|u2u}(wide) -> {i2i|u2u}(x) if uge(size(wide), size(x))"},
};
// clang-format on

}  // namespace kiln::opt::rules
