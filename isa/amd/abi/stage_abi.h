// The contract between one stage's code and the hardware around it: its launch registers, its inputs and its exports.
// docs/abi.md describes the conventions, which are RADV's.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <vector>

#include "ir/pipeline_state.h"
#include "ir/shader.h"
#include "isa/amd/abi/float_mode.h"
#include "isa/amd/abi/formats.h"
#include "isa/amd/abi/layout.h"
#include "isa/amd/abi/primitives.h"
#include "isa/amd/abi/usage.h"
#include "isa/amd/encoding/chip.h"
#include "isa/amd/encoding/operand.h"
#include "isa/amd/lower/low_ops.h"
#include "isa/amd/registers/chip_layout.h"
#include "isa/object/pipeline.h"

namespace kiln::amd {

/// What all stages of a pipeline share.
struct PipelineAbi {
  const enc::Chip& chip;
  const PipelineState& state;
  Layout layout;
  uint32_t max_sgprs = 0;  // If the user has set a limit, user SGPRs keep within it.
  /// The slots that the fragment shader reads; none while that is unknown.
  std::optional<SlotMasks> fragment_inputs;
  std::optional<Tessellation> tessellation;
  /// Only one side of the rasteriser is compiled, so parameters lie where unlinked.h says.
  bool is_unlinked = false;
  bool is_ngg = chip.has(enc::Feature::Ngg);
  const reg::ChipLayout& registers = chip.registers;
};

struct VertexFetch {
  FormatInfo format;
  uint32_t buffer = 0;  // In VertexAbi::buffers.
  uint32_t offset = 0;
  bool per_instance = false;
};

struct ColorExport {
  uint32_t location = 0;
  FormatInfo attachment;
  reg::ExportFormat format = reg::ExportFormat::Zero;
  uint8_t channels = 0;  // A mask.
};

/// Where an NGG wave finds its launch values, whatever else it is given.
namespace ngg {
inline constexpr uint32_t kGroupInfoSgpr = 2;
inline constexpr uint32_t kWaveInfoSgpr = 3;
inline constexpr uint32_t kOffChipOffsetSgpr = 4;
inline constexpr uint32_t kScratchOffsetSgpr = 5;
inline constexpr uint32_t kPrimitiveVgpr = 0;
inline constexpr uint32_t kAttributeOffsetSgpr = 5;  // With an attribute ring.

/// How the launch VGPRs describe a primitive, and how its export does.
struct PrimitiveForm {
  std::array<uint32_t, 3> corner_vgprs;
  uint32_t corners_per_vgpr;
  uint32_t corner_stride;  // In bits, as is the width.
  uint32_t corner_width;
  uint32_t id_vgpr;
  uint32_t invocation_vgpr;
  uint32_t invocation_shift;
  uint32_t first_vertex_vgpr;
  uint32_t exported_corner_stride;
};
/// Where primitives pass through, kPrimitiveVgpr has the export in place of the first corners.
inline constexpr PrimitiveForm kPairedCorners{.corner_vgprs = {0, 1, 4},
                                              .corners_per_vgpr = 2,
                                              .corner_stride = 16,
                                              .corner_width = 16,
                                              .id_vgpr = 2,
                                              .invocation_vgpr = 3,
                                              .invocation_shift = 0,
                                              .first_vertex_vgpr = 5,
                                              .exported_corner_stride = 10};
inline constexpr PrimitiveForm kPackedCorners{.corner_vgprs = {0, 2},
                                              .corners_per_vgpr = 3,
                                              .corner_stride = 9,
                                              .corner_width = 8,
                                              .id_vgpr = 1,
                                              .invocation_vgpr = 0,
                                              .invocation_shift = 27,
                                              .first_vertex_vgpr = 3,
                                              .exported_corner_stride = 9};

inline const PrimitiveForm& primitive_form(const enc::Chip& chip) {
  return chip.has(enc::Feature::PackedPrimitives) ? kPackedCorners : kPairedCorners;
}
}  // namespace ngg

/// What a compute wave is launched with under Feature::GroupIdsInTrapRegisters.
namespace trap {
inline constexpr uint32_t kGroupYAndZ = enc::trap_register(7).code;  // Z is 0 unless it is asked for.
inline constexpr uint32_t kGroupInfo = enc::trap_register(8).code;
inline constexpr uint32_t kGroupX = enc::trap_register(9).code;
}  // namespace trap

/// What differs from that without NGG.
namespace legacy {
inline constexpr uint32_t kPrimitiveIdVgpr = 2;  // Of a vertex shader.
inline constexpr uint32_t kRingOffsetSgpr = 2;   // Of a geometry shader.
inline constexpr uint32_t kRingLanes = 16;       // So many have their words side by side in the geometry ring.
}  // namespace legacy

/// The launch VGPRs of an evaluation shader, counted from VertexAbi::first_vgpr. The first two are its coordinates.
namespace domain {
inline constexpr uint32_t kPatchInGroup = 2;
inline constexpr uint32_t kPatchId = 3;
}  // namespace domain

/// The same for a wave of the vertex and control shaders. Its wave info and its scratch offset are where NGG has them.
namespace hull {
inline constexpr uint32_t kOffChipOffsetSgpr = 2;
inline constexpr uint32_t kFactorOffsetSgpr = 4;
inline constexpr uint32_t kPatchIdVgpr = 0;
inline constexpr uint32_t kIdsVgpr = 1;  // The patch in the group, and the control point.
inline constexpr uint32_t kVertexIdVgpr = 2;
inline constexpr uint32_t kVertexInGroupVgpr = 3;
}  // namespace hull

/// Descriptors in the ring table.
inline constexpr uint32_t kGeometryReadEntry = 3;
inline constexpr uint32_t kGeometryWriteEntry = 4;
inline constexpr uint32_t kFactorRingEntry = 5;
inline constexpr uint32_t kOffChipRingEntry = 6;
inline constexpr uint32_t kAttributeRingEntry = 10;

/// Bits of SPI_PS_INPUT_ENA, after the barycentrics.
enum class PixelInput : uint8_t { Position = 8, Facing = 12, Ancillary, Coverage };

struct ComputeAbi {
  std::array<uint32_t, 3> workgroup_id_sgprs{};
  uint32_t group_info_sgpr = 0;  // 0 if it is not asked for.
};

/// Of a program that starts with a vertex or an evaluation shader.
struct VertexAbi {
  std::array<VertexFetch, ir::slot::kLocationCount> fetches{};
  std::vector<uint32_t> buffers;  // The bindings in the table of vertex buffers.
  bool needs_instance_id = false;
  uint32_t first_vgpr = 0;  // Of those that describe the vertex.
  uint32_t instance_id_vgpr = 0;
  uint32_t off_chip_offset_sgpr = 0;
  bool adds_primitive_id = false;  // For the fragment shader, in a pipeline without a geometry shader.
};

struct PixelAbi {
  bool per_sample = false;
  uint32_t inputs = 0;  // SPI_PS_INPUT_ENA.
  std::vector<ColorExport> colors;
  reg::ExportFormat depth_format = reg::ExportFormat::Zero;
  bool depth_has_alpha = false;  // For alpha to coverage.

