#include "sim/graphics/draw.h"

#include "sim/graphics/assembly.h"
#include "sim/graphics/hull_stage.h"
#include "sim/graphics/pixel_stage.h"
#include "sim/graphics/register_errata.h"
#include "sim/graphics/setup.h"
#include "sim/graphics/vertex_stage.h"

namespace kiln::sim {
namespace {

std::span<const uint8_t> index_bytes(const Memory& memory, const VertexStream& stream) {
  const uint64_t size = uint64_t{std::min(stream.count, stream.index_limit)} * stream.index_bytes;
  return {size ? memory.at(stream.index_address, size) : nullptr, size};
}

/// Everything after the last vertex stage.
class Rasterizer final : public PrimitiveSink {
 public:
  Rasterizer(Gpu& gpu, const FixedFunctionState& state)
      : setup_(state, gpu.registers.get(reg::kPaClVsOutCntl)),
        pixels_(gpu, state),
        samples_(state.multisample.samples) {}

  void consume(std::span<const Primitive> primitives) override {
    for (size_t i = 0; i < primitives.size(); ++i) {
      const std::span<const Shape> shapes = setup_.shapes(primitives[i]);
      for (size_t j = 0; j < shapes.size(); ++j) {
        scan_shape(shapes[j], samples_, quads_);
        pixels_.add(primitives[i], shapes[j], quads_, under_way_.part(i, primitives.size()).part(j, shapes.size()));
      }
    }
    pixels_.flush();
    under_way_.begin = under_way_.end;
  }

  /// So many of the draw's primitives or patches have gone to its first stage.
  void note_progress(uint64_t begun, uint64_t total) { under_way_.end = double(begun) / double(total); }

  uint64_t passed_samples() const { return pixels_.passed_samples(); }

 private:
  PrimitiveSetup setup_;
  PixelStage pixels_;
  uint32_t samples_;
  std::vector<Quad> quads_;
  DrawPart under_way_;  // What has been begun, but has not come here yet.
};

void draw_primitives(Gpu& gpu, const VertexStream& stream, Adjacency adjacency, PolygonMode polygon_mode,
                     Rasterizer* sink) {
  const std::vector<PrimitiveVertices> primitives =
      assemble_primitives(stream, index_bytes(gpu.memory, stream), adjacency);
  std::vector<InputVertex> vertices(vertices_per_primitive(stream.topology, adjacency));
  VertexStage stage(gpu, ActiveStages(gpu), unsigned(vertices.size()), polygon_mode, sink);
  for (uint32_t instance = 0; instance < stream.instances && !primitives.empty(); ++instance) {
    for (uint32_t id = 0; id < primitives.size(); ++id) {
      for (size_t i = 0; i < vertices.size(); ++i) vertices[i] = {primitives[id][i], instance, id};
      stage.add(vertices);
      if (sink) sink->note_progress(instance * primitives.size() + id + 1, stream.instances * primitives.size());
    }
  }
  stage.flush();
}

void draw_patches(Gpu& gpu, const VertexStream& stream, PolygonMode polygon_mode, Rasterizer* sink) {
  const TessellatorMode mode = read_tessellator_mode(gpu.registers.get(reg::kVgtTfParam));
  VertexStage domain_stage(gpu, ActiveStages(gpu), mode.primitive_vertices(), polygon_mode, sink);
  HullStage stage(gpu, mode, domain_stage);
  const size_t size = stage.input_control_points();
  const std::vector<uint32_t> patches = assemble_patches(stream, index_bytes(gpu.memory, stream), unsigned(size));
  const uint64_t count = patches.size() / size;
  for (uint32_t instance = 0; instance < stream.instances && count != 0; ++instance) {
    for (uint32_t id = 0; id < count; ++id) {
      stage.add(std::span(patches).subspan(id * size, size), id, instance);
      if (sink) sink->note_progress(instance * count + id + 1, stream.instances * count);
    }
  }
  stage.flush();
}

}  // namespace

uint64_t draw(Gpu& gpu, const VertexStream& stream, const FixedFunctionState& state) {
  gpu.begin_work();
  const ActiveStages stages(gpu);
  if (stages.tessellation != (stream.topology == Topology::PatchList))
    throw Fault("a draw has patches if, and only if, it has a hull shader");
  check_register_errata(gpu, stages, stream.topology, state);
  std::optional<Rasterizer> rasterizer;
  if (!state.raster.discard) rasterizer.emplace(gpu, state);

  Rasterizer* const sink = rasterizer ? &*rasterizer : nullptr;
  if (stages.tessellation)
    draw_patches(gpu, stream, state.raster.polygon_mode, sink);
  else
    draw_primitives(gpu, stream, stages.geometry ? Adjacency::Keep : Adjacency::Drop, state.raster.polygon_mode, sink);
  return rasterizer ? rasterizer->passed_samples() : 0;
}

}  // namespace kiln::sim
