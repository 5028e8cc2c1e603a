// The vertex shader, as an NGG or a legacy stage: packs primitives into groups that share their vertices, launches
// each group's waves, and passes on what they export.
#pragma once

#include <vector>

#include "sim/graphics/stage_program.h"
#include "sim/graphics/vertex_exports.h"

namespace kiln::sim {

class VertexStage {
 public:
  /// Without a sink, the shader runs only for its side effects.
  VertexStage(Gpu& gpu, unsigned primitive_vertices, bool draws_points, PrimitiveSink* sink);

  void add(const PrimitiveVertices& vertex_ids, uint32_t primitive_id, uint32_t instance);
  /// Runs the group that is still open.
  void flush();

 private:
  struct InputVertex {
    uint32_t id, instance, primitive_id;
  };
  struct InputPrimitive {
    PrimitiveVertices indices;  // Into the group's vertices.
    uint32_t id;
  };

  uint32_t find_or_add(const InputVertex& vertex, bool provoking);
  void launch_legacy(Wave& wave) const;
  void launch_ngg(Wave& wave) const;
  void emit_primitives() const;

  const RegisterFile& registers_;
  const unsigned primitive_vertices_;
  PrimitiveSink* const sink_;
  const bool ngg_, passthrough_;
  const bool provoking_vertices_are_private_;  // So that each can carry its primitive's ID.
  const StageProgram program_;
  const GroupSize limit_;
  VertexExports exports_;
  Shader shader_;
  Workgroup group_;
  std::vector<InputVertex> vertices_;
  std::vector<InputPrimitive> primitives_;
};

}  // namespace kiln::sim
