// The source of each rule is RADV, which states it or always obeys it.
#include "sim/graphics/register_errata.h"

#include <fmt/core.h>

#include "isa/amd/registers/registers.h"

namespace kiln::sim {
namespace {

uint32_t largest_vertex_group(Topology topology) {
  using enum Topology;
  switch (topology) {
    case LineList:
    case LineStrip:
    case LineListWithAdjacency:
    case LineStripWithAdjacency: return 252;
    case TriangleListWithAdjacency:
    case TriangleStripWithAdjacency: return 251;
    default: return 256;
  }
}

void check_vertex_groups(const Gpu& gpu, Topology topology) {
  constexpr reg::Field kVertexGroupSize{9, 9};
  const uint32_t most = largest_vertex_group(topology);
  if (kVertexGroupSize.get(gpu.registers.get(reg::kGeCntl)) > most)
    throw Fault(fmt::format("GE_CNTL's VERT_GRP_SIZE may be at most {} for the primitives of this draw", most));
  const uint32_t least = gpu.hardware.limits.least_ngg_vertices;
  if (gpu.layout.group_vertices.get(gpu.registers.get(gpu.layout.group_limits)) < least)
    throw Fault(fmt::format("VGT_GS_ONCHIP_CNTL or GE_CNTL must allow an NGG group at least {} vertices", least));
}

// A domain shader asks for its patch's ID by taking all four of its launch VGPRs.
void check_patch_ids(const Gpu& gpu, const ActiveStages& stages) {
  const RegisterFile& registers = gpu.registers;
  const uint32_t last_vgpr = stages.is_merged()
                                 ? reg::rsrc2_gs::kEsVgprCompCnt.get(registers.get(reg::kSpiShaderPgmRsrc2Gs))
                                 : reg::rsrc1_vs::kVgprCompCnt.get(registers.get(reg::kSpiShaderPgmRsrc1Vs));
  if (last_vgpr < 3) return;
  if (!stages.is_merged() && !stages.gives_primitive_ids)
    throw Fault("a domain shader that reads its patch's ID needs PRIMITIVEID_EN and VGT_GS_MODE's scenario A");
  if (stages.ngg && !stages.breaks_at_instances) {
    const bool by_group = gpu.hardware.has(Trait::PrimitiveGroupBreaks);
    throw Fault(fmt::format("a domain shader that reads its patch's ID needs GE_CNTL's {}",
                            by_group ? "BREAK_PRIMGRP_AT_EOI" : "BREAK_WAVE_AT_EOI"));
  }
}

bool blends_any_export(const Gpu& gpu, const Framebuffer& framebuffer) {
  for (unsigned location = 0; location < kMaxColorTargets; ++location) {
    const ColorTarget& color = framebuffer.colors[location];
    const uint32_t exported = reg::export_field(location).get(gpu.registers.get(reg::kCbShaderMask));
    if (color.blend && color.surface.format != DataFormat::Invalid && (exported & color.write_mask)) return true;
  }
  return false;
}

void check_shader_control(const Gpu& gpu, const FixedFunctionState& state) {
  constexpr reg::Field kOverridesRate{25, 1}, kIntrinsicRate{26, 3};
  const uint32_t control = gpu.registers.get(reg::kDbShaderControl);
  if (gpu.hardware.has(Trait::BrokenDualQuad) && !kDualQuadDisable.get(control))
    throw Fault("RB+ does not work on this chip: DB_SHADER_CONTROL needs DUAL_QUAD_DISABLE");
  const bool may_conflict = gpu.hardware.has(Trait::ExportConflictErratum) && state.multisample.samples == 1 &&
                            blends_any_export(gpu, state.framebuffer);
  if (may_conflict && (!kOverridesRate.get(control) || kIntrinsicRate.get(control) != 2))
    throw Fault("blending with one sample needs DB_SHADER_CONTROL's OVERRIDE_INTRINSIC_RATE enabled and 2");
}

}  // namespace

void check_register_errata(const Gpu& gpu, const ActiveStages& stages, Topology topology,
                           const FixedFunctionState& state) {
  if (stages.ngg) check_vertex_groups(gpu, topology);
  if (stages.tessellation) check_patch_ids(gpu, stages);
  if (!state.raster.discard) check_shader_control(gpu, state);
}

}  // namespace kiln::sim
