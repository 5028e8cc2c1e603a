#include "sim/graphics/vertex_stage.h"

#include <algorithm>

#include "sim/graphics/geometry_emitter.h"

namespace kiln::sim {
namespace {

StageProgram read_program(const Gpu& gpu, bool merged) {
  using namespace reg::shader_stages_en;
  const uint32_t stages = gpu.registers.get(reg::kVgtShaderStagesEn);
  if (!merged) return {gpu, gpu.layout.vertex, reg::rsrc1_vs::kMemOrdered, kVsW32En.get(stages) != 0};

  StageProgram program(gpu, gpu.layout.geometry, reg::rsrc1_gs::kMemOrdered, kGsW32En.get(stages));
  program.config.wgp_mode = reg::rsrc1_gs::kWgpMode.get(program.config.rsrc1);
  program.config.lds_bytes = reg::rsrc2_gs::kLdsSize.get(program.rsrc2) * kLdsUnit;
  return program;
}

/// A vertex shader's primitives are those of the draw, whose topology may change without a new pipeline.
unsigned read_output_vertices(const Gpu& gpu, const ActiveStages& stages, unsigned input_vertices) {
  if (!stages.geometry && !stages.tessellation) return input_vertices;
  const unsigned vertices =
      reg::gs_out_prim_type::kOutprimType.get(gpu.registers.get(gpu.layout.output_primitive_type)) + 1;
  if (vertices > 3) throw Fault("VGT_GS_OUT_PRIM_TYPE must name points, lines or triangles");
  if (!stages.geometry && vertices != input_vertices)
    throw Fault("VGT_GS_OUT_PRIM_TYPE must name the primitives that the tessellator makes");
  return vertices;
}

}  // namespace

VertexStage::VertexStage(Gpu& gpu, ActiveStages stages, unsigned input_vertices, PolygonMode polygon_mode,
                         PrimitiveSink* sink)
    : gpu_(gpu),
      registers_(gpu.registers),
      stages_(stages),
      input_vertices_(input_vertices),
      output_vertices_(read_output_vertices(gpu, stages_, input_vertices)),
      sink_(sink),
      provoking_vertices_are_private_(
          (stages_.ngg ? reg::primitiveid_en::kNggDisableProvokReuse : reg::primitiveid_en::kPrimitiveidEn)
              .get(registers_.get(reg::kVgtPrimitiveidEn))),
      program_(read_program(gpu, stages_.is_merged())),
      invocations_(read_invocations()),
      limit_(read_limit()),
      exports_(gpu, output_vertices_, output_vertices_ == 1 || polygon_mode == PolygonMode::Point),
      emitter_(stages_.geometry && !stages_.ngg
                   ? std::make_unique<GeometryEmitter>(gpu, output_vertices_, polygon_mode, sink)
                   : nullptr),
      shader_(gpu, program_.config),
      group_(shader_, emitter_ ? static_cast<StageHooks*>(emitter_.get()) : &exports_) {}

VertexStage::~VertexStage() = default;

VertexStage::Invocations VertexStage::read_invocations() const {
  using namespace reg::gs_instance_cnt;
  if (!stages_.geometry) return {};
  const uint32_t instancing = registers_.get(reg::kVgtGsInstanceCnt);
  const uint32_t count = kEnable.get(instancing) ? std::max(kCnt.get(instancing), 1u) : 1;
  if (!stages_.ngg) return {count, count};
  const bool group_for_each = kEnMaxVertOutPerGsInstance.get(instancing);
  if (group_for_each && stages_.tessellation && gpu_.hardware.has(Trait::GroupPerInvocationErratum))
    throw Fault("EN_MAX_VERT_OUT_PER_GS_INSTANCE does not work with tessellation on this chip");
  const uint32_t lanes = reg::ngg_subgrp_cntl::kPrimAmpFactor.get(registers_.get(reg::kGeNggSubgrpCntl));
  if (lanes < registers_.get(reg::kVgtGsMaxVertOut)) throw Fault("PRIM_AMP_FACTOR is below VGT_GS_MAX_VERT_OUT");
  return {count, group_for_each ? 1 : count, std::max(lanes, 1u)};
}

GroupSize VertexStage::read_limit() const {
  using namespace reg::gs_onchip_cntl;
  if (!stages_.is_merged()) return {program_.config.wave_size, kMaxGroupLanes};
  const reg::ChipLayout& layout = gpu_.layout;
  const uint32_t onchip = registers_.get(layout.group_limits);
  GroupSize limit = {layout.group_vertices.get(onchip), layout.group_primitives.get(onchip)};
  // A legacy group is closed only once it has reached its limit, so its last primitive may exceed that.
  if (!stages_.ngg) limit.vertices += input_vertices_ - 1;
  const uint32_t threads = limit.primitives * invocations_.per_group;
  if (limit.vertices < input_vertices_ || threads == 0 ||
      std::max(limit.vertices, threads * invocations_.lanes) > kMaxGroupLanes)
    throw Fault("VGT_GS_ONCHIP_CNTL or GE_CNTL must allow a group of at least one primitive and at most 256 lanes");
  if (stages_.geometry && layout.group_limits == reg::kVgtGsOnchipCntl && kGsInstPrimsInSubgrp.get(onchip) < threads)
    throw Fault("GS_INST_PRIMS_IN_SUBGRP must count each invocation for each primitive of a group");
  if (invocations_.per_group != invocations_.count && limit.primitives != 1)
    throw Fault("with EN_MAX_VERT_OUT_PER_GS_INSTANCE, a group has one primitive");
  return limit;
}

void VertexStage::add(std::span<const InputVertex> primitive) {
  if (primitives_.size() == limit_.primitives) flush();
  const size_t vertices_before = vertices_.size();
  InputPrimitive& added = primitives_.emplace_back();
  added.id = primitive[0].primitive_id;
  for (unsigned i = 0; i < input_vertices_; ++i)
    added.indices[i] = vertices_.add(primitive[i], i > 0 || !provoking_vertices_are_private_);
  if (vertices_.size() <= limit_.vertices) return;
  primitives_.pop_back();
  vertices_.close_at(vertices_before);
  flush();
  add(primitive);
}

void VertexStage::flush() {
  if (primitives_.empty()) return;
  for (uint32_t first = 0; first < invocations_.count; first += invocations_.per_group) run_group(first);
  vertices_.clear();
  primitives_.clear();
}

void VertexStage::run_group(uint32_t first_invocation) {
  const GroupSize size = {uint32_t(vertices_.size()), uint32_t(primitives_.size()) * invocations_.per_group};
  const unsigned waves =
      stages_.is_merged() ? program_.waves_for(std::max(size.vertices, size.primitives * invocations_.lanes)) : 1;
  group_.reset(waves);
  emitter_ ? emitter_->begin_group(size.primitives, group_)
           : exports_.begin_group(size, waves, program_.config.wave_size);
  for (unsigned i = 0; i < waves; ++i)
    stages_.is_merged() ? launch_merged(group_.wave(i), first_invocation) : launch_legacy(group_.wave(i));
  group_.run();
  if (emitter_) return emitter_->end_group();
  exports_.end_group();
  if (sink_) emit_primitives();
}

void VertexStage::launch_legacy(Wave& wave) const {
  unsigned next_sgpr = program_.load_user_sgprs(wave);
  if (reg::rsrc2_vs::kOcLdsEn.get(program_.rsrc2)) {
    ++next_sgpr;  // The streamout configuration.
    wave.set_sgpr(next_sgpr++, gpu_.rings.offchip.offset);
  }
  program_.load_scratch_offset(wave, next_sgpr);

  const Threads threads(wave, vertices_.size());
  wave.set_exec(first_lanes(threads.count));
  const uint32_t last_component = reg::rsrc1_vs::kVgprCompCnt.get(program_.config.rsrc1);
  load_vertices(threads, 0, last_component);
  if (last_component >= 2 && stages_.gives_primitive_ids && !stages_.tessellation)
    threads.copy(2, vertices_.primitive_ids());
}

// EXEC stays undefined: the shader builds it from the counts in s3.
void VertexStage::launch_merged(Wave& wave, uint32_t first_invocation) const {
  const size_t primitive_threads = primitives_.size() * invocations_.per_group;
  const Threads vertices(wave, vertices_.size()), primitives(wave, primitive_threads);
  program_.load_user_sgprs(wave);
  // A geometry shader is told how many vertices it has room to emit, not how many came in.
  const size_t group_vertices = stages_.geometry ? primitive_threads * invocations_.lanes : vertices_.size();
  wave.set_sgpr(
      2, emitter_ ? emitter_->ring_offset(wave.index) : uint32_t(group_vertices << 12 | primitive_threads << 22));
  const uint32_t id = emitter_ ? GeometryEmitter::wave_id(wave.index) : 0;
  wave.set_sgpr(3, vertices.count | primitives.count << 8 | id << 16 | wave.index << 24 | group_.wave_count() << 28);
  if (stages_.tessellation && reg::rsrc2_gs::kOcLdsEn.get(program_.rsrc2)) wave.set_sgpr(4, gpu_.rings.offchip.offset);
  program_.load_scratch_offset(wave, 5);
  if (gpu_.hardware.has(Trait::AttributeRing)) wave.scalars[5] = {gpu_.rings.attributes.offset / 512, ~0x7fffu};
  const bool is_packed = gpu_.hardware.has(Trait::PackedPrimitiveInputs);
  is_packed ? load_packed_primitives(primitives, first_invocation) : load_primitives(primitives, first_invocation);
  load_vertices(vertices, is_packed ? 3 : 5, reg::rsrc2_gs::kEsVgprCompCnt.get(program_.rsrc2));
}

[[gnu::flatten]] void VertexStage::load_primitives(const Threads& threads, uint32_t first_invocation) const {
  const uint32_t item_size =
      registers_.is_set(reg::kVgtEsgsRingItemsize) ? registers_.get(reg::kVgtEsgsRingItemsize) : 1;
  const auto load_pair = [&](unsigned vgpr, unsigned first) {
    threads.load(vgpr, [&](uint32_t thread) {
      const PrimitiveVertices& indices = primitive(thread).indices;
      return (indices[first] | indices[first + 1] << 16) * item_size;
    });
  };

  const bool has_six = input_vertices_ == 6;
  const uint32_t last_vgpr = has_six ? 4 : reg::rsrc1_gs::kGsVgprCompCnt.get(program_.config.rsrc1);
  if (stages_.passthrough) {
    const IndexPacking packing(gpu_.hardware);
    threads.load(0, [&](uint32_t thread) { return packing.pack(primitive(thread).indices, 0); });
  } else {
    load_pair(0, 0);
    if (last_vgpr >= 1) load_pair(1, 2);
    if (has_six) load_pair(4, 4);
  }
  if (last_vgpr >= 2 && knows_primitive_ids()) threads.load(2, [&](uint32_t thread) { return primitive(thread).id; });
  if (last_vgpr >= 3)
    threads.load(3, [&](uint32_t thread) { return first_invocation + thread % invocations_.per_group; });
}

void VertexStage::load_packed_primitives(const Threads& threads, uint32_t first_invocation) const {
  constexpr reg::Field kInvocation{27, 5};
  const IndexPacking packing(gpu_.hardware);
  const uint32_t last_vgpr = reg::rsrc1_gs::kGsVgprCompCnt.get(program_.config.rsrc1);
  threads.load(0, [&](uint32_t thread) {
    return packing.pack(primitive(thread).indices, 0) | kInvocation(first_invocation + thread % invocations_.per_group);
  });
  if (last_vgpr >= 1 && knows_primitive_ids()) threads.load(1, [&](uint32_t thread) { return primitive(thread).id; });
  if (last_vgpr >= 2) threads.load(2, [&](uint32_t thread) { return packing.pack(primitive(thread).indices, 3); });
}

void VertexStage::load_vertices(const Threads& threads, unsigned first_vgpr, uint32_t last_component) const {
  if (stages_.tessellation) {
    const std::array fields = {&vertices_.coordinates(0), &vertices_.coordinates(1), &vertices_.owners(),
                               &vertices_.primitive_ids()};
    for (unsigned component = 0; component <= last_component; ++component)
      threads.copy(first_vgpr + component, *fields[component]);
    return;
  }
  threads.copy(first_vgpr, vertices_.ids());
  const unsigned instance = gpu_.layout.instance_component;
  if (instance <= last_component) threads.copy(first_vgpr + instance, vertices_.owners());
}

void VertexStage::emit_primitives() const {
  std::vector<Primitive> primitives;
  primitives.reserve(kMaxGroupLanes);
  const auto emit = [&](const PrimitiveVertices& indices) {
    Primitive& primitive = primitives.emplace_back(Primitive{output_vertices_});
    for (unsigned i = 0; i < 3; ++i)
      primitive.vertices[i] = &exports_.vertices()[indices[i < output_vertices_ ? i : 0]];
  };
  if (stages_.ngg) {
    std::ranges::for_each(exports_.primitives(), emit);
  } else {
    std::ranges::for_each(primitives_, emit, &InputPrimitive::indices);
  }
  sink_->consume(primitives);
}

}  // namespace kiln::sim
