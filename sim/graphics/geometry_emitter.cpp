#include "sim/graphics/geometry_emitter.h"

#include "isa/amd/encoding/immediates.h"

namespace kiln::sim {

using namespace enc::message;

GeometryEmitter::GeometryEmitter(Gpu& gpu, unsigned primitive_vertices, PolygonMode polygon_mode, PrimitiveSink* sink)
    : gpu_(gpu),
      primitive_vertices_(primitive_vertices),
      max_vertices_(gpu.registers.get(reg::kVgtGsMaxVertOut)),
      thread_bytes_(4 * gpu.registers.get(reg::kVgtGsvsRingItemsize)),
      copy_stage_(gpu, ActiveStages(), primitive_vertices, polygon_mode, sink) {
  if (reg::gs_mode::kMode.get(gpu.registers.get(reg::kVgtGsMode)) != reg::gs_mode::kScenarioG)
    throw Fault("a legacy geometry shader needs VGT_GS_MODE's scenario G");
  if (reg::gs_mode::kOnchip.get(gpu.registers.get(reg::kVgtGsMode)) > 1)
    throw Fault("VGT_GS_MODE's ONCHIP puts the geometry ring into LDS, which is not simulated");
  if (thread_bytes_ != 4 * max_vertices_ * gpu.registers.get(reg::kVgtGsVertItemsize))
    throw Fault("VGT_GSVS_RING_ITEMSIZE must hold the vertices of one stream: others are not simulated");
  if (uint64_t{thread_bytes_} * kMaxGroupLanes > kRingBytes / 2) throw Fault("VGT_GSVS_RING_ITEMSIZE is too large");
}

void GeometryEmitter::begin_group(uint32_t threads, Workgroup& group) {
  if (group.shader.config.wave_size != kMaxLanes) throw Fault("a legacy geometry shader runs only in wave64");
  threads_.assign(threads, {});
  done_waves_ = 0;
  Ring& ring = gpu_.rings.geometry;
  ring.offset = kRingBytes / 2;
  ring.bytes.reset((threads + kGeometryRingLanes - 1) / kGeometryRingLanes * kGeometryRingLanes * thread_bytes_);
  ring.writer_is_running = true;
}

void GeometryEmitter::on_export(Wave&, const Export&) {
  throw Fault("a legacy geometry shader exports nothing: its copy shader does");
}

void GeometryEmitter::on_message(Wave& wave, uint16_t message, Word m0) {
  if (m0.undefined & 0xff || (m0.value & 0xff) != wave_id(wave.index))
    throw Fault("a geometry shader's messages need its wave's ID in M0");
  if (wave.index * wave.size >= threads_.size())
    throw Fault("a wave with no geometry lanes may send no message, not even GS_DONE");
  if (done_waves_ >> wave.index & 1) throw Fault("a geometry wave sends a message after GS_DONE");
  if (message == kGsDone) {
    if (wave.waits.unfinished_stores().contains(wave.history.last_ring_store))
      throw Fault("stores to the geometry ring must finish before GS_DONE");
    done_waves_ |= 1u << wave.index;
    return;
  }
  if ((message & ~(kGsEmit | kGsCut)) != kGs)
    throw Fault("a geometry shader sends only EMIT and CUT on stream 0, and GS_DONE");
  if (wave.undefined_exec()) throw Fault("an undefined value decides which lanes emit");
  for_each_lane(wave.exec(), [&](unsigned lane) {
    const size_t index = wave.index * wave.size + lane;
    if (index >= threads_.size()) throw Fault("a lane that has no primitive emits");
    if (message & kGsEmit) emit_vertex(threads_[index]);
    if (message & kGsCut) threads_[index].in_strip = 0;
  });
}

void GeometryEmitter::emit_vertex(Thread& thread) const {
  if (++thread.vertices > max_vertices_) throw Fault("a lane emits more vertices than VGT_GS_MAX_VERT_OUT");
  if (++thread.in_strip < primitive_vertices_) return;
  const uint32_t first = thread.vertices - primitive_vertices_;
  const bool is_turned = primitive_vertices_ == 3 && thread.in_strip % 2 == 0;
  thread.primitives.push_back({first, first + 1 + is_turned, first + 2 - is_turned});
}

void GeometryEmitter::on_end(Wave& wave) {
  if (wave.index * wave.size < threads_.size() && !(done_waves_ >> wave.index & 1))
    throw Fault("a geometry wave ends without GS_DONE");
}

// In dwords. A vertex's components lie VGT_GS_MAX_VERT_OUT vertices apart.
uint32_t GeometryEmitter::vertex_id(uint32_t thread, uint32_t vertex) const {
  const uint32_t row = thread / kGeometryRingLanes * (thread_bytes_ / 4) + vertex;
  return ring_offset(0) / 4 + row * kGeometryRingLanes + thread % kGeometryRingLanes;
}

void GeometryEmitter::end_group() {
  gpu_.rings.geometry.writer_is_running = false;
  std::array<InputVertex, 3> vertices = {};
  for (uint32_t thread = 0; thread < threads_.size(); ++thread) {
    for (const PrimitiveVertices& primitive : threads_[thread].primitives) {
      for (unsigned i = 0; i < primitive_vertices_; ++i) vertices[i].id = vertex_id(thread, primitive[i]);
      copy_stage_.add(std::span(vertices).first(primitive_vertices_));
    }
  }
  copy_stage_.flush();
}

}  // namespace kiln::sim
