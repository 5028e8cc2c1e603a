// The parts of which the checks' messages are made.
#pragma once

#include <string_view>

#include "cli/run/check/catalog.h"

namespace kiln::cli::run::check {

/// `file:line: severity: text` with the line quoted below, or else the SPIR-V instruction. It ends its last line.
std::string diagnose(const Pipeline& pipeline, Place place, std::string_view severity, std::string_view text);
/// Whether two places would be described alike.
bool is_same_place(Place a, Place b);

/// "at pixel (3, 7)", or its like in another stage.
std::string describe_invocation(const Pipeline& pipeline, const Source& source, uint32_t number);
/// The coordinates of a point of a grid, without the dimensions in which the grid is flat.
std::string describe_point(uint32_t number, const std::array<uint32_t, 3>& extent);
/// "`sqrt`" or "a division".
std::string describe_operation(Place place);
/// "vertex shader".
std::string_view describe_stage(Stage stage);

/// The scalar or the vector that holds one of a variable's scalars.
struct Leaf {
  std::string path;  // `lights[2].colour`.
  uint32_t first_scalar = 0;
  uint32_t scalars = 1;
};
Leaf find_leaf(const Module& module, std::string path, const Type& type, uint32_t scalar);

/// Whether the line at the place names components of the vector as those of a colour.
bool is_spelled_as_colour(const Pipeline& pipeline, Place place, const Leaf& leaf);

}  // namespace kiln::cli::run::check
