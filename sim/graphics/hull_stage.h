// The merged vertex and hull shader (LS and HS), and the tessellator behind it: packs patches into groups, launches
// each group's waves, and hands the domain's points to the next stage.
#pragma once

#include <optional>
#include <vector>

#include "sim/graphics/tessellator.h"
#include "sim/graphics/vertex_stage.h"

namespace kiln::sim {

class HullStage final : StageHooks {
 public:
  HullStage(Gpu& gpu, const TessellatorMode& mode, VertexStage& domain_stage);

  unsigned input_control_points() const { return input_points_; }
  void add(std::span<const uint32_t> vertex_ids, uint32_t patch_id, uint32_t instance);
  /// Runs the group that is still open, and then the domain shader on all that it yields.
  void flush();

 private:
  struct ControlPoint {
    uint32_t vertex_id, instance;
  };

  unsigned factor_bytes() const { return 4 * (mode_.outer_levels() + mode_.inner_levels()); }
  void allocate_rings();
  void launch(Wave& wave) const;
  TessellationLevels read_levels(uint32_t patch) const;
  void tessellate_patch(uint32_t patch);

  void on_export(Wave&, const Export&) override;
  void on_message(Wave& wave, uint16_t message, Word m0) override;
  void on_end(Wave&) override {}

  Gpu& gpu_;
  const TessellatorMode mode_;
  VertexStage& domain_stage_;
  const uint32_t patch_limit_, input_points_, output_points_;
  const StageProgram program_;
  Shader shader_;
  Workgroup group_;
  std::vector<ControlPoint> inputs_;  // Patches share none.
  std::vector<uint32_t> patch_ids_;
  std::optional<float> common_level_;  // Of all the group's patches, if a message has given one.
  uint32_t groups_launched_ = 0;
};

}  // namespace kiln::sim
