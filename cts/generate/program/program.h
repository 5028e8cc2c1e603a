// A generated shader with its inputs. It has no undefined behaviour, and one right result.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <optional>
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

/// The triangle has a right angle at (1, 1), and two sides of this many half pixels, so no edge meets a pixel's centre.
/// At each centre, the weights of the corners are whole multiples of one over this number.
inline constexpr uint32_t kTriangleSide = 2 * kLastDiagonal - 1;
inline constexpr uint32_t kCorners = 3;

/// The length of every array of descriptors or of addresses.
inline constexpr uint32_t kArrayLength = 3;

/// A texture is square, with four words a texel.
inline constexpr uint32_t kTextureSide = 4;
constexpr uint32_t texel(uint32_t element, uint32_t x, uint32_t y, uint32_t channel) {
  return static_cast<uint32_t>(mix((element * kTextureSide + y) * kTextureSide + x, channel));
}

struct Resource {
  enum class Use : uint8_t { PushConstants, Uniform, Input, Output, Texture, Unbound };
  /// At the byte `at`, the contents hold the address of a byte of another resource.
  struct Address {
    uint32_t at;
    uint32_t target;
    uint32_t target_offset;
  };

  Use use;
  Words contents;
  uint32_t descriptors = 1;  // Each has an equal share of the contents.
  std::vector<Address> addresses;
  std::optional<uint32_t> same_as;  // It has no contents of its own, and binds those of an earlier resource again.
  bool is_stale = false;            // Its descriptor names a buffer that has been freed.
};

enum class Interpolation : uint8_t { Flat, Smooth, NoPerspective };

/// What comes before a fragment shader. The vertex shader reads a corner's position from location 0.
struct Triangle {
  Words spirv;
  std::array<float, kCorners> w{1, 1, 1};
  std::map<uint32_t, Interpolation> interpolations;  // By location.

  /// The viewport is twice the target, so that the triangle needs no clipping.
  [[nodiscard]] std::array<float, 4> position(uint32_t corner) const;
};

struct Program {
  Words spirv;
  Triangle triangle;
  std::vector<Resource> resources;  // By binding.
  bool sees_subgroups = false;      // The result depends on their size.
  bool is_robust = false;
  std::vector<Part> parts;

  /// In words of SPIR-V.
  [[nodiscard]] size_t size() const { return spirv.size() + triangle.spirv.size(); }
};

Program make_program(const Plan& plan);

}  // namespace kiln::cts::generate
