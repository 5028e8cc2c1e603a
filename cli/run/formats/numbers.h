// Single numbers: from text, into memory, and back to text.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "cli/run/shader/types.h"

namespace kiln::cli::run {

/// As GLSL or JSON writes it: `2.5f`, `0xffu`, `true`. Throws Error.
Number parse_number(std::string_view text);

/// `1,0,0`, `1 0 0`, `vec3(1, 0, 0)` or `mat2(vec2(1), vec2(0, 1))`. Throws Error.
std::vector<Number> parse_numbers(std::string_view text);

/// The shortest text that gives the same value again.
std::string spell_number(const Field& field, const uint8_t* bytes);

/// For a scalar of a GLSL type. A float is rounded to the nearest. Throws Error if an integer cannot hold the value.
void store_number(const Field& field, uint8_t* bytes, const Number& value);

/// For a channel of a texel whose bits are still 0. It gets the nearest value that it can hold: a normalised one holds
/// 0 to 1, and an sRGB one is encoded.
void store_channel(const Field& channel, uint8_t* texel, double value);

}  // namespace kiln::cli::run
