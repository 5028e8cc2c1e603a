// The registers of all families, by byte address. A name with a star stands for several.
#include "sim/amdgpu/known_registers.h"

#include <fmt/core.h>

#include <algorithm>

#include "sim/fault.h"

namespace kiln::sim::amdgpu {
namespace {

struct RegisterRun {
  uint32_t first, last;
  const char* name;
};

/// The simulator or the decoding of a draw's state reads these.
constexpr RegisterRun kModelled[] = {
    {0xb020, 0xb0ac, "SPI_SHADER_*_PS"},
    {0xb120, 0xb1ac, "SPI_SHADER_*_VS"},
    {0xb208, 0xb214, "SPI_SHADER_USER_DATA_ADDR_*_GS, and Vega's SPI_SHADER_PGM_*_ES"},
    {0xb220, 0xb2ac, "SPI_SHADER_*_GS"},
    {0xb320, 0xb3ac, "SPI_SHADER_*_ES"},
    {0xb408, 0xb414, "SPI_SHADER_USER_DATA_ADDR_*_HS, and Vega's SPI_SHADER_PGM_*_LS"},
    {0xb420, 0xb4ac, "SPI_SHADER_*_HS"},
    {0xb520, 0xb524, "SPI_SHADER_PGM_*_LS"},
    {0xb810, 0xb824, "COMPUTE_START_*, COMPUTE_NUM_THREAD_*"},
    {0xb830, 0xb834, "COMPUTE_PGM_LO, _HI"},
    {0xb848, 0xb84c, "COMPUTE_PGM_RSRC1, _RSRC2"},
    {0xb860, 0xb860, "COMPUTE_TMPRING_SIZE"},
    {0xb8a0, 0xb8a0, "COMPUTE_PGM_RSRC3"},
    {0xb900, 0xb93c, "COMPUTE_USER_DATA_*"},
    {0x28000, 0x2802c, "DB_RENDER_*, DB_COUNT_CONTROL, DB_DEPTH_*, DB_STENCIL_CLEAR"},
    {0x28030, 0x28034, "PA_SC_SCREEN_SCISSOR_*"},
    {0x28038, 0x28078, "DB_Z_*, DB_STENCIL_*"},
    {0x28200, 0x2822c, "PA_SC_WINDOW_*, PA_SC_CLIPRECT_*"},
    {0x28238, 0x2823c, "CB_TARGET_MASK, CB_SHADER_MASK"},
    {0x28240, 0x28244, "PA_SC_GENERIC_SCISSOR_*"},
    {0x28250, 0x2834c, "PA_SC_VPORT_*"},
    {0x2840c, 0x2840c, "VGT_MULTI_PRIM_IB_RESET_INDX"},
    {0x28414, 0x28420, "CB_BLEND_RED to _ALPHA"},
    {0x2842c, 0x28434, "DB_STENCIL_CONTROL, DB_STENCILREFMASK*"},
    {0x2843c, 0x285b8, "PA_CL_VPORT_*"},
    {0x28644, 0x286c4, "SPI_PS_INPUT_CNTL_*, SPI_VS_OUT_CONFIG"},
    {0x286cc, 0x286e8, "SPI_PS_IN*, SPI_INTERP_CONTROL_0, SPI_BARYC_CNTL, SPI_TMPRING_SIZE"},
    {0x28708, 0x28714, "SPI_SHADER_*_FORMAT"},
    {0x28780, 0x2879c, "CB_BLEND*_CONTROL"},
    {0x287fc, 0x287fc, "GE_MAX_OUTPUT_PER_SUBGROUP"},
    {0x28800, 0x2880c, "DB_DEPTH_CONTROL, DB_EQAA, CB_COLOR_CONTROL, DB_SHADER_CONTROL"},
    {0x28810, 0x2881c, "PA_CL_CLIP_CNTL, PA_SU_SC_MODE_CNTL, PA_CL_VTE_CNTL, PA_CL_VS_OUT_CNTL"},
    {0x28a00, 0x28a08, "PA_SU_POINT_*, PA_SU_LINE_CNTL"},
    {0x28a18, 0x28a18, "VGT_HOS_MAX_TESS_LEVEL"},
    {0x28a40, 0x28a44, "VGT_GS_MODE, VGT_GS_ONCHIP_CNTL"},
    {0x28a48, 0x28a4c, "PA_SC_MODE_CNTL_*"},
    {0x28a60, 0x28a6c, "VGT_GSVS_RING_OFFSET_*, VGT_GS_OUT_PRIM_TYPE"},
    {0x28a84, 0x28a84, "VGT_PRIMITIVEID_EN"},
    {0x28a94, 0x28a98, "VGT_GS_MAX_PRIMS_PER_SUBGROUP, VGT_DRAW_PAYLOAD_CNTL"},
    {0x28aac, 0x28ab0, "VGT_*_RING_ITEMSIZE"},
    {0x28b38, 0x28b38, "VGT_GS_MAX_VERT_OUT"},
    {0x28b4c, 0x28b4c, "GE_NGG_SUBGRP_CNTL"},
    {0x28b54, 0x28b5c, "VGT_SHADER_STAGES_EN, VGT_LS_HS_CONFIG, VGT_GS_VERT_ITEMSIZE"},
    {0x28b6c, 0x28b70, "VGT_TF_PARAM, DB_ALPHA_TO_MASK"},
    {0x28b78, 0x28b8c, "PA_SU_POLY_OFFSET_*"},
    {0x28b90, 0x28b90, "VGT_GS_INSTANCE_CNT"},
    {0x28be0, 0x28be4, "PA_SC_AA_CONFIG, PA_SU_VTX_CNTL"},
    {0x28bf8, 0x28c3c, "PA_SC_AA_SAMPLE_LOCS_*, PA_SC_AA_MASK_*"},
    {0x28c4c, 0x28c4c, "PA_SC_CONSERVATIVE_RASTERIZATION_CNTL"},
    {0x28c60, 0x28efc, "CB_COLOR*"},
    {0x30908, 0x3090c, "VGT_PRIMITIVE_TYPE, VGT_INDEX_TYPE"},
    {0x3092c, 0x3092c, "VGT_MULTI_PRIM_IB_RESET_EN"},
    {0x30940, 0x30944, "VGT_TF_MEMORY_BASE, and Vega's _HI"},
    {0x3096c, 0x3096c, "GE_CNTL"},
    {0x30984, 0x30984, "VGT_TF_MEMORY_BASE_HI"},
    {0x30998, 0x30998, "VGT_GS_OUT_PRIM_TYPE"},
    {0x31118, 0x31118, "SPI_ATTRIBUTE_RING_BASE"},
};

/// Nothing reads these.
constexpr RegisterRun kPassedOver[] = {
    // Where waves run, how many, and in which order.
    {0xb004, 0xb004, "SPI_SHADER_PGM_RSRC4_PS"},
    {0xb01c, 0xb01c, "SPI_SHADER_PGM_RSRC3_PS"},
    {0xb0c0, 0xb0c0, "SPI_SHADER_REQ_CTRL_PS"},
    {0xb104, 0xb104, "SPI_SHADER_PGM_RSRC4_VS"},
    {0xb118, 0xb11c, "SPI_SHADER_PGM_RSRC3_VS, SPI_SHADER_LATE_ALLOC_VS"},
    {0xb204, 0xb204, "SPI_SHADER_PGM_RSRC4_GS"},
    {0xb21c, 0xb21c, "SPI_SHADER_PGM_RSRC3_GS"},
    {0xb404, 0xb404, "SPI_SHADER_PGM_RSRC4_HS"},
    {0xb41c, 0xb41c, "SPI_SHADER_PGM_RSRC3_HS"},
    {0xb854, 0xb868, "COMPUTE_RESOURCE_LIMITS, COMPUTE_STATIC_THREAD_MGMT_SE0 to _SE3"},
    {0xb8ac, 0xb8bc, "COMPUTE_STATIC_THREAD_MGMT_SE4 to _SE7, COMPUTE_DISPATCH_INTERLEAVE"},
    {0x28838, 0x28838, "PA_CL_NGG_CNTL"},
    {0x28a54, 0x28a5c, "VGT_GS_PER_ES, VGT_ES_PER_GS, VGT_GS_PER_VS"},
    {0x28ab4, 0x28ab4, "VGT_REUSE_OFF"},
    {0x28b50, 0x28b50, "VGT_TESS_DISTRIBUTION"},
    {0x28c40, 0x28c48, "PA_SC_SHADER_CONTROL, PA_SC_BINNER_CNTL_*"},
    {0x28c50, 0x28c5c, "PA_SC_NGG_MODE_CNTL, VGT_VERTEX_REUSE_BLOCK_CNTL, VGT_OUT_DEALLOC_CNTL"},
    {0x30960, 0x30960, "IA_MULTI_VGT_PARAM"},
    {0x30980, 0x30980, "GE_PC_ALLOC"},
    {0x31110, 0x31114, "SPI_GS_THROTTLE_CNTL*"},
    // Caches, and short cuts that a driver takes only where they change no result.
    {0x2807c, 0x2807c, "DB_RMI_L2_CACHE_CONTROL"},
    {0x28234, 0x28234, "PA_SU_HARDWARE_SCREEN_OFFSET"},
    {0x2835c, 0x2835c, "PA_SC_TILE_STEERING_OVERRIDE"},
    {0x283d0, 0x283d0, "PA_SC_VRS_OVERRIDE_CNTL"},
    {0x28410, 0x28410, "CB_RMI_GL2_CACHE_CONTROL"},
    {0x28424, 0x28424, "CB_DCC_CONTROL"},
    {0x28750, 0x2877c, "SX_PS_DOWNCONVERT*, SX_*BLEND_OPT*"},
    {0x2882c, 0x28830, "PA_SU_*PRIM_FILTER_CNTL"},
    {0x28be8, 0x28bf4, "PA_CL_GB_*"},
    {0x301ec, 0x301ec, "CP_COHER_START_DELAY"},
    // Memory that the simulator keeps and lays out itself.
    {0xb840, 0xb844, "COMPUTE_DISPATCH_SCRATCH_BASE_*"},
    {0x286ec, 0x286f0, "SPI_GFX_SCRATCH_BASE_*"},
    {0x287a0, 0x287bc, "CB_MRT*_EPITCH"},
    {0x30900, 0x30904, "VGT_*_RING_SIZE"},
    {0x30938, 0x3093c, "VGT_TF_RING_SIZE, VGT_HS_OFFCHIP_PARAM"},
    {0x3111c, 0x3111c, "SPI_ATTRIBUTE_RING_SIZE"},
    // Choices that Vulkan leaves to the implementation, in which the simulator makes its own.
    {0x28bd4, 0x28bd8, "PA_SC_CENTROID_PRIORITY_*"},
    {0x28bdc, 0x28bdc, "PA_SC_LINE_CNTL"},
    // Details of features that stop work by another register, an event or a descriptor.
    {0xb828, 0xb828, "COMPUTE_PIPELINESTAT_ENABLE"},
    {0x28080, 0x28084, "TA_BC_BASE_ADDR*"},
    {0x28824, 0x28828, "PA_SU_LINE_STIPPLE_*"},
    {0x28848, 0x28848, "PA_CL_VRS_CNTL"},
    {0x28a0c, 0x28a0c, "PA_SC_LINE_STIPPLE"},
    {0x30e00, 0x30e04, "TA_CS_BC_BASE_ADDR*"},
};

/// A register of which the simulator models one value.
struct FixedRegister {
  RegisterRun run;
  uint32_t value = 0;
};

constexpr FixedRegister kFixed[] = {
    {{0xb2b0, 0xb2b4, "SPI_SHADER_GS_MESHLET_* (mesh shaders)"}},
    {{0x28230, 0x28230, "PA_SC_EDGERULE"}, 0xaaaaaaaa},
    {{0x283e4, 0x283f8, "PA_SC_VRS_RATE_* (variable shading rates)"}},
    {{0x28a1c, 0x28a1c, "VGT_HOS_MIN_TESS_LEVEL"}},
    {{0x28aa0, 0x28aa0, "VGT_INSTANCE_STEP_RATE_0"}, 1},
    {{0x28abc, 0x28abc, "DB_HTILE_SURFACE (HTILE)"}},
    {{0x28ad0, 0x28b30, "VGT_STRMOUT_* (transform feedback)"}},
    {{0x28b60, 0x28b68, "VGT_GS_VERT_ITEMSIZE_1 to _3 (geometry streams)"}},
    {{0x28b94, 0x28b98, "VGT_STRMOUT_*CONFIG (transform feedback), or RDNA4's PA_SC_HI*_INFO (HiZ)"}},
    {{0x30920, 0x30920, "VGT_MAX_VTX_INDX"}, ~0u},
    {{0x30924, 0x30928, "VGT_MIN_VTX_INDX, VGT_INDX_OFFSET"}},
    {{0x30964, 0x30964, "GE_MAX_VTX_INDX"}, ~0u},
    {{0x3098c, 0x3098c, "GE_VRS_RATE (variable shading rates)"}},
};

/// What RDNA4 has besides the registers of kRdna4Moves, at addresses that are unknown or mean something else above.
constexpr RegisterRun kPassedOverOnRdna4[] = {
    {0xb018, 0xb018, "SPI_SHADER_PGM_RSRC3_PS"},
    {0xb220, 0xb220, "SPI_SHADER_PGM_RSRC4_GS"},
    {0xb420, 0xb420, "SPI_SHADER_PGM_RSRC4_HS"},
    {0xb88c, 0xb88c, "COMPUTE_STATIC_THREAD_MGMT_SE8"},
    {0x2800c, 0x2800c, "DB_RENDER_OVERRIDE"},
    {0x28028, 0x2802c, "DB_Z_WRITE_BASE*"},
    {0x28038, 0x28048, "DB_STENCIL_WRITE_BASE*, DB_GL1_INTERFACE_CONTROL, DB_MEM_TEMPORAL"},
    {0x28068, 0x28068, "DB_SPI_VRS_CENTER_LOCATION"},
    {0x28078, 0x28078, "DB_EQAA"},
    {0x280f8, 0x280fc, "SC_MEM_*"},
    {0x282d0, 0x2834c, "no register, but RADV sets the earlier chips' PA_SC_VPORT_Z* here too"},
    {0x2842c, 0x28438, "PA_CL_GB_*"},
    {0x286e4, 0x286e4, "SPI_BARYC_SSAA_CNTL"},
    {0x28840, 0x28840, "PA_STEREO_CNTL"},
    {0x28a44, 0x28a44, "PA_SC_LINE_STIPPLE_RESET"},
    {0x28a9c, 0x28a9c, "VGT_REUSE_OFF"},
    {0x28bbc, 0x28bc0, "PA_SC_HISZ_*"},
    {0x28c4c, 0x28c4c, "PA_SC_BINNER_CNTL_2"},
    {0x28c70, 0x28d6c, "CB_COLOR*_FDCC_CONTROL, since compression changes nothing that work can see"},
    {0x28f00, 0x28f1c, "CB_MEM*_INFO"},
    {0x30950, 0x30950, "GE_GS_THROTTLE"},
    {0x309a0, 0x309ac, "GE_POS_RING_*, GE_PRIM_RING_*"},
    {0x31128, 0x3112c, "SPI_GRP_LAUNCH_GUARANTEE_*"},
};

auto holding(uint32_t address) {
  return [address](const RegisterRun& run) { return address >= run.first && address <= run.last; };
}

}  // namespace

bool is_passed_over_on_rdna4(uint32_t address) { return std::ranges::any_of(kPassedOverOnRdna4, holding(address)); }

void require_unused_register(uint32_t address, uint32_t value) {
  if (value != 0) throw Fault(fmt::format("the register at {:#x} is not known, and is set to {:#x}", address, value));
}

void require_known_register(uint32_t address, uint32_t value) {
  const auto holds = holding(address);
  if (std::ranges::any_of(kModelled, holds) || std::ranges::any_of(kPassedOver, holds)) return;
  const FixedRegister* fixed = std::ranges::find_if(kFixed, holds, &FixedRegister::run);
  if (fixed == std::end(kFixed)) return require_unused_register(address, value);
  if (value != fixed->value) throw Fault(fmt::format("{:#x} in {} is not modelled", value, fixed->run.name));
}

}  // namespace kiln::sim::amdgpu