  /// The first register of a bit of `inputs`; for bit 16, their number.
  [[nodiscard]] uint32_t input_vgpr(uint32_t bit) const;
};

/// Of one program, which may be two stages.
struct StageAbi {
  Stage first_stage = Stage::Compute;
  Stage stage = Stage::Compute;
  object::HardwareStage runs_as = object::HardwareStage::Cs;
  uint8_t float_mode = mode_bits({});  // At launch, and so that of the first stage.
  bool keeps_denormals = false;        // Of 32 bits, in either stage.
  bool uses_rings = false;
  uint32_t wave_size = 64;
  uint32_t workgroup_lanes = 0;  // 0 where waves do not work together.
  uint32_t lds_bytes = 0;
  bool spans_compute_units = false;  // A workgroup's waves may run on both of a pair (WGP mode).
  Usage usage;                       // Of the last stage, with the resources of both.

  std::vector<object::UserSgpr> user_sgprs;  // Without s0 and s1, which always lead to scratch.
  uint32_t user_sgpr_end = 0;
  uint32_t scratch_offset_sgpr = 0;
  uint32_t launch_sgprs = 0;
  uint32_t launch_vgprs = 0;

  bool starts_all_lanes = false;  // EXEC is set at the start. Otherwise only a first_lanes if gives it a meaning.

  // The parts for each kind of stage. A program that merges two stages uses those of both.
  ComputeAbi compute;
  VertexAbi vertex;
  PatchGroup patches;         // Of a control shader.
  PrimitiveGroup primitives;  // Of the last stage before the rasteriser.
  PixelAbi pixel;

  /// The slots of a vertex shader's parameter exports, or of a fragment shader's attributes. A parameter that is
  /// skipped has kNoSlot.
  std::vector<uint32_t> parameters;
  static constexpr uint32_t kNoSlot = ir::slot::kCount;

  [[nodiscard]] std::optional<uint32_t> parameter_of(uint32_t slot) const;
  [[nodiscard]] std::optional<uint32_t> user_sgpr(object::UserData content, uint32_t index = 0) const;
  [[nodiscard]] bool is_merged() const {
    return runs_as == object::HardwareStage::Hs || runs_as == object::HardwareStage::Gs;
  }
  [[nodiscard]] bool is_copy_shader() const { return stage == Stage::Geometry && !is_merged(); }
  [[nodiscard]] bool passes_primitives_through() const {
    return stage == Stage::TessEval || (stage == Stage::Vertex && !vertex.adds_primitive_id);
  }
  [[nodiscard]] uint32_t primitive_mask_sgpr() const { return user_sgpr_end; }
};

struct UsedShader {
  const ir::Shader& shader;
  const Usage& usage;
};

/// The two are the same unless the program merges two stages.
StageAbi make_stage_abi(const PipelineAbi& pipeline, UsedShader first, UsedShader last, uint32_t wave_size);

/// Whether the program is a geometry shader that a copy shader must follow.
inline bool needs_copy_shader(const StageAbi& abi) { return abi.is_merged() && abi.primitives.emits_to_ring; }
StageAbi make_copy_abi(const StageAbi& geometry);

/// The stage that runs a shader of a pipeline with or without those stages.
object::HardwareStage hardware_stage(const enc::Chip& chip, Stage stage, bool has_tessellation, bool has_geometry);

uint32_t workgroup_lanes(const ir::Shader& shader);

}  // namespace kiln::amd
