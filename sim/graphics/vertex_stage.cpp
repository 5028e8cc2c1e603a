#include "sim/graphics/vertex_stage.h"

#include <algorithm>
#include <functional>

namespace kiln::sim {
namespace {

using namespace reg::shader_stages_en;

constexpr StageRegisters kLegacyRegisters = {reg::kSpiShaderPgmLoVs, reg::kSpiShaderPgmRsrc1Vs,
                                             reg::kSpiShaderUserDataVs0, reg::rsrc1_vs::kMemOrdered};
constexpr StageRegisters kNggRegisters = {reg::kSpiShaderPgmLoEs, reg::kSpiShaderPgmRsrc1Gs, reg::kSpiShaderUserDataGs0,
                                          reg::rsrc1_gs::kMemOrdered, reg::kMergedFirstUserSgpr};
constexpr uint32_t kMaxGroupLanes = 256;
constexpr uint32_t kLdsUnit = 512;

StageProgram read_program(const RegisterFile& registers) {
  const uint32_t stages = registers.get(reg::kVgtShaderStagesEn);
  if (kLsEn.get(stages) || kHsEn.get(stages) || kGsEn.get(stages) || kVsEn.get(stages))
    throw Fault("tessellation and geometry stages are not simulated");
  if (kEsEn.get(stages) != (kPrimgenEn.get(stages) ? kEsStageReal : 0))
    throw Fault("VGT_SHADER_STAGES_EN must enable ES for an NGG vertex shader, and not for a legacy one");
  if (kPrimgenPassthruNoMsg.get(stages)) throw Fault("gfx1030 lacks PRIMGEN_PASSTHRU_NO_MSG");
  if (!kPrimgenEn.get(stages)) return {registers, kLegacyRegisters, kVsW32En.get(stages) != 0};

  StageProgram program(registers, kNggRegisters, kGsW32En.get(stages));
  program.config.wgp_mode = reg::rsrc1_gs::kWgpMode.get(program.config.rsrc1);
  program.config.lds_bytes = reg::rsrc2_gs::kLdsSize.get(program.rsrc2) * kLdsUnit;
  return program;
}

GroupSize read_ngg_limit(const RegisterFile& registers, unsigned primitive_vertices) {
  const uint32_t onchip = registers.get(reg::kVgtGsOnchipCntl);
  const GroupSize limit = {reg::gs_onchip_cntl::kEsVertsPerSubgrp.get(onchip),
                           reg::gs_onchip_cntl::kGsPrimsPerSubgrp.get(onchip)};
  if (limit.vertices < primitive_vertices || !limit.primitives ||
      std::max(limit.vertices, limit.primitives) > kMaxGroupLanes)
    throw Fault("VGT_GS_ONCHIP_CNTL must allow a group of at least one primitive and at most 256 lanes");
  return limit;
}

/// The part of a group's vertices or primitives that falls to one wave.
template <typename Item>
std::span<const Item> share_of(const Wave& wave, const std::vector<Item>& items) {
  const size_t first = std::min<size_t>(wave.index * wave.size, items.size());
  return std::span(items).subspan(first, std::min<size_t>(items.size() - first, wave.size));
}

/// A launch VGPR beyond the allocation is dropped.
template <typename Item, typename Value>
void load_vgpr(Wave& wave, unsigned number, std::span<const Item> items, Value value) {
  if (number >= wave.group.shader.private_vgprs) return;
  Row& row = wave.vgpr(number);
  for (unsigned lane = 0; lane < items.size(); ++lane) row.set(lane, {std::invoke(value, items[lane])});
}

}  // namespace

VertexStage::VertexStage(Gpu& gpu, unsigned primitive_vertices, bool draws_points, PrimitiveSink* sink)
    : registers_(gpu.registers),
      primitive_vertices_(primitive_vertices),
      sink_(sink),
      ngg_(kPrimgenEn.get(registers_.get(reg::kVgtShaderStagesEn))),
      passthrough_(kPrimgenPassthruEn.get(registers_.get(reg::kVgtShaderStagesEn))),
      provoking_vertices_are_private_(
          (ngg_ ? reg::primitiveid_en::kNggDisableProvokReuse : reg::primitiveid_en::kPrimitiveidEn)
              .get(registers_.get(reg::kVgtPrimitiveidEn))),
      program_(read_program(registers_)),
      limit_(ngg_ ? read_ngg_limit(registers_, primitive_vertices)
                  : GroupSize{program_.config.wave_size, kMaxGroupLanes}),
      exports_(gpu, primitive_vertices, draws_points),
      shader_(gpu, program_.config),
      group_(shader_, &exports_) {}

uint32_t VertexStage::find_or_add(const InputVertex& vertex, bool provoking) {
  const auto same = [&](const InputVertex& other) {
    return other.id == vertex.id && other.instance == vertex.instance;
  };
  const auto found =
      provoking && provoking_vertices_are_private_ ? vertices_.end() : std::ranges::find_if(vertices_, same);
  const auto index = uint32_t(found - vertices_.begin());
  if (found == vertices_.end()) vertices_.push_back(vertex);
  return index;
}

void VertexStage::add(const PrimitiveVertices& vertex_ids, uint32_t primitive_id, uint32_t instance) {
  if (primitives_.size() == limit_.primitives) flush();
  const size_t vertices_before = vertices_.size();
  InputPrimitive primitive = {.id = primitive_id};
  for (unsigned i = 0; i < primitive_vertices_; ++i)
    primitive.indices[i] = find_or_add({vertex_ids[i], instance, primitive_id}, i == 0);
  if (vertices_.size() <= limit_.vertices) return primitives_.push_back(primitive);
  vertices_.resize(vertices_before);
  flush();
  add(vertex_ids, primitive_id, instance);
}

void VertexStage::flush() {
  if (primitives_.empty()) return;
  const GroupSize size = {uint32_t(vertices_.size()), uint32_t(primitives_.size())};
  const unsigned waves = ngg_ ? (std::max(size.vertices, size.primitives) - 1) / program_.config.wave_size + 1 : 1;
  group_.reset(waves);
  exports_.begin_group(size, waves);
  for (unsigned i = 0; i < waves; ++i) ngg_ ? launch_ngg(group_.wave(i)) : launch_legacy(group_.wave(i));
  group_.run();
  exports_.end_group();
  if (sink_) emit_primitives();
  vertices_.clear();
  primitives_.clear();
}

void VertexStage::launch_legacy(Wave& wave) const {
  program_.load_scratch_offset(wave, program_.load_user_sgprs(wave));
  const std::span<const InputVertex> vertices = share_of(wave, vertices_);
  wave.set_exec(first_lanes(unsigned(vertices.size())));
  const uint32_t last_vgpr = reg::rsrc1_vs::kVgprCompCnt.get(program_.config.rsrc1);
  load_vgpr(wave, 0, vertices, &InputVertex::id);
  if (last_vgpr >= 2 && provoking_vertices_are_private_) load_vgpr(wave, 2, vertices, &InputVertex::primitive_id);
  if (last_vgpr >= 3) load_vgpr(wave, 3, vertices, &InputVertex::instance);
}

// EXEC stays undefined: the shader builds it from the counts in s3.
void VertexStage::launch_ngg(Wave& wave) const {
  const std::span<const InputVertex> vertices = share_of(wave, vertices_);
  const std::span<const InputPrimitive> primitives = share_of(wave, primitives_);
  wave.scalars[0] = read_user_data(registers_, reg::kSpiShaderUserDataAddrLoGs);
  wave.scalars[1] = read_user_data(registers_, reg::kSpiShaderUserDataAddrHiGs);
  wave.set_sgpr(2, uint32_t(vertices_.size() << 12 | primitives_.size() << 22));
  wave.set_sgpr(3, uint32_t(vertices.size() | primitives.size() << 8) | wave.index << 24 | group_.wave_count() << 28);
  program_.load_scratch_offset(wave, 5);
  program_.load_user_sgprs(wave);

  const uint32_t last_primitive_vgpr = reg::rsrc1_gs::kGsVgprCompCnt.get(program_.config.rsrc1);
  load_vgpr(wave, 0, primitives, [&](const InputPrimitive& primitive) {
    const auto& [a, b, c] = primitive.indices;
    return passthrough_ ? a | b << 10 | c << 20 : a | b << 16;
  });
  if (last_primitive_vgpr >= 1 && !passthrough_)
    load_vgpr(wave, 1, primitives, [](const InputPrimitive& primitive) { return primitive.indices[2]; });
  if (last_primitive_vgpr >= 2) load_vgpr(wave, 2, primitives, &InputPrimitive::id);
  if (last_primitive_vgpr >= 3) load_vgpr(wave, 3, primitives, [](const InputPrimitive&) { return 0u; });

  load_vgpr(wave, 5, vertices, &InputVertex::id);
  if (reg::rsrc2_gs::kEsVgprCompCnt.get(program_.rsrc2) == 3) load_vgpr(wave, 8, vertices, &InputVertex::instance);
}

void VertexStage::emit_primitives() const {
  std::vector<Primitive> primitives;
  const auto emit = [&](const PrimitiveVertices& indices) {
    Primitive& primitive = primitives.emplace_back(Primitive{primitive_vertices_});
    for (unsigned i = 0; i < 3; ++i)
      primitive.vertices[i] = &exports_.vertices()[indices[i < primitive_vertices_ ? i : 0]];
  };
  if (ngg_) {
    std::ranges::for_each(exports_.primitives(), emit);
  } else {
    std::ranges::for_each(primitives_, emit, &InputPrimitive::indices);
  }
  sink_->consume(primitives);
}

}  // namespace kiln::sim
