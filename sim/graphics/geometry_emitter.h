// What stands behind a legacy geometry shader. Its waves store vertices to the geometry ring and announce them by
// messages; the copy shader then runs for each as a vertex shader, whose ID is the vertex's place in the ring.
#pragma once

#include <vector>

#include "sim/graphics/vertex_stage.h"

namespace kiln::sim {

class GeometryEmitter final : public StageHooks {
 public:
  GeometryEmitter(Gpu& gpu, unsigned primitive_vertices, PolygonMode polygon_mode, PrimitiveSink* sink);

  void begin_group(uint32_t threads, Workgroup& group);
  /// Runs the copy shader on all that the group has emitted.
  void end_group();

  /// In bytes.
  uint32_t ring_offset(unsigned wave) const { return gpu_.rings.geometry.offset + wave * kMaxLanes * thread_bytes_; }
  /// What a wave's messages carry in M0. Never 0, so that code which forgets it faults.
  static uint32_t wave_id(unsigned wave) { return 1 + wave; }

  void on_export(Wave&, const Export&) override;
  void on_message(Wave& wave, uint16_t message, Word m0) override;
  void on_end(Wave& wave) override;

 private:
  struct Thread {
    uint32_t vertices = 0, in_strip = 0;
    std::vector<PrimitiveVertices> primitives;  // By the numbers of the thread's own vertices.
  };

  void emit_vertex(Thread& thread) const;
  uint32_t vertex_id(uint32_t thread, uint32_t vertex) const;

  Gpu& gpu_;
  const unsigned primitive_vertices_;
  const uint32_t max_vertices_, thread_bytes_;
  VertexStage copy_stage_;
  std::vector<Thread> threads_;
  uint32_t done_waves_ = 0;  // A bit for each.
};

}  // namespace kiln::sim
