// Logic, on booleans and on words alike, and shifts.
#pragma once

#include "opt/algebraic/rule.h"

namespace kiln::opt::rules {

// clang-format off
inline constexpr RuleText kBitRules[] = {
    {"{and|or|xor}(x, 0) -> {0|x|x}"},
    {"{and|or}(x, -1) -> {x|-1}"},
    {"xor(x, -1) -> not(x)"},
    {"{and|or|xor}(x, x) -> {x|x|0}"},
    {"{and|or|xor}(x, not(x)) -> {0|-1|-1}"},
    {"inner = {and|or}(x, y); {and|or}(inner, x) -> inner"},
    {"{and|or}({or|and}(x, y), x) -> x"},
    {"{and|or}({and|or}(x, y), not(x)) -> {0|-1}"},
    {"{and|or}({and|or}(not(x), y), x) -> {0|-1}"},
    {"{and|or}({or|and}(not(x), y), x) -> {and|or}(x, y)"},
    {"{and|or}({or|and}(x, y), not(x)) -> {and|or}(not(x), y)"},
    {"xor(xor(x, y), x) -> y"},
    {"xor(not(x), not(y)) -> xor(x, y)"},
    {"{and|or}(not!(x), not!(y)) -> not({or|and}(x, y))"},
    {"{or|xor|and}({and|and|or}!(x, y), {and|and|or}!(x, z)) -> {and|and|or}(x, {or|xor|and}(y, z))"},
    {"{or|xor}({or|xor}(x, A), B) -> {or|xor}(x, {or|xor}(A, B))"},
    // A mask over several bytes stays where others use it too, since an operand can select one byte of it for nothing.
    {"and(and(x, A), B) -> and(x, and(A, B)) if or(ine(B, 255), uge(255, A))"},
    {"and(and!(x, A), 255) -> and(x, and(A, 255))"},
    {"or(and(x, A), and(x, B)) -> and(x, or(A, B))"},

    // Masks that change nothing, and terms that a mask hides.
    {"and(x, A) -> x if ieq(and(ones(x), not(A)), 0)"},
    {"and(x, A) -> 0 if ieq(and(ones(x), A), 0)"},
    {"and({or|xor}(x, y), A) -> and(x, A) if ieq(and(ones(y), A), 0)"},
    {"and(iadd(x, y), A) -> and(x, A) if is_low_mask(A), ieq(and(ones(y), A), 0)"},
    {"{shl|ushr}(and(x, A), S) -> {shl|ushr}(x, S) if ieq({shl|ushr}(not(A), S), 0)"},
    {"{ieq|ine}(x, A) -> {ine|ieq}(x, 0) if is_power_of_two(A), ieq(ones(x), A)"},
    {"ushr(or(x, y), S) -> ushr(x, S) if ieq(ushr(ones(y), S), 0)"},

    {"{shl|ushr|ishr|rotr}(x, 0) -> x"},
    {"{shl|ushr|ishr}(0, n) -> 0"},
    {"{shl|ushr|ishr|rotr}(x, S) -> {shl|ushr|ishr|rotr}(x, urem(S, size(x))) if uge(S, size(x))"},
    {"{shl|ushr|ishr|rotr}(x, and(n, A)) -> {shl|ushr|ishr|rotr}(x, n) if ieq(urem(not(A), size(x)), 0)"},
    {"ushr(x, S) -> 0 if ieq(ushr(ones(x), S), 0)"},
    {"ishr(x, n) -> ushr(x, n) if is_natural(x)"},
    {"{shl|ushr|ishr}({shl|ushr|ishr}(x, S), T) -> {shl|ushr|ishr}(x, iadd(S, T))"
     " if ult(or(S, T), size(x)), ult(iadd(S, T), size(x))"},
    {"{shl|ushr}({shl|ushr}(x, S), T) -> 0 if ult(or(S, T), size(x)), uge(iadd(S, T), size(x))"},
    {"shl({ushr|ishr}(x, S), S) -> and(x, shl(-1, S))"},
    {"ushr(shl(x, S), S) -> and(x, ushr(-1, S))"},
    {"shl(ushr(x, S), T) -> shl(x, isub(T, S))"
     " if ult(S, T), ult(T, size(x)), ieq(shl(ushr(ones(x), S), S), ones(x))"},
    {"ushr(shl(x, S), T) -> shl(x, isub(S, T))"
     " if ult(T, S), ult(S, size(x)), ieq(ushr(shl(ones(x), S), S), ones(x))"},
    {"and(ishr(x, S), A) -> and(ushr(x, S), A) if uge(ushr(-1, S), A)"},
    {"rotr(rotr(x, S), T) -> rotr(x, iadd(S, T))"},

    {"{ubfe|ibfe}(x, n, 0) -> 0"},
    {"ubfe(x, 0, W) -> and(x, not(shl(-1, W)))"},
    {"{ubfe|ibfe}(x, S, W) -> {ushr|ishr}(x, S) if ult(or(S, W), 32), uge(iadd(S, W), 32)"},
    {"ubfe(x, S, W) -> ushr(x, S) if ieq(ushr(ushr(ones(x), S), W), 0)"},
    {"ubfe(ushr(x, S), T, W) -> ubfe(x, iadd(S, T), W) if ult(or(S, T), 32), ult(iadd(S, T), 32)"},
    {"ubfe(and(x, A), S, W) -> ubfe(x, S, W) if ieq(ubfe(not(A), S, W), 0)"},
    {"and(ubfe(x, n, W), A) -> ubfe(x, n, bit_count(A)) if is_low_mask(A), ult(bit_count(A), and(W, 31))"},
    {"bit_select({0|-1}, x, y) -> {y|x}"},
    {"bit_select(m, x, x) -> x"},
    {"bit_select(A, x, iadd(x, B)) -> iadd(x, B) if is_low_mask(A), ieq(and(A, B), 0)"},
    {"bit_select(m, x, 0) -> and(m, x)"},
    {"bit_select(A, 0, x) -> and(not(A), x)"},
    {"bit_select(not(m), x, y) -> bit_select(m, y, x)"},
};
// clang-format on

}  // namespace kiln::opt::rules
