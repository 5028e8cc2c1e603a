#include "sim/amdgpu/draw_state.h"

#include <string>

namespace kiln::sim::amdgpu {
namespace {

/// A field that changes what a draw does, and of which the simulator models one value.
struct FixedField {
  const char* name;
  RegisterField field;
  uint32_t value = 0;
};

constexpr FixedField kGeometryFields[] = {
    {"VGT_SHADER_STAGES_EN.GS_FAST_LAUNCH (mesh shaders)", {0x28b54, {19, 2}}},
    {"VGT_HOS_MAX_TESS_LEVEL other than 64", {0x28a18}, std::bit_cast<uint32_t>(64.0f)},
    {"VGT_DRAW_PAYLOAD_CNTL.EN_PRIM_PAYLOAD", {0x28a98, {3, 1}}},
};

constexpr FixedField kRasterFields[] = {
    {"PA_CL_VTE_CNTL other than the whole viewport transform", {0x28818, {0, 11}}, 0x43f},
    {"PA_CL_CLIP_CNTL.UCP_ENA", {0x28810, {0, 6}}},
    {"PA_CL_CLIP_CNTL.CLIP_DISABLE", {0x28810, {16, 1}}},
    {"PA_CL_CLIP_CNTL.DX_CLIP_SPACE_DEF of 0 (depth from -1 to 1)", {0x28810, {19, 1}}, 1},
    {"PA_CL_VS_OUT_CNTL.USE_VTX_VRS_RATE", {0x2881c, {28, 1}}},
    {"PA_SU_SC_MODE_CNTL.PROVOKING_VTX_LAST", {0x28814, {19, 1}}},
    {"PA_SU_VTX_CNTL other than pixel centres at 0.5 and 8 sub-pixel bits", {0x28be4}, 0x2d},
    {"PA_SU_POINT_MINMAX other than the widest range", {0x28a04}, 0xffff0000},
    {"PA_SU_POINT_SIZE other than 1", {0x28a00}, 0x80008},
    {"PA_SC_WINDOW_OFFSET", {0x28200}},
    {"PA_SC_MODE_CNTL_0.LINE_STIPPLE_ENABLE", {0x28a48, {2, 1}}},
    {"PA_SC_AA_CONFIG.COVERAGE_TO_SHADER_SELECT", {0x28be0, {26, 2}}},
    {"PA_SC_CONSERVATIVE_RASTERIZATION_CNTL.OVER_RAST_ENABLE", {0x28c4c, {0, 1}}},
    {"PA_SC_CONSERVATIVE_RASTERIZATION_CNTL.UNDER_RAST_ENABLE", {0x28c4c, {5, 1}}},
    {"SPI_INTERP_CONTROL_0.PNT_SPRITE_TOP_1", {0x286d4, {14, 1}}},
    {"SPI_BARYC_CNTL.POS_FLOAT_ULC", {0x286e0, {20, 1}}},
    {"DB_RENDER_CONTROL's clears and copies", {0x28000, {0, 4}}},
    {"DB_SHADER_CONTROL.PRE_SHADER_DEPTH_COVERAGE_ENABLE", {0x2880c, {23, 1}}},
};

void require_fixed_values(const RegisterFile& registers, std::span<const FixedField> fields) {
  for (const auto& [name, field, value] : fields) require_modelled(field.get(registers) == value, name);
}

}  // namespace

void require_modelled(bool condition, const char* what) {
  if (!condition) throw Fault(std::string(what) + " is not modelled");
}

FixedFunctionState decode_draw_state(Device& device) {
  const RegisterFile& registers = device.gpu.registers;
  require_fixed_values(registers, kGeometryFields);
  FixedFunctionState state = {.raster = decode_raster(registers)};
  if (state.raster.discard) return state;

  require_fixed_values(registers, kRasterFields);
  state.viewports = decode_viewports(registers, device.family);
  state.multisample = decode_multisample(registers);
  state.depth_stencil = decode_depth_stencil(registers);
  state.blend_constants = decode_blend_constants(registers);
  state.framebuffer = decode_framebuffer(device, state);
  return state;
}

}  // namespace kiln::sim::amdgpu
