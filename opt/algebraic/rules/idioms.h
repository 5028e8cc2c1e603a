// Single instructions that shaders spell out in shifts and masks.
#pragma once

#include "opt/algebraic/rule.h"

namespace kiln::opt::rules {

// clang-format off
inline constexpr RuleText kIdiomRules[] = {
    // Terms that share no bit may be joined by any of three operations. The rules below know only `or`.
    {"xor(x, y) -> or(x, y) if ieq(and(ones(x), ones(y)), 0)"},
    {"up = shl(x, S); down = ushr(y, T); iadd(up, down) -> or(up, down) if ieq(and(ones(up), ones(down)), 0)"},
    {"a = and(x, A); b = and(y, B); iadd(a, b) -> or(a, b) if ieq(and(A, B), 0)"},

    // Rotates.
    {"or(shl(x:32, S), ushr(x, T)) -> rotr(x, T) if ieq(iadd(S, T), 32)"},
    {"rest = isub(A, n); or(shl(x:32, n), ushr(x, rest)) -> rotr(x, rest) if ieq(and(A, 31), 0)"},
    {"or(shl(x:32, isub(A, n)), ushr(x, n)) -> rotr(x, n) if ieq(and(A, 31), 0)"},

    // Extracts.
    {"and(ushr(x:32, S), A) -> ubfe(x, S, bit_count(A)) if is_low_mask(A)"},
    {"and(ushr(x:32, n), iadd(shl(1, width), -1)) -> ubfe(x, n, width)"},
    {"ushr(and(x:32, A), S) -> ubfe(x, S, bit_count(ushr(A, S)))"
     " if is_low_mask(ushr(A, S)), or(ine(S, 24), ieq(shl(A, 8), 0))"},
    {"ushr(and!(x:32, A), 24) -> ubfe(x, 24, bit_count(ushr(A, 24))) if is_low_mask(ushr(A, 24))"},
    {"{ushr|ishr}(shl(x:32, S), T) -> {ubfe|ibfe}(x, isub(T, S), isub(32, T)) if uge(T, S), ult(T, 32), ine(T, 0)"},

    // Inserts. A constant mask has its lowest bit set, so that each insert has one spelling.
    {"bit_select(A, x, y) -> bit_select(not(A), y, x) if ieq(and(A, 1), 0)"},
    {"bit_select(m, and(x, m), y) -> bit_select(m, x, y)"},
    {"or(and(x:32, m), and(y, not(m))) -> bit_select(m, x, y)"},
    {"xor(and(xor(x:32, y), m), y) -> bit_select(m, x, y)"},
    {"or(and(x:32, A), and(y, B)) -> bit_select(A, x, y) if ieq(A, not(B))"},
    {"or(and(x:32, A), {shl|ushr}(and(y, B), S)) -> bit_select(A, x, {shl|ushr}(y, S))"
     " if ieq(not(A), {shl|ushr}(B, S))"},
    {"or(shl(and(x:32, A), S), ushr(and(y, B), T)) -> bit_select(ushr(B, T), ushr(y, T), shl(x, S))"
     " if ieq(shl(A, S), not(ushr(B, T)))"},

    // By now, a step that swaps neighbouring groups of bits is a bit_select of two shifts, and the one that swaps
    // halves is a rotate. The three steps within bytes make a reversal on their own, whatever became of the others...
    {"a = bit_select({0x0f0f0f0f|0x55555555}, ushr(x, {4|1}), shl(x, {4|1}));"
     "b = bit_select(0x33333333, ushr(a, 2), shl(a, 2));"
     "bit_select({0x55555555|0x0f0f0f0f}, ushr(b, {1|4}), shl(b, {1|4})) -> bit_reverse(byte_swap(x))"},
    // ...and those two, wherever they stand, cancel its byte swap.
    {"y = rotr(x, 16); bit_select(0x00ff00ff, ushr(y, 8), shl(y, 8)) -> byte_swap(x)"},
    {"y = byte_swap(x); bit_select(0x00ff00ff, ushr(y, 8), shl(y, 8)) -> rotr(x, 16)"},
    {"y = bit_reverse(x); bit_select(0x00ff00ff, ushr(y, 8), shl(y, 8))"
     " -> bit_reverse(bit_select(0x00ff00ff, ushr(x, 8), shl(x, 8)))"},
    {"rotr(bit_select(0x00ff00ff, ushr(x, 8), shl(x, 8)), 16) -> byte_swap(x)"},
    {"rotr(bit_reverse(rotr(x, 16)), 16) -> bit_reverse(x)"},
    {"byte_swap(bit_select(0x00ff00ff, ushr(x, 8), shl(x, 8))) -> rotr(x, 16)"},
    {"byte_swap(bit_reverse(byte_swap(x))) -> bit_reverse(x)"},
    {"bit_select(0x00ff00ff, rotr(x, 24), rotr(x, 8)) -> byte_swap(x)"},
    {"{byte_swap|bit_reverse}({byte_swap|bit_reverse}(x)) -> x"},
};
// clang-format on

}  // namespace kiln::opt::rules
