// Departures from plain Vulkan GLSL that shaders written for glslc rely on.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "ir/stage.h"

namespace kiln::frontend {

enum class Profile : uint8_t { None, Core, Es };
enum class Warnings : uint8_t { Shown, Hidden, Errors };

/// The kinds of resource whose bindings can be shifted.
enum class Resource : uint8_t { Sampler, Texture, Image, UniformBuffer, StorageBuffer };
inline constexpr size_t kResourceCount = 5;

struct Dialect {
  int version = 0;  // Overrules #version, unless it is 0.
  Profile profile = Profile::None;
  Warnings warnings = Warnings::Shown;
  bool assign_bindings = false;
  bool assign_locations = false;
  bool hlsl_offsets = false;
  bool nan_clamp = false;  // min, max and clamp prefer the operand that is a number.
  std::array<std::array<uint32_t, kResourceCount>, kStageNames.size()> binding_bases{};
};

}  // namespace kiln::frontend
