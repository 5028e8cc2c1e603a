// The stages that a shader can be for, and the facts about each.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace kiln {

/// The numbers are those of kiln.h and of stored files, so a new stage takes the next one, wherever it runs in a
/// pipeline. Nothing may be concluded from their order: kStages has the facts.
enum class Stage : uint8_t { Vertex = 0, TessControl = 1, TessEval = 2, Geometry = 3, Fragment = 4, Compute = 5 };

namespace stage_trait {
enum : uint32_t {
  kBeforeRasterizer = 1 << 0,  // It makes vertices, for the rasteriser or for the next such stage.
  kArrayedInputs = 1 << 1,     // It reads the vertices of a whole patch or primitive, so another stage precedes it.
  kQuads = 1 << 2,             // Its lanes form quads, across which it can take derivatives.
  kWorkgroups = 1 << 3,        // It is dispatched in workgroups of a size that it declares.
};
}  // namespace stage_trait

struct StageInfo {
  std::string_view name;  // Its file extension, which is also its name in IR text.
  uint32_t position;      // A pipeline runs its stages in the order of these.
  uint32_t traits;
};

/// By the stage's number.
inline constexpr auto kStages = std::to_array<StageInfo>({
    {"vert", 0, stage_trait::kBeforeRasterizer},
    {"tesc", 1, stage_trait::kBeforeRasterizer | stage_trait::kArrayedInputs},
    {"tese", 2, stage_trait::kBeforeRasterizer | stage_trait::kArrayedInputs},
    {"geom", 3, stage_trait::kBeforeRasterizer | stage_trait::kArrayedInputs},
    {"frag", 4, stage_trait::kQuads},
    {"comp", 5, stage_trait::kQuads | stage_trait::kWorkgroups},
});

inline constexpr auto kStageNames = [] {
  std::array<std::string_view, kStages.size()> names;
  for (size_t n = 0; n < names.size(); ++n) names[n] = kStages[n].name;
  return names;
}();

constexpr std::string_view stage_name(Stage stage) { return kStages[static_cast<size_t>(stage)].name; }
constexpr uint32_t pipeline_position(Stage stage) { return kStages[static_cast<size_t>(stage)].position; }
/// Whether the stage has any of the traits.
constexpr bool has_trait(Stage stage, uint32_t traits) {
  return (kStages[static_cast<size_t>(stage)].traits & traits) != 0;
}

/// A set of stages. Vulkan has 14, counting task, mesh and the six of ray tracing.
using StageMask = uint32_t;
static_assert(kStages.size() <= 8 * sizeof(StageMask));

constexpr StageMask stage_bit(Stage stage) { return StageMask{1} << static_cast<uint32_t>(stage); }

}  // namespace kiln
