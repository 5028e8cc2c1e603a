// Which varyings carry their shadows to the next stage. A shadow travels in a flat varying of its own, whose location
// lies a fixed distance above that of its value.
#pragma once

#include "cli/run/check/catalog.h"

namespace kiln::cli::run::check {

/// A set of locations.
using Locations = uint64_t;

/// Between one stage and the next.
struct Link {
  Locations declared = 0;  // By the earlier stage.
  Locations read = 0;      // By the later one.
  Locations carried = 0;   // With their shadows.
};

/// Those of one stage.
struct Links {
  uint32_t distance = 0;
  std::optional<Link> in;
  std::optional<Link> out;
  bool feeds_rasterizer = false;
};

/// Whether an input or an output is an array with an element for each vertex.
bool is_per_vertex(const Source& source, Id variable);
/// Its type for one vertex.
const Type& interface_type(const Source& source, Id variable);
/// Empty for a built-in.
Locations locations_of(const Source& source, Id variable);

/// By stage.
std::vector<Links> plan_links(const Pipeline& pipeline);

}  // namespace kiln::cli::run::check
