// A generated shader with its inputs. It has no undefined behaviour, and one right result.
#pragma once

#include <cstdint>

#include <vector>

#include "cts/generate/program/choices.h"

namespace kiln::cts::generate {

using Words = std::vector<uint32_t>;

/// All that a program depends on.
struct Plan {
  uint64_t seed = 0;
  uint32_t subgroup_size = 32;
  uint32_t lanes = 0;  // Of the one workgroup; 0 for a fragment shader.
  Edits edits;
};

/// A fragment shader draws a triangle to a square target of four words a pixel. Quads on its edges have helper lanes.
inline constexpr uint32_t kTargetSide = 8;
inline constexpr uint32_t kLastDiagonal = 11;
constexpr bool is_covered(uint32_t x, uint32_t y) { return x >= 1 && y >= 1 && x + y <= kLastDiagonal; }

/// The one texture is square, with four words a texel.
inline constexpr uint32_t kTextureSide = 4;
constexpr uint32_t texel(uint32_t x, uint32_t y, uint32_t channel) {
  return static_cast<uint32_t>(mix(y * kTextureSide + x, channel));
}

struct Resource {
  enum class Use : uint8_t { PushConstants, Uniform, Input, Output, Texture };
  Use use;
  Words contents;
  uint32_t descriptors = 1;  // Each has an equal share of the contents.
};

struct Program {
  Words spirv;
  std::vector<Resource> resources;  // By binding.
  bool sees_subgroups = false;      // The result depends on their size.
  bool is_robust = false;
  std::vector<Part> parts;
};

Program make_program(const Plan& plan);

}  // namespace kiln::cts::generate
