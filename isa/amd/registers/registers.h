// The gfx10.3 registers that a pipeline's code determines, and their fields, under AMD's names.
// chip_layout.h has what differs on other chips.
#pragma once

#include <cstdint>
#include <string>

namespace kiln::reg {

/// A run of bits in a register: `kVgprs(3) | kDx10Clamp(1)` builds a value and `kVgprs.get(value)` takes one apart.
struct Field {
  uint8_t shift;
  uint8_t width;
  constexpr uint32_t mask() const { return static_cast<uint32_t>((uint64_t{1} << width) - 1) << shift; }
  constexpr uint32_t operator()(uint32_t value) const { return value << shift & mask(); }
  constexpr uint32_t get(uint32_t word) const { return (word & mask()) >> shift; }
};

// Byte addresses. A name that ends in 0 starts an array.
#define KILN_REGISTERS(X)               \
  X(kSpiShaderPgmLoPs, 0xb020)          \
  X(kSpiShaderPgmHiPs, 0xb024)          \
  X(kSpiShaderPgmRsrc1Ps, 0xb028)       \
  X(kSpiShaderPgmRsrc2Ps, 0xb02c)       \
  X(kSpiShaderUserDataPs0, 0xb030)      \
  X(kSpiShaderGsOutConfigPs, 0xb0c4)    \
  X(kSpiShaderPgmLoVs, 0xb120)          \
  X(kSpiShaderPgmHiVs, 0xb124)          \
  X(kSpiShaderPgmRsrc1Vs, 0xb128)       \
  X(kSpiShaderPgmRsrc2Vs, 0xb12c)       \
  X(kSpiShaderUserDataVs0, 0xb130)      \
  X(kSpiShaderUserDataAddrLoGs, 0xb208) \
  X(kSpiShaderUserDataAddrHiGs, 0xb20c) \
  X(kSpiShaderPgmRsrc1Gs, 0xb228)       \
  X(kSpiShaderPgmRsrc2Gs, 0xb22c)       \
  X(kSpiShaderUserDataGs0, 0xb230)      \
  X(kSpiShaderPgmLoEs, 0xb320)          \
  X(kSpiShaderPgmHiEs, 0xb324)          \
  X(kSpiShaderUserDataAddrLoHs, 0xb408) \
  X(kSpiShaderUserDataAddrHiHs, 0xb40c) \
  X(kSpiShaderPgmRsrc1Hs, 0xb428)       \
  X(kSpiShaderPgmRsrc2Hs, 0xb42c)       \
  X(kSpiShaderUserDataHs0, 0xb430)      \
  X(kSpiShaderPgmLoLs, 0xb520)          \
  X(kSpiShaderPgmHiLs, 0xb524)          \
  X(kComputeDispatchInitiator, 0xb800)  \
  X(kComputeStartX, 0xb810)             \
  X(kComputeStartY, 0xb814)             \
  X(kComputeStartZ, 0xb818)             \
  X(kComputeNumThreadX, 0xb81c)         \
  X(kComputeNumThreadY, 0xb820)         \
  X(kComputeNumThreadZ, 0xb824)         \
  X(kComputePgmLo, 0xb830)              \
  X(kComputePgmHi, 0xb834)              \
  X(kComputePgmRsrc1, 0xb848)           \
  X(kComputePgmRsrc2, 0xb84c)           \
  X(kComputeTmpringSize, 0xb860)        \
  X(kComputePgmRsrc3, 0xb8a0)           \
  X(kComputeUserData0, 0xb900)          \
  X(kCbShaderMask, 0x2823c)             \
  X(kSpiPsInputCntl0, 0x28644)          \
  X(kSpiVsOutConfig, 0x286c4)           \
  X(kSpiPsInputEna, 0x286cc)            \
  X(kSpiPsInputAddr, 0x286d0)           \
  X(kSpiPsInControl, 0x286d8)           \
  X(kSpiBarycCntl, 0x286e0)             \
  X(kSpiTmpringSize, 0x286e8)           \
  X(kSpiShaderIdxFormat, 0x28708)       \
  X(kSpiShaderPosFormat, 0x2870c)       \
  X(kSpiShaderZFormat, 0x28710)         \
  X(kSpiShaderColFormat, 0x28714)       \
  X(kGeMaxOutputPerSubgroup, 0x287fc)   \
  X(kDbShaderControl, 0x2880c)          \
  X(kPaClVsOutCntl, 0x2881c)            \
  X(kVgtGsMode, 0x28a40)                \
  X(kVgtGsOnchipCntl, 0x28a44)          \
  X(kVgtGsOutPrimType, 0x28a6c)         \
  X(kVgtPrimitiveidEn, 0x28a84)         \
  X(kVgtGsvsRingOffset1, 0x28a60)       \
  X(kVgtGsvsRingOffset2, 0x28a64)       \
  X(kVgtGsvsRingOffset3, 0x28a68)       \
  X(kVgtGsMaxPrimsPerSubgroup, 0x28a94) \
  X(kVgtEsgsRingItemsize, 0x28aac)      \
  X(kVgtGsvsRingItemsize, 0x28ab0)      \
  X(kVgtGsMaxVertOut, 0x28b38)          \
  X(kGeNggSubgrpCntl, 0x28b4c)          \
  X(kVgtShaderStagesEn, 0x28b54)        \
  X(kVgtLsHsConfig, 0x28b58)            \
  X(kVgtGsVertItemsize, 0x28b5c)        \
  X(kVgtGsVertItemsize1, 0x28b60)       \
  X(kVgtGsVertItemsize2, 0x28b64)       \
  X(kVgtGsVertItemsize3, 0x28b68)       \
  X(kVgtTfParam, 0x28b6c)               \
  X(kVgtGsInstanceCnt, 0x28b90)         \
  X(kVgtVertexReuseBlockCntl, 0x28c58)  \
  X(kVgtPrimitiveType, 0x30908)         \
  X(kGeCntl, 0x3096c)                   \
  X(kVgtGsOutPrimTypeUconfig, 0x30998)

#define KILN_REGISTER_ADDRESS(name, address) inline constexpr uint32_t name = address;
KILN_REGISTERS(KILN_REGISTER_ADDRESS)
#undef KILN_REGISTER_ADDRESS

inline constexpr uint32_t kPsInputCount = 32;
/// In the merged stages, Gs and Hs, s0 and s1 come from USER_DATA_ADDR and USER_DATA_0 arrives in this SGPR.
inline constexpr uint32_t kMergedFirstUserSgpr = 8;

/// As AMD spells it, such as "COMPUTE_PGM_RSRC1"; the address in hexadecimal for a register that is not listed here.
std::string register_name(uint32_t address);

/// The fields of PGM_RSRC1 that all stages share.
namespace rsrc1 {
inline constexpr Field kVgprs{0, 6};
inline constexpr Field kSgprs{6, 4};
inline constexpr Field kFloatMode{12, 8};
inline constexpr Field kDx10Clamp{21, 1};
inline constexpr Field kIeeeMode{23, 1};
}  // namespace rsrc1

/// The fields of PGM_RSRC2 that all stages share.
namespace rsrc2 {
inline constexpr Field kScratchEn{0, 1};
inline constexpr Field kUserSgpr{1, 5};
}  // namespace rsrc2

namespace rsrc2_graphics {
inline constexpr Field kUserSgprMsb{27, 1};
inline constexpr Field kSharedVgprCnt{28, 4};
}  // namespace rsrc2_graphics

namespace rsrc1_cs {
inline constexpr Field kWgpMode{29, 1};
inline constexpr Field kMemOrdered{30, 1};
}  // namespace rsrc1_cs

namespace rsrc2_cs {
inline constexpr Field kTgidXEn{7, 1};
inline constexpr Field kTgidYEn{8, 1};
inline constexpr Field kTgidZEn{9, 1};
inline constexpr Field kTgSizeEn{10, 1};
inline constexpr Field kTidigCompCnt{11, 2};
inline constexpr Field kLdsSize{15, 9};
}  // namespace rsrc2_cs

namespace rsrc3_cs {
inline constexpr Field kSharedVgprCnt{0, 4};
}  // namespace rsrc3_cs

namespace rsrc1_ps {
inline constexpr Field kMemOrdered{25, 1};
inline constexpr Field kLoadProvokingVtx{27, 1};
}  // namespace rsrc1_ps

namespace rsrc2_ps {
inline constexpr Field kExtraLdsSize{8, 8};
inline constexpr Field kLoadCollisionWaveid{25, 1};
}  // namespace rsrc2_ps

namespace rsrc1_vs {
inline constexpr Field kVgprCompCnt{24, 2};
inline constexpr Field kMemOrdered{27, 1};
}  // namespace rsrc1_vs

namespace rsrc2_vs {
inline constexpr Field kOcLdsEn{7, 1};
}  // namespace rsrc2_vs

namespace rsrc1_hs {
inline constexpr Field kMemOrdered{24, 1};
inline constexpr Field kWgpMode{26, 1};
inline constexpr Field kLsVgprCompCnt{28, 2};
}  // namespace rsrc1_hs

namespace rsrc2_hs {
inline constexpr Field kOcLdsEn{7, 1};
inline constexpr Field kLdsSize{18, 9};
}  // namespace rsrc2_hs

namespace rsrc1_gs {
inline constexpr Field kMemOrdered{25, 1};
inline constexpr Field kWgpMode{27, 1};
inline constexpr Field kGsVgprCompCnt{29, 2};
}  // namespace rsrc1_gs

namespace rsrc2_gs {
inline constexpr Field kEsVgprCompCnt{16, 2};
inline constexpr Field kOcLdsEn{18, 1};
inline constexpr Field kLdsSize{19, 8};
}  // namespace rsrc2_gs

namespace dispatch_initiator {
inline constexpr Field kComputeShaderEn{0, 1};
inline constexpr Field kCsW32En{15, 1};
}  // namespace dispatch_initiator

namespace num_thread {
inline constexpr Field kNumThreadFull{0, 16};
}  // namespace num_thread

/// Of COMPUTE_TMPRING_SIZE and SPI_TMPRING_SIZE.
namespace tmpring_size {
inline constexpr Field kWaves{0, 12};
inline constexpr Field kWavesize{12, 13};
}  // namespace tmpring_size

/// Of SPI_PS_INPUT_ENA and SPI_PS_INPUT_ADDR.
namespace ps_input {
inline constexpr Field kPerspSampleEna{0, 1};
inline constexpr Field kPerspCenterEna{1, 1};
inline constexpr Field kPerspCentroidEna{2, 1};
inline constexpr Field kPerspPullModelEna{3, 1};
inline constexpr Field kLinearSampleEna{4, 1};
inline constexpr Field kLinearCenterEna{5, 1};
inline constexpr Field kLinearCentroidEna{6, 1};
inline constexpr Field kLineStippleTexEna{7, 1};
inline constexpr Field kPosXFloatEna{8, 1};
inline constexpr Field kPosYFloatEna{9, 1};
inline constexpr Field kPosZFloatEna{10, 1};
inline constexpr Field kPosWFloatEna{11, 1};
inline constexpr Field kFrontFaceEna{12, 1};
inline constexpr Field kAncillaryEna{13, 1};
inline constexpr Field kSampleCoverageEna{14, 1};
inline constexpr Field kPosFixedPtEna{15, 1};
}  // namespace ps_input

namespace ps_input_cntl {
inline constexpr Field kOffset{0, 6};
inline constexpr Field kDefaultVal{8, 2};
inline constexpr Field kFlatShade{10, 1};
inline constexpr Field kPtSpriteTex{17, 1};
inline constexpr Field kFp16InterpMode{19, 1};
inline constexpr uint32_t kOffsetUseDefault = 0x20;
}  // namespace ps_input_cntl

namespace ps_in_control {
inline constexpr Field kNumInterp{0, 6};
inline constexpr Field kPsW32En{15, 1};
inline constexpr Field kBcOptimizeDisable{14, 1};
}  // namespace ps_in_control

namespace baryc_cntl {
inline constexpr Field kPosFloatLocation{16, 2};
inline constexpr Field kFrontFaceAllBits{24, 1};
}  // namespace baryc_cntl

namespace db_shader_control {
inline constexpr Field kZExportEnable{0, 1};
inline constexpr Field kStencilTestValExportEnable{1, 1};
inline constexpr Field kZOrder{4, 2};
inline constexpr Field kKillEnable{6, 1};
inline constexpr Field kMaskExportEnable{8, 1};
inline constexpr Field kExecOnHierFail{9, 1};
inline constexpr Field kExecOnNoop{10, 1};
inline constexpr Field kAlphaToMaskDisable{11, 1};
inline constexpr Field kDepthBeforeShader{12, 1};
inline constexpr Field kConservativeZExport{13, 2};
inline constexpr Field kDualQuadDisable{15, 1};
inline constexpr Field kOverrideIntrinsicRateEnable{25, 1};  // This and the next are RDNA3's.
inline constexpr Field kOverrideIntrinsicRate{26, 3};
inline constexpr uint32_t kLateZ = 0;
inline constexpr uint32_t kEarlyZThenLateZ = 1;
}  // namespace db_shader_control

namespace vs_out_config {
inline constexpr Field kVsExportCount{1, 5};
inline constexpr Field kNoPcExport{7, 1};
inline constexpr Field kPrimExportCount{8, 5};
}  // namespace vs_out_config

namespace vs_out_cntl {
inline constexpr Field kUseVtxPointSize{16, 1};
inline constexpr Field kUseVtxRenderTargetIndx{18, 1};
inline constexpr Field kUseVtxViewportIndx{19, 1};
inline constexpr Field kVsOutMiscVecEna{21, 1};
inline constexpr Field kVsOutCcdist0VecEna{22, 1};
inline constexpr Field kVsOutCcdist1VecEna{23, 1};
inline constexpr Field kVsOutMiscSideBusEna{24, 1};
inline constexpr Field kClipDistEna{0, 8};
inline constexpr Field kCullDistEna{8, 8};
}  // namespace vs_out_cntl

namespace shader_stages_en {
inline constexpr Field kLsEn{0, 2};
inline constexpr Field kHsEn{2, 1};
inline constexpr Field kEsEn{3, 2};
inline constexpr Field kGsEn{5, 1};
inline constexpr Field kVsEn{6, 2};
inline constexpr Field kDynamicHs{8, 1};
inline constexpr Field kPrimgenEn{13, 1};
inline constexpr Field kMaxPrimgrpInWave{15, 4};
inline constexpr Field kHsW32En{21, 1};
inline constexpr Field kGsW32En{22, 1};
inline constexpr Field kVsW32En{23, 1};
inline constexpr Field kPrimgenPassthruEn{25, 1};
inline constexpr Field kPrimgenPassthruNoMsg{26, 1};
inline constexpr uint32_t kEsStageDs = 1;
inline constexpr uint32_t kEsStageReal = 2;
inline constexpr uint32_t kVsStageDs = 1;
inline constexpr uint32_t kVsStageCopyShader = 2;
}  // namespace shader_stages_en

namespace primitiveid_en {
inline constexpr Field kPrimitiveidEn{0, 1};
inline constexpr Field kNggDisableProvokReuse{2, 1};
}  // namespace primitiveid_en

namespace gs_mode {
inline constexpr Field kMode{0, 3};
inline constexpr Field kCutMode{4, 2};  // At most 1024 vertices, halved so many times.
inline constexpr Field kWriteOptimize{20, 1};
inline constexpr Field kOnchip{21, 2};
inline constexpr uint32_t kInputsOnchip = 1;  // A geometry shader reads from LDS, and emits to a ring in memory.
inline constexpr uint32_t kScenarioA = 1;     // A vertex shader that is given its primitive's id.
inline constexpr uint32_t kScenarioG = 3;     // A legacy geometry shader.
}  // namespace gs_mode

namespace gs_onchip_cntl {
inline constexpr Field kEsVertsPerSubgrp{0, 11};
inline constexpr Field kGsPrimsPerSubgrp{11, 11};
inline constexpr Field kGsInstPrimsInSubgrp{22, 10};
}  // namespace gs_onchip_cntl

namespace ngg_subgrp_cntl {
inline constexpr Field kPrimAmpFactor{0, 9};
inline constexpr Field kThdsPerSubgrp{9, 9};
}  // namespace ngg_subgrp_cntl

namespace ge_cntl {
inline constexpr Field kPrimGrpSize{0, 9};
inline constexpr Field kVertGrpSize{9, 9};
inline constexpr Field kBreakWaveAtEoi{18, 1};
}  // namespace ge_cntl

namespace gs_instance_cnt {
inline constexpr Field kEnable{0, 1};
inline constexpr Field kCnt{2, 7};
inline constexpr Field kEnMaxVertOutPerGsInstance{31, 1};
}  // namespace gs_instance_cnt

namespace gs_out_prim_type {
inline constexpr Field kOutprimType{0, 6};  // The vertices of a primitive, less one.
}  // namespace gs_out_prim_type

namespace ls_hs_config {
inline constexpr Field kNumPatches{0, 8};
inline constexpr Field kHsNumInputCp{8, 6};
inline constexpr Field kHsNumOutputCp{14, 6};
}  // namespace ls_hs_config

namespace tf_param {
inline constexpr Field kType{0, 2};
inline constexpr Field kPartitioning{2, 3};
inline constexpr Field kTopology{5, 3};
enum class Type : uint8_t { Isoline, Triangle, Quad };
enum class Partitioning : uint8_t { Integer, Pow2, FractionalOdd, FractionalEven };
/// The windings are Vulkan's, with the domain's origin at the upper left.
enum class Topology : uint8_t { Point, Line, TriangleCw, TriangleCcw };
}  // namespace tf_param

/// Export `n`'s part of SPI_SHADER_COL_FORMAT, SPI_SHADER_POS_FORMAT and CB_SHADER_MASK.
constexpr Field export_field(uint32_t n) { return {static_cast<uint8_t>(4 * n), 4}; }

/// The values of SPI_SHADER_COL_FORMAT's fields and of SPI_SHADER_Z_FORMAT.
enum class ExportFormat : uint8_t { Zero, R32, GR32, AR32, Fp16, Unorm16, Snorm16, Uint16, Sint16, ABGR32 };

inline constexpr uint32_t kPosFormat4Comp = 4;
inline constexpr uint32_t kIdxFormat1Comp = 1;
inline constexpr uint32_t kPrimitiveTypePatch = 9;

/// The first export target of each kind.
namespace export_target {
inline constexpr uint32_t kColor = 0;
inline constexpr uint32_t kDepth = 8;
inline constexpr uint32_t kNull = 9;
inline constexpr uint32_t kPosition = 12;
inline constexpr uint32_t kPrimitive = 20;
inline constexpr uint32_t kParameter = 32;
}  // namespace export_target

}  // namespace kiln::reg
