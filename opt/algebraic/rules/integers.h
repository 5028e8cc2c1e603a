// Integer arithmetic. A negation is a subtraction from 0, and a constant is added rather than subtracted.
#pragma once

#include "opt/algebraic/rule.h"

namespace kiln::opt::rules {

// clang-format off
inline constexpr RuleText kIntegerRules[] = {
    {"{iadd|isub}(x, 0) -> x"},
    {"isub(x, x) -> 0"},
    {"isub(x, A) -> iadd(x, isub(0, A))"},
    {"iadd(x, isub(0, y)) -> isub(x, y)"},
    {"isub(x, isub(0, y)) -> iadd(x, y)"},
    {"iadd(isub(x, y), y) -> x"},
    {"isub(iadd(x, y), y) -> x"},
    {"isub(x, iadd(x, y)) -> isub(0, y)"},
    {"isub(x, isub(x, y)) -> y"},
    {"isub(isub(x, y), x) -> isub(0, y)"},
    {"isub(0, isub(x, y)) -> isub(y, x)"},
    {"isub(iadd(x, y), iadd(x, z)) -> isub(y, z)"},
    {"isub(x, and(x, A)) -> and(x, not(A))"},
    {"iadd(not(x), A) -> isub(iadd(A, -1), x)"},

    // Constants move outwards, where they meet each other or become the offset of a load.
    {"iadd(iadd(x, A), B) -> iadd(x, iadd(A, B))"},
    {"iadd(isub(A, x), B) -> isub(iadd(A, B), x)"},
    {"isub(A, iadd(x, B)) -> isub(isub(A, B), x)"},
    {"isub(A, isub(B, x)) -> iadd(x, isub(A, B))"},
    {"iadd(iadd!(x, A), y) -> iadd(iadd(x, y), A)"},
    {"isub(iadd!(x, A), y) -> iadd(isub(x, y), A)"},
    {"isub(x, iadd!(y, A)) -> isub(isub(x, y), A)"},
    {"imul(iadd(x, A), B) -> iadd(imul(x, B), imul(A, B))"},
    {"shl(iadd!(x, A), B) -> iadd(shl(x, B), shl(A, B))"},

    {"{imul|umul_high|imul_high}(x, 0) -> 0"},
    {"imul(x, -1) -> isub(0, x)"},
    {"imul(imul(x, A), B) -> imul(x, imul(A, B))"},
    {"imul(x, A) -> shl(x, log2(A)) if is_power_of_two(A)"},
    {"imul(shl(x, A), B) -> imul(x, shl(B, A))"},
    {"imul(isub(0, x), A) -> imul(x, isub(0, A))"},
    {"imul(x, shl(1, n)) -> shl(x, n)"},
    {"shl(imul!(x, A), B) -> imul(x, shl(A, B))"},
    {"iadd(imul!(x, A), x) -> imul(x, iadd(A, 1))"},
    {"{iadd|isub}(imul!(x, y), imul!(x, z)) -> imul(x, {iadd|isub}(y, z))"},
    {"umul_high(x, y) -> 0 if ieq(umul_high(ones(x), ones(y)), 0)"},
    {"umul_high(x, A) -> ushr(x, isub(size(x), log2(A))) if is_power_of_two(A), ine(A, 1)"},

    {"udiv(x, shl(1, n)) -> ushr(x, n)"},
    {"power = shl(1, n); urem(x, power) -> and(x, iadd(power, -1))"},
    // A division has its remainder at hand.
    {"isub(x, imul!(udiv(x, y), y)) -> urem(x, y)"},
    {"{idiv|irem}(x, y) -> {udiv|urem}(x, y) if is_natural(x), is_natural(y)"},

    {"iabs(x) -> x if is_natural(x)"},
    {"iabs(iabs(x)) -> iabs(x)"},
    {"iabs(isub(0, x)) -> iabs(x)"},
    {"imax(x, isub(0, x)) -> iabs(x)"},
    {"{imin|imax|umin|umax}(x, x) -> x"},
    {"inner = {imin|imax|umin|umax}(x, y); {imin|imax|umin|umax}(inner, x) -> inner"},
    {"{imin|imax|umin|umax}({imax|imin|umax|umin}(x, y), x) -> x"},
    {"{imin|imax|umin|umax}({imin|imax|umin|umax}(x, A), B) -> {imin|imax|umin|umax}(x, {imin|imax|umin|umax}(A, B))"},
    {"clamped = imin(imax(x, A), B); imax(clamped, C) -> clamped if ige(imin(A, B), C)"},
    {"{umin|umax}(x, 0) -> {0|x}"},
    {"{umin|umax}(x, A) -> {x|A} if uge(A, ones(x))"},
    {"{imin|imax}(x, A) -> {A|x} if ige(0, A), is_natural(x)"},
    {"{imin|imax}(x, A) -> {x|A} if is_natural(x), ige(A, ones(x))"},
};
// clang-format on

}  // namespace kiln::opt::rules
