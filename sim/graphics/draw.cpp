#include "sim/graphics/draw.h"

#include "sim/graphics/assembly.h"
#include "sim/graphics/pixel_stage.h"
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
    for (const Primitive& primitive : primitives) {
      for (const Shape& shape : setup_.shapes(primitive)) {
        scan_shape(shape, samples_, quads_);
        pixels_.add(primitive, shape, quads_);
      }
    }
    pixels_.flush();
  }

  uint64_t passed_samples() const { return pixels_.passed_samples(); }

 private:
  PrimitiveSetup setup_;
  PixelStage pixels_;
  uint32_t samples_;
  std::vector<Quad> quads_;
};

}  // namespace

uint64_t draw(Gpu& gpu, const VertexStream& stream, const FixedFunctionState& state) {
  gpu.begin_work();
  const std::vector<PrimitiveVertices> primitives = assemble_primitives(stream, index_bytes(gpu.memory, stream));
  std::optional<Rasterizer> rasterizer;
  if (!state.raster.discard) rasterizer.emplace(gpu, state);

  const unsigned vertex_count = vertices_per_primitive(stream.topology);
  const bool draws_points = vertex_count == 1 || state.raster.polygon_mode == PolygonMode::Point;
  VertexStage vertices(gpu, vertex_count, draws_points, rasterizer ? &*rasterizer : nullptr);
  for (uint32_t instance = 0; instance < stream.instances && !primitives.empty(); ++instance)
    for (uint32_t id = 0; id < primitives.size(); ++id) vertices.add(primitives[id], id, instance);
  vertices.flush();
  return rasterizer ? rasterizer->passed_samples() : 0;
}

}  // namespace kiln::sim
