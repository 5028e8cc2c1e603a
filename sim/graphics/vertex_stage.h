// The last stage before the rasteriser: a vertex or domain shader, alone or merged with a geometry shader, under NGG
// or as a legacy stage. Packs primitives into groups that share their vertices, launches each group's waves, and passes
// on what they export.
#pragma once

#include <memory>
#include <vector>

#include "sim/graphics/active_stages.h"
#include "sim/graphics/stage_program.h"
#include "sim/graphics/vertex_exports.h"
#include "sim/graphics/vertex_set.h"

namespace kiln::sim {

class GeometryEmitter;

class VertexStage {
 public:
  /// Input primitives have `input_vertices` vertices. Without a sink, the shader runs only for its side effects.
  VertexStage(Gpu& gpu, ActiveStages stages, unsigned input_vertices, PolygonMode polygon_mode, PrimitiveSink* sink);
  ~VertexStage();

  void add(std::span<const InputVertex> primitive);
  /// Runs the group that is still open.
  void flush();

 private:
  struct InputPrimitive {
    PrimitiveVertices indices;  // Into the group's vertices.
    uint32_t id;
  };
  /// A geometry shader runs `count` times for each primitive, and a group has `lanes` lanes for each time.
  struct Invocations {
    uint32_t count = 1, per_group = 1, lanes = 1;
  };

  Invocations read_invocations() const;
  GroupSize read_limit() const;
  void run_group(uint32_t first_invocation);
  void launch_legacy(Wave& wave) const;
  void launch_merged(Wave& wave, uint32_t first_invocation) const;
  void load_primitives(const Threads& threads, uint32_t first_invocation) const;
  void load_packed_primitives(const Threads& threads, uint32_t first_invocation) const;
  const InputPrimitive& primitive(uint32_t thread) const {
    return primitives_[stages_.geometry ? thread / invocations_.per_group : thread];
  }
  bool knows_primitive_ids() const { return !stages_.tessellation || !stages_.ngg || stages_.breaks_at_instances; }
  void load_vertices(const Threads& threads, unsigned first_vgpr, uint32_t last_component) const;
  void emit_primitives() const;

  Gpu& gpu_;
  const RegisterFile& registers_;
  const ActiveStages stages_;
  const unsigned input_vertices_, output_vertices_;
  PrimitiveSink* const sink_;
  const bool provoking_vertices_are_private_;  // So that each can carry its primitive's ID.
  const StageProgram program_;
  const Invocations invocations_;
  const GroupSize limit_;
  VertexExports exports_;
  const std::unique_ptr<GeometryEmitter> emitter_;  // Takes the place of exports_ in a legacy geometry shader.
  Shader shader_;
  Workgroup group_;
  VertexSet vertices_;
  std::vector<InputPrimitive> primitives_;
};

}  // namespace kiln::sim
