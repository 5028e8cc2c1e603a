// The tessellator: a patch's levels to points of its domain and the primitives between them. Where the Vulkan
// specification leaves a choice, such as the diagonals and the order of primitives, it need not be the chip's.
#pragma once

#include <array>
#include <vector>

#include "isa/amd/registers/registers.h"
#include "sim/graphics/assembly.h"

namespace kiln::sim {

struct TessellatorMode {
  reg::tf_param::Type domain;
  reg::tf_param::Partitioning spacing;
  reg::tf_param::Topology output;

  unsigned outer_levels() const { return 2 + unsigned(domain); }
  unsigned inner_levels() const { return unsigned(domain); }
  unsigned primitive_vertices() const { return std::min(unsigned(output) + 1, 3u); }
};

/// From VGT_TF_PARAM. Throws a Fault.
TessellatorMode read_tessellator_mode(uint32_t tf_param);

/// Numbered as SPIR-V's TessLevelOuter and TessLevelInner.
struct TessellationLevels {
  std::array<float, 4> outer = {};
  std::array<float, 2> inner = {};
};

/// Multiples of 2^-16, so that 1 - u is exact and neighbouring patches meet.
struct DomainPoint {
  float u, v;
};

struct TessellatedPatch {
  std::vector<DomainPoint> points;
  std::vector<PrimitiveVertices> primitives;
};

/// One such outer level discards its patch.
constexpr bool discards_patch(float level) { return !(level > 0); }

TessellatedPatch tessellate(const TessellatorMode& mode, const TessellationLevels& levels);

}  // namespace kiln::sim
