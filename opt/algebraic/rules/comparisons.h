// Comparisons. No rule decides whether a float equals itself, since that is how shaders test for NaN.
#pragma once

#include "opt/algebraic/rule.h"

namespace kiln::opt::rules {

// clang-format off
inline constexpr RuleText kComparisonRules[] = {
    {"not({ieq|ine|ilt|ige|ult|uge|feq|fne}(x, y)) -> {ine|ieq|ige|ilt|uge|ult|fne|feq}(x, y)"},
    {"{ieq|ine|ilt|ige|ult|uge}(x, x) -> {true|false|false|true|false|true}"},
    {"{ult|uge}(x, 0) -> {false|true}"},
    {"{ult|uge}(0, x) -> {ine|ieq}(x, 0)"},
    {"{ult|uge}(x, 1) -> {ieq|ine}(x, 0)"},
    {"{ieq|ine}(isub(x, y), 0) -> {ieq|ine}(x, y)"},
    {"{ieq|ine}(xor(x, y), 0) -> {ieq|ine}(x, y)"},
    {"{ieq|ine}(iadd(x, A), B) -> {ieq|ine}(x, isub(B, A))"},
    {"{ieq|ine}(xor(x, A), B) -> {ieq|ine}(x, xor(A, B))"},
    {"{ieq|ine}(iadd(x, y), x) -> {ieq|ine}(y, 0)"},
    {"{ieq|ine}(iabs(x), 0) -> {ieq|ine}(x, 0)"},
    {"{ieq|ine}(umin(x, A), 0) -> {ieq|ine}(x, 0) if ine(A, 0)"},
    {"{ult|uge|ilt|ige}(B, {umin|umin|imin|imin}(x, A)) -> {ult|uge|ilt|ige}(B, x) if {ult|ult|ilt|ilt}(B, A)"},
    {"{ult|uge|ilt|ige}(B, {umax|umax|imax|imax}(x, A)) -> {ult|uge|ilt|ige}(B, x) if {uge|uge|ige|ige}(B, A)"},

    // What the operand's known bits decide.
    {"{ieq|ine}(x, A) -> {false|true} if ine(and(A, not(ones(x))), 0)"},
    {"{ult|uge}(x, A) -> {true|false} if ult(ones(x), A)"},
    {"{ult|uge}(A, x) -> {false|true} if uge(A, ones(x))"},
    {"{ilt|ige}(x, A) -> {false|true} if ige(0, A), is_natural(x)"},
    {"{ilt|ige}(x, A) -> {true|false} if is_natural(x), ilt(ones(x), A)"},
    {"{ilt|ige}(A, x) -> {false|true} if is_natural(x), ige(A, ones(x))"},

    // Two comparisons as one.
    {"and({ieq|ilt|ult|feq}(x, y), {ine|ige|uge|fne}(x, y)) -> false"},
    {"or({ieq|ilt|ult|feq}(x, y), {ine|ige|uge|fne}(x, y)) -> true"},
    {"or({ilt|ult|flt}(x, y), {ieq|ieq|feq}(x, y)) -> {ige|uge|fge}(y, x)"},
    {"and(ieq(x, A), {ieq|ine}(x, B)) -> and(ieq(x, A), {false|true}) if ine(A, B)"},
    {"and(ige(x, 0), ilt(x, A)) -> ult(x, A) if ige(A, 0)"},
    {"or(ilt(x, 0), ige(x, A)) -> uge(x, A) if ige(A, 0)"},
    {"{and|or}({ieq|ine}!(x:32, 0), {ieq|ine}!(y:32, 0)) -> {ieq|ine}(or(x, y), 0)"},
    {"{and|or}({ige|ilt}!(x:32, 0), {ige|ilt}!(y:32, 0)) -> {ige|ilt}(or(x, y), 0)"},
    {"or({flt|fge}!(x, z), {flt|fge}!(y, z)) -> {flt|fge}({fmin|fmax}(x, y), z)"},
    {"or({flt|fge}!(z, x), {flt|fge}!(z, y)) -> {flt|fge}(z, {fmax|fmin}(x, y))"},
    {"and({flt|fge}!(x, z), {flt|fge}!(y, z)) -> {flt|fge}({fmax|fmin}(x, y), z)", kNaN},
    {"and({flt|fge}!(z, x), {flt|fge}!(z, y)) -> {flt|fge}(z, {fmin|fmax}(x, y))", kNaN},
    // The same with another test between the two, as in a test against a box. Not for `and`: a NaN must stay outside.
    {"or(or!(c, {flt|fge}!(x, z)), {flt|fge}!(y, z)) -> or(c, {flt|fge}({fmin|fmax}(x, y), z))"},
    {"or(or!(c, {flt|fge}!(z, x)), {flt|fge}!(z, y)) -> or(c, {flt|fge}(z, {fmax|fmin}(x, y)))"},

    {"flt(x, x) -> false"},
    {"{feq|fne|flt|fge}(fneg(x), fneg(y)) -> {feq|fne|flt|fge}(y, x)"},
    {"{feq|fne|flt|fge}(fneg(x), A) -> {feq|fne|flt|fge}(fneg(A), x)"},
    {"{flt|fge}(A, fneg(x)) -> {flt|fge}(x, fneg(A))"},
    {"{feq|fne}(fabs(x), 0.0) -> {feq|fne}(x, 0.0)"},
    {"fge(0.0, fabs(x)) -> feq(x, 0.0)"},
    {"flt(x, A) -> false if fge(lowest(x), A)"},
    {"flt(A, x) -> false if fge(A, highest(x))"},
    {"fge(x, A) -> true if fge(lowest(x), A), is_number(x)"},
    {"fge(A, x) -> true if fge(A, highest(x)), is_number(x)"},

    // Arithmetic moves to the constant's side, unless that changes the answer where the sum is zero.
    {"{feq|fne|flt|fge}(fadd!(x, y), 0.0) -> {feq|fne|flt|fge}(x, fneg(y))", kInfinity},
    {"{flt|fge}(0.0, fadd!(x, y)) -> {flt|fge}(fneg(y), x)", kInfinity},
    {"{flt|fge}(fadd!(x, A), B) -> {flt|fge}(x, fadd(B, fneg(A))) if feq(fadd(fadd(B, fneg(A)), A), B)",
     kRounding | kInfinity},
    {"{flt|fge}(B, fadd!(x, A)) -> {flt|fge}(fadd(B, fneg(A)), x) if feq(fadd(fadd(B, fneg(A)), A), B)",
     kRounding | kInfinity},
    {"{feq|fne|flt|fge}(fmul(x, A), 0.0) -> {feq|fne|flt|fge}(fmul(x, fsign(A)), 0.0) if is_normal(A)", kRounding},
    {"{flt|fge}(0.0, fmul(x, A)) -> {flt|fge}(0.0, fmul(x, fsign(A))) if is_normal(A)", kRounding},
    {"{flt|fge}(fsqrt!(x), A) -> {flt|fge}(x, fmul(A, A)) if flt(0.0, A), is_normal(fmul(A, A))", kRounding | kNaN},
    {"{flt|fge}(A, fsqrt!(x)) -> {flt|fge}(fmul(A, A), x) if flt(0.0, A), is_normal(fmul(A, A))", kRounding | kNaN},
    {"{flt|fge}(0.0, fsqrt(x)) -> {flt|fge}(0.0, x)", kNaN},
    {"{feq|fne}(fsqrt(x), 0.0) -> {feq|fne}(x, 0.0)"},
    {"{feq|fne|flt|fge}(fsign(x), 0.0) -> {feq|fne|flt|fge}(x, 0.0)", kNaN},
    // Shaders clamp to be rid of a NaN, so only the tests that a NaN fails either way look through a clamp.
    {"flt(A, fsat(x)) -> flt(A, x) if fge(A, 0.0), flt(A, 1.0)"},
    {"fge(fsat(x), A) -> fge(x, A) if flt(0.0, A), fge(1.0, A)"},
    {"flt(A, fmax(x, B)) -> flt(A, x) if fge(A, B)"},

    // A 32-bit float holds every integer up to 2^24.
    {"{flt|fge}(i2f(x:32), A:32) -> {ilt|ige}(x, f2i(fceil(A))) if flt(fabs(A), 16777216.0)"},
    {"{flt|fge}(A:32, i2f(x:32)) -> {ilt|ige}(f2i(ffloor(A)), x) if flt(fabs(A), 16777216.0)"},
    {"{feq|fne}(i2f(x:32), A:32) -> {ieq|ine}(x, f2i(A)) if flt(fabs(A), 16777216.0), is_whole(A)"},
};
// clang-format on

}  // namespace kiln::opt::rules
