// Fills in what a driver needs besides the code: register values and the user SGPR table.
#pragma once

#include <span>

#include "ir/shader.h"
#include "isa/amd/abi/stage_abi.h"
#include "isa/object/pipeline.h"

namespace kiln::amd {

/// The pipeline has an executable for each of `stages`, with its code and its sizes. All three are in pipeline order.
void describe_registers(const PipelineAbi& abi, std::span<const ir::Shader> shaders, std::span<const StageAbi> stages,
                        object::Pipeline& pipeline);

/// The vectors that a vertex stage exports as positions, besides the position itself.
struct PositionExports {
  bool point_size = false;
  bool layer = false;
  bool viewport = false;
  uint32_t distance_vectors = 0;  // Clip distances, then cull distances, without a gap.

  PositionExports(const ir::Shader& shader, const Usage& usage);
  [[nodiscard]] bool has_misc() const { return point_size || layer || viewport; }
  [[nodiscard]] uint32_t count() const { return 1 + (has_misc() ? 1 : 0) + distance_vectors; }
};

}  // namespace kiln::amd
