// Selects. A boolean becomes a number by select(c, 1, 0), so arithmetic on such numbers is here too.
#pragma once

#include "opt/algebraic/rule.h"

namespace kiln::opt::rules {

// clang-format off
inline constexpr RuleText kSelectRules[] = {
    {"select(not(c), x, y) -> select(c, y, x)"},
    {"select(c, {true|c}, y) -> or(c, y)"},
    {"select(c, x, {false|c}) -> and(c, x)"},
    {"select(c, false, y) -> and(not(c), y)"},
    {"select(c, x, true) -> or(not(c), x)"},
    {"select(c, not(x:1), x) -> xor(c, x)"},
    {"opposite = {ine|ieq|ige|ilt|uge|ult}(x, y); select({ieq|ine|ilt|ige|ult|uge}(x, y), z, opposite) -> or(opposite, z)"},

    {"select(c, select(c, x, y), z) -> select(c, x, z)"},
    {"select(c, x, select(c, y, z)) -> select(c, x, z)"},
    {"select(c, select(d, A, B), B) -> select(and(c, d), A, B)"},
    {"select(c, A, select(d, A, B)) -> select(or(c, d), A, B)"},
    {"select(c, select!(d, x, y), y) -> select(and(c, d), x, y)"},
    {"select(c, x, select!(d, x, y)) -> select(or(c, d), x, y)"},
    {"select(c, select!(d, x, y), x) -> select(and(c, not(d)), y, x)"},
    {"select(c, y, select!(d, x, y)) -> select(and(not(c), d), x, y)"},
    {"select(c, {fadd|fmul|iadd|imul}!(x, y), {fadd|fmul|iadd|imul}!(x, z))"
     " -> {fadd|fmul|iadd|imul}(x, select(c, y, z))"},
    {"select(c, fneg(x), fneg(y)) -> fneg(select(c, x, y))"},

    // A select between what its condition compares.
    {"select({ieq|ine}(x, y), x, y) -> {y|x}"},
    {"select({feq|fne}(x, y), x, y) -> {y|x}", kZeroSign},
    {"select({ilt|ige|ult|uge}(x, y), x, y) -> {imin|imax|umin|umax}(x, y)"},
    {"select({ilt|ige|ult|uge}(x, y), y, x) -> {imax|imin|umax|umin}(x, y)"},
    {"select({flt|fge}(x, y), x, y) -> {fmin|fmax}(x, y) if suits_arithmetic(x), suits_arithmetic(y)",
     kNaN | kZeroSign},
    {"select({flt|fge}(x, y), y, x) -> {fmax|fmin}(x, y) if suits_arithmetic(x), suits_arithmetic(y)",
     kNaN | kZeroSign},
    {"select(ilt(x, 0), isub(0, x), x) -> iabs(x)"},
    {"select(ige(x, 0), x, isub(0, x)) -> iabs(x)"},
    {"select({flt|fge}({x|0.0}, {0.0|x}), fneg(x), x) -> fabs(x)", kNaN | kZeroSign},
    {"select({fge|flt}({x|0.0}, {0.0|x}), x, fneg(x)) -> fabs(x)", kNaN | kZeroSign},
    {"select(flt(1.0, x), 1.0, fmax(x, 0.0)) -> fsat(x)"},
    {"select(flt(x, 0.0), 0.0, fmin(x, 1.0)) -> fsat(x) if is_number(x)", kZeroSign},
    {"select(ieq(x, 0), -1, {find_lsb|ufind_msb}(x)) -> {find_lsb|ufind_msb}(x)"},

    // Booleans as numbers.
    {"{and|or|xor}(select(c, A, 0), select(d, A, 0)) -> select({and|or|xor}(c, d), A, 0)"},
    {"{fmul|fmin|fmax}(select(c, 1.0, 0.0), select(d, 1.0, 0.0)) -> select({and|and|or}(c, d), 1.0, 0.0)"},
    {"fsat(fadd(select(c, 1.0, 0.0), select(d, 1.0, 0.0))) -> select(or(c, d), 1.0, 0.0)"},
    {"{feq|fne}(fadd(select(c, 1.0, 0.0), select(d, 1.0, 0.0)), 0.0) -> xor(or(c, d), {true|false})"},
    {"{feq|fne|ieq|ine}(select(c, A, B), select(d, A, B)) -> xor(xor(c, d), {true|false|true|false})"
     " if {flt|flt|ine|ine}(B, A)"},
    {"imul(x, select(c, 1, 0)) -> select(c, x, 0)"},
    {"and(x, select(c, -1, 0)) -> select(c, x, 0)"},
    {"fmul(x, select!(c, {1.0|0.0}, {0.0|1.0})) -> select(c, {x|0.0}, {0.0|x})", kSpecials},
    // A mix by such a number.
    {"fadd(x, fmul(fadd(y, fneg(x)), select(c, {1.0|0.0}, {0.0|1.0}))) -> select(c, {y|x}, {x|y})",
     kRounding | kSpecials},
    {"step = fadd(y, fneg(x)); fadd(x, select(c, {step|0.0}, {0.0|step})) -> select(c, {y|x}, {x|y})",
     kRounding | kSpecials},
    {"fadd(x, fneg(fmul(x, select(c, {1.0|0.0}, {0.0|1.0})))) -> select(c, {0.0|x}, {x|0.0})", kSpecials},
    {"minus = fneg(x); fadd(minus, fmul(x, select(c, {1.0|0.0}, {0.0|1.0}))) -> select(c, {0.0|minus}, {minus|0.0})",
     kSpecials},
    {"fadd(fmul(x, select(c, 1.0, 0.0)), fmul(y, select(c, 0.0, 1.0))) -> select(c, x, y)", kSpecials},
    {"fadd(select(c, x, A), select(c, B, y)) -> select(c, x, y) if feq(A, 0.0), feq(B, 0.0)", kZeroSign},
    {"fadd(fmul(x, select(c, {1.0|0.0}, {0.0|1.0})), select(c, {A|y}, {y|A})) -> select(c, {x|y}, {y|x})"
     " if feq(A, 0.0)",
     kSpecials},

    {"{flt|fge}(select!(c, A, y), B) -> select(c, {flt|fge}(A, B), {flt|fge}(y, B))"},
    {"{flt|fge}(B, select!(c, A, y)) -> select(c, {flt|fge}(B, A), {flt|fge}(B, y))"},
    {"{ieq|ine}(select!(c, A, y), B) -> select(c, {ieq|ine}(A, B), {ieq|ine}(y, B))"},
    {"{ieq|ine}(select!(c, x, A), B) -> select(c, {ieq|ine}(x, B), {ieq|ine}(A, B))"},
};
// clang-format on

}  // namespace kiln::opt::rules
