// The contents of a buffer, read by their GLSL types.
#pragma once

#include <span>

#include "cli/run/formats/array.h"

namespace kiln::cli::run {

struct TypedData {
  Place place;
  std::span<const uint8_t> buffer;  // An open array runs to its end.
};

/// A line for each scalar, vector and matrix, as in `name.lights[2].color = vec3(1, 0.5, 0)`.
std::string print_data(const std::string& name, const TypedData& data);

/// In the form that --bind reads. Infinities and NaN, which JSON lacks, are strings.
std::string data_as_json(const TypedData& data);

/// Without padding. Arrays, vectors and matrices give axes, and a struct's scalars lie along one more. If they differ
/// in type, all become doubles.
Array data_as_array(const TypedData& data);

}  // namespace kiln::cli::run
