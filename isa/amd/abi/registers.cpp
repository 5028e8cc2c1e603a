// The register values that a pipeline's code determines.
#include <algorithm>

#include "isa/amd/abi/describe.h"
#include "isa/amd/abi/unlinked.h"

namespace kiln::amd {
namespace {

using namespace reg;
using ir::Builtin;
namespace slot = ir::slot;

/// The hardware must be allowed so many vertices in an NGG group, even if its primitives cannot have as many.
constexpr uint32_t kMinNggVertices = 29;
constexpr uint32_t kUngroupedVertices = 256;
/// How far back Vega looks for a vertex that it has shaded already. Fractional odd spacing allows less.
constexpr uint32_t kReuseDepth = 30;
constexpr uint32_t kOddSpacingReuseDepth = 14;
/// The value of OVERRIDE_INTRINSIC_RATE that avoids Feature::ExportConflictErratum.
constexpr uint32_t kConflictFreeRate = 2;
/// VGT_TF_PARAM.TEMPORAL, with Feature::CacheScopes. Factors are read once, so the cache may then drop them.
constexpr reg::Field kFactorReadHint{15, 2};
constexpr uint32_t kLastUse = 3;

bool blends(const PipelineState& state) {
  if (!state.color_targets) return state.dual_source_blend;
  return std::ranges::any_of(*state.color_targets, [&](const ColorTarget& target) {
    return target.format != Format::Undefined && target.write_mask != 0 && (target.blend || state.dual_source_blend);
  });
}

class StageRegisters {
 public:
  StageRegisters(const PipelineAbi& abi, const ir::Shader& shader, const StageAbi& stage,
                 object::Executable& executable, object::Pipeline& pipeline)
      : abi_(abi), shader_(shader), stage_(stage), usage_(stage.usage), executable_(executable), pipeline_(pipeline) {}

  void describe_user_sgprs() {
    executable_.user_sgprs = stage_.user_sgprs;
    const bool finds_scratch = executable_.scratch_bytes != 0 && !has(enc::Feature::ScratchBaseAtLaunch);
    if (!finds_scratch && !stage_.uses_rings) return;
    const auto content = shader_.stage == Stage::Compute ? object::UserData::ScratchBase : object::UserData::RingTable;
    executable_.user_sgprs.insert(executable_.user_sgprs.begin(), {{0, content, 0}, {1, content, 1}});
  }

  void describe_compute() {
    const uint32_t ids = usage_[Builtin::WorkgroupId];
    set(kComputePgmRsrc1, common_rsrc1(rsrc1_cs::kMemOrdered) | rsrc1_cs::kWgpMode(stage_.spans_compute_units));
    set(kComputePgmRsrc2, common_rsrc2(stage_.user_sgpr_end) | rsrc2_cs::kTgidXEn(ids) | rsrc2_cs::kTgidYEn(ids >> 1) |
                              rsrc2_cs::kTgidZEn(ids >> 2) | rsrc2_cs::kTgSizeEn(stage_.compute.group_info_sgpr != 0) |
                              rsrc2_cs::kTidigCompCnt(usage_.local_id_axes() - 1) | rsrc2_cs::kLdsSize(lds_size()));
    if (has(enc::Feature::Wave32)) set(kComputePgmRsrc3, rsrc3_cs::kSharedVgprCnt(uses_shared_vgprs()));
    for (uint32_t axis = 0; axis < 3; ++axis) set(kComputeNumThreadX + 4 * axis, shader_.workgroup_size[axis]);
    set(kComputeDispatchInitiator, dispatch_initiator::kComputeShaderEn(1) | dispatch_initiator::kCsW32En(is_wave32()));
  }

  void describe_hull() {
    using namespace ls_hs_config;
    const Tessellation& tessellation = *abi_.tessellation;
    set(kSpiShaderPgmRsrc1Hs, common_rsrc1(rsrc1_hs::kMemOrdered) | rsrc1_hs::kLsVgprCompCnt(last_vertex_component()));
    set(kSpiShaderPgmRsrc2Hs,
        common_rsrc2(stage_.user_sgpr_end - kMergedFirstUserSgpr) | abi_.registers.hull_lds_size(lds_size()));
    set(kVgtLsHsConfig, kNumPatches(stage_.patches.patches) | kHsNumInputCp(tessellation.input_vertices) |
                            kHsNumOutputCp(tessellation.output_vertices));
    // Where the size of a patch has moved into the topology's register, a driver must get all of that.
    if (!abi_.registers.moves.empty()) set(kVgtPrimitiveType, kPrimitiveTypePatch);
    set(kVgtTfParam, tf_param::kType(static_cast<uint32_t>(tessellation.domain)) |
                         tf_param::kPartitioning(static_cast<uint32_t>(tessellation.spacing)) |
                         tf_param::kTopology(static_cast<uint32_t>(tessellation.topology)) |
                         kFactorReadHint(has(enc::Feature::CacheScopes) ? kLastUse : 0));
  }

  /// `hull` is the pipeline's, if there is any.
  void describe_primitive_stage(const StageAbi* hull) {
    using namespace shader_stages_en;
    set(kSpiShaderPgmRsrc1Gs, common_rsrc1(rsrc1_gs::kMemOrdered) | rsrc1_gs::kGsVgprCompCnt(last_primitive_vgpr()));
    set(kSpiShaderPgmRsrc2Gs, common_rsrc2(stage_.user_sgpr_end - kMergedFirstUserSgpr) |
                                  rsrc2_gs::kEsVgprCompCnt(last_vertex_component()) |
                                  rsrc2_gs::kOcLdsEn(hull != nullptr) | rsrc2_gs::kLdsSize(lds_size()));
    const uint32_t stages = common_stages(hull) | kEsEn(hull == nullptr ? kEsStageReal : kEsStageDs) |
                            kGsEn(stage_.stage == Stage::Geometry);
    describe_primitives();
    if (!abi_.is_ngg) {
      set(kVgtShaderStagesEn, stages | kVsEn(kVsStageCopyShader));
      // A chip that has NGG gets here only after tessellation, and wants the groups of that stage in GE_CNTL.
      if (has(enc::Feature::Ngg)) {
        set(kGeCntl,
            ge_cntl::kPrimGrpSize(hull->patches.patches) | ge_cntl::kVertGrpSize(kUngroupedVertices) |
                abi_.registers.break_at_instance_end(counts_patches() || hull->usage[Builtin::PrimitiveId] != 0));
      }
      return describe_geometry_ring();
    }
    const bool passes_through = stage_.passes_primitives_through();
    set(kVgtShaderStagesEn, stages | kPrimgenEn(1) | kPrimgenPassthruEn(passes_through) | kGsW32En(is_wave32()) |
                                kPrimgenPassthruNoMsg(passes_through && has(enc::Feature::PassthroughWithoutMessage)));
    describe_vertex_exports();
    describe_ngg_groups();
  }

  void describe_hardware_vertex_stage(const StageAbi* hull) {
    using namespace shader_stages_en;
    const bool evaluates = stage_.stage == Stage::TessEval;
    set(kSpiShaderPgmRsrc1Vs, common_rsrc1(rsrc1_vs::kMemOrdered) | rsrc1_vs::kVgprCompCnt(last_vertex_component()));
    set(kSpiShaderPgmRsrc2Vs, common_rsrc2(stage_.user_sgpr_end) | rsrc2_vs::kOcLdsEn(evaluates));
    describe_vertex_exports();
    const bool is_odd = abi_.tessellation && abi_.tessellation->spacing == tf_param::Partitioning::FractionalOdd;
    if (!has(enc::Feature::Ngg)) set(kVgtVertexReuseBlockCntl, is_odd ? kOddSpacingReuseDepth : kReuseDepth);
    if (stage_.is_copy_shader()) return;
    set(kVgtShaderStagesEn, common_stages(hull) | kVsEn(evaluates ? kVsStageDs : 0));
    const bool needs_id = stage_.vertex.adds_primitive_id || has_patch_id();
    set(kVgtPrimitiveidEn, primitiveid_en::kPrimitiveidEn(needs_id));
    set(kVgtGsMode, gs_mode::kMode(needs_id ? gs_mode::kScenarioA : 0));
    set(abi_.registers.output_primitive_type,
        evaluates ? abi_.tessellation->corners() - 1 : static_cast<uint32_t>(abi_.state.topology));
  }

  /// `previous` is null if the shader is compiled alone.
  void describe_fragment(const StageAbi* previous) {
    pipeline_.per_sample = stage_.pixel.per_sample;
    set(kSpiShaderPgmRsrc1Ps, common_rsrc1(rsrc1_ps::kMemOrdered));
    set(kSpiShaderPgmRsrc2Ps, common_rsrc2(stage_.user_sgpr_end));
    set(kSpiPsInputEna, stage_.pixel.inputs);
    set(kSpiPsInputAddr, stage_.pixel.inputs);
    set(kSpiBarycCntl, baryc_cntl::kPosFloatLocation(stage_.pixel.per_sample ? 2 : 0));
    const auto count = static_cast<uint32_t>(stage_.parameters.size());
    set(kSpiPsInControl,
        ps_in_control::kNumInterp(count) | ps_in_control::kPsW32En(is_wave32()) | ps_in_control::kBcOptimizeDisable(1));
    for (uint32_t attribute = 0; attribute < count; ++attribute) {
      using namespace ps_input_cntl;
      const uint32_t at = stage_.parameters[attribute];
      const std::optional<uint32_t> source = previous ? previous->parameter_of(at) : unlinked::parameter_of(at);
      set(kSpiPsInputCntl0 + 4 * attribute,
          source ? kOffset(*source) | kFlatShade(static_cast<uint32_t>(usage_.flat_inputs >> at))
                 : kOffset(kOffsetUseDefault) | kPtSpriteTex(at == slot::kPointCoord));
    }
    describe_color_exports();
    describe_depth_control();
  }

 private:
  void set(uint32_t address, uint32_t value) {
    uint32_t present = UINT32_MAX;
    for (const Place& implied : abi_.registers.implied) {
      if (implied.address == address) present &= ~implied.bits.mask();
    }
    if (present != 0) pipeline_.registers.push_back({address, value & present});
  }
  [[nodiscard]] bool is_wave32() const { return stage_.wave_size == 32; }

  [[nodiscard]] bool has(enc::Feature feature) const { return abi_.chip.has(feature); }
  [[nodiscard]] bool uses_shared_vgprs() const {
    return usage_.shuffles_across_halves && shuffles_by_shared_vgprs(abi_.chip);
  }
  [[nodiscard]] uint32_t last_vertex_component() const { return stage_.launch_vgprs - 1 - stage_.vertex.first_vgpr; }
  [[nodiscard]] bool has_patch_id() const {
    return stage_.first_stage == Stage::TessEval && last_vertex_component() == domain::kPatchId;
  }
  [[nodiscard]] bool counts_patches() const {
    return has_patch_id() || (stage_.first_stage == Stage::TessEval && usage_[Builtin::PrimitiveId] != 0);
  }

  [[nodiscard]] uint32_t common_rsrc1(reg::Field keeps_load_order) const {
    const uint32_t sgpr_step = abi_.chip.sgprs.encoding_step;
    const uint32_t sgprs = executable_.sgprs + enc::reserved_sgprs(abi_.chip, executable_.scratch_bytes != 0);
    return rsrc1::kVgprs(enc::encode_vgpr_count(abi_.chip, stage_.wave_size, executable_.vgprs)) |
           rsrc1::kSgprs(sgpr_step == 0 ? 0 : (sgprs - 1) / sgpr_step) | rsrc1::kFloatMode(stage_.float_mode) |
           rsrc1::kDx10Clamp(!has(enc::Feature::FixedFloatModes)) |
           keeps_load_order(has(enc::Feature::OptionalLoadOrder));
  }
  [[nodiscard]] uint32_t common_rsrc2(uint32_t user_sgprs) const {
    return rsrc2::kScratchEn(executable_.scratch_bytes != 0) | rsrc2::kUserSgpr(user_sgprs) |
           abi_.registers.user_sgpr_msb(user_sgprs >> 5) |
           abi_.registers.shared_vgprs(uses_shared_vgprs() && shader_.stage != Stage::Compute);
  }
  [[nodiscard]] uint32_t common_stages(const StageAbi* hull) const {
    using namespace shader_stages_en;
    if (hull == nullptr) return kMaxPrimgrpInWave(2);
    return kMaxPrimgrpInWave(2) | kLsEn(1) | kHsEn(1) | abi_.registers.dynamic_hull(1) |
           kHsW32En(hull->wave_size == 32);
  }

  void describe_vertex_exports() {
    using namespace vs_out_cntl;
    const auto parameters = static_cast<uint32_t>(stage_.parameters.size());
    set(kSpiVsOutConfig,
        vs_out_config::kVsExportCount(std::max(parameters, 1U) - 1) | abi_.registers.no_parameters(parameters == 0));
    const PositionExports exports(shader_, usage_);
    uint32_t formats = 0;
    for (uint32_t n = 0; n < exports.count(); ++n) formats |= export_field(n)(kPosFormat4Comp);
    set(kSpiShaderPosFormat, formats);
    // From RDNA2 on, the distances take that bus too.
    const bool uses_side_bus = has(enc::Feature::Ngg) ? exports.count() > 1 : exports.has_misc();
    set(kPaClVsOutCntl, kUseVtxPointSize(exports.point_size) | kUseVtxRenderTargetIndx(exports.layer) |
                            kUseVtxViewportIndx(exports.viewport) | kVsOutMiscVecEna(exports.has_misc()) |
                            kVsOutMiscSideBusEna(uses_side_bus) | kVsOutCcdist0VecEna(exports.distance_vectors > 0) |
                            kVsOutCcdist1VecEna(exports.distance_vectors > 1) | distance_enables(exports));
  }

  /// A clip distance also culls what lies wholly outside it.
  [[nodiscard]] uint32_t distance_enables(const PositionExports& exports) const {
    if (exports.distance_vectors == 0) return 0;
    return vs_out_cntl::kClipDistEna((1U << shader_.clip_distances) - 1) |
           vs_out_cntl::kCullDistEna((1U << (shader_.clip_distances + shader_.cull_distances)) - 1);
  }

  [[nodiscard]] uint32_t lds_size() const {
    return (stage_.lds_bytes + abi_.chip.lds_encoding_step - 1) / abi_.chip.lds_encoding_step;
  }

  /// The field has two bits, and its last value also brings the third pair of corners.
  [[nodiscard]] uint32_t last_primitive_vgpr() const {
    const PrimitiveGroup& group = stage_.primitives;
    if (stage_.passes_primitives_through()) return 0;
    const ngg::PrimitiveForm& form = ngg::primitive_form(abi_.chip);
    const bool needs_id = stage_.vertex.adds_primitive_id || usage_[Builtin::PrimitiveId] != 0;
    const uint32_t last = std::max({form.corner_vgprs.at((group.input_corners - 1) / form.corners_per_vgpr),
                                    needs_id ? form.id_vgpr : 0, group.invocations > 1 ? form.invocation_vgpr : 0});
    return std::min(last, 3U);
  }

  void describe_primitives() {
    const PrimitiveGroup& group = stage_.primitives;
    set(kVgtEsgsRingItemsize, 1);
    set(kVgtGsMaxVertOut, stage_.stage == Stage::Geometry ? group.amplification : 0);
    set(kVgtGsInstanceCnt, gs_instance_cnt::kEnable(group.invocations > 1 || group.emits_to_ring) |
                               gs_instance_cnt::kCnt(group.invocations) |
                               gs_instance_cnt::kEnMaxVertOutPerGsInstance(group.splits_invocations));
    set(abi_.registers.output_primitive_type, group.output_corners - 1);
  }

  void set_onchip_limits(uint32_t vertices) {
    using namespace gs_onchip_cntl;
    const PrimitiveGroup& group = stage_.primitives;
    set(kVgtGsOnchipCntl, kEsVertsPerSubgrp(vertices) | kGsPrimsPerSubgrp(group.primitives) |
                              kGsInstPrimsInSubgrp(group.primitives * group.invocations));
  }

  void describe_ngg_groups() {
    const PrimitiveGroup& group = stage_.primitives;
    const bool evaluates = stage_.first_stage == Stage::TessEval;
    const uint32_t vertices = std::max(group.vertices, kMinNggVertices);
    set(kSpiShaderIdxFormat, kIdxFormat1Comp);
    set(kVgtPrimitiveidEn, primitiveid_en::kPrimitiveidEn(stage_.vertex.adds_primitive_id || has_patch_id()) |
                               primitiveid_en::kNggDisableProvokReuse(stage_.vertex.adds_primitive_id && !evaluates));
    if (abi_.registers.group_limits == kVgtGsOnchipCntl) set_onchip_limits(vertices);
    set(kGeMaxOutputPerSubgroup, group.output_vertices());
    set(kGeNggSubgrpCntl, ngg_subgrp_cntl::kPrimAmpFactor(group.amplification));
    // Patch ids start again with each instance, so no wave may span two.
    set(kGeCntl, ge_cntl::kPrimGrpSize(group.primitives) | ge_cntl::kVertGrpSize(vertices) |
                     abi_.registers.primitive_grouping | abi_.registers.break_at_instance_end(counts_patches()));
  }

  void describe_geometry_ring() {
    using namespace gs_mode;
    const PrimitiveGroup& group = stage_.primitives;
    // A group is closed once it has reached the limit, which its last primitive may so pass.
    set_onchip_limits(group.vertices - (group.input_corners - 1));
    set(kVgtGsMode,
        kMode(kScenarioG) | kCutMode(group.amplification <= 128 ? 3 : 2) | kWriteOptimize(1) | kOnchip(kInputsOnchip));
    set(kVgtGsMaxPrimsPerSubgroup, group.output_vertices());
    set(kVgtGsVertItemsize, group.ring_words() / group.amplification);
    // The other three streams are empty.
    for (uint32_t address : {kVgtGsVertItemsize1, kVgtGsVertItemsize2, kVgtGsVertItemsize3}) set(address, 0);
    for (uint32_t address : {kVgtGsvsRingOffset1, kVgtGsvsRingOffset2, kVgtGsvsRingOffset3, kVgtGsvsRingItemsize})
      set(address, group.ring_words());
    set(kVgtPrimitiveidEn, 0);
  }

  void describe_color_exports() {
    uint32_t formats = 0;
    uint32_t mask = 0;
    for (uint32_t n = 0; n < stage_.pixel.colors.size(); ++n) {
      const ColorExport& color = stage_.pixel.colors[n];
      formats |= export_field(n)(static_cast<uint32_t>(color.format));
      mask |= export_field(color.location)(color.channels);
      pipeline_.color_exports.push_back(abi_.state.dual_source_blend ? 0 : color.location);
    }
    // With no format at all the hardware skips the export, and so never learns which pixels were discarded.
    const bool must_export = usage_.discards || !has(enc::Feature::OptionalPixelExport);
    if (formats == 0 && stage_.pixel.depth_format == ExportFormat::Zero && must_export) {
      formats = static_cast<uint32_t>(ExportFormat::R32);
    }
    set(kSpiShaderColFormat, formats);
    set(kCbShaderMask, mask);
    set(kSpiShaderZFormat, static_cast<uint32_t>(stage_.pixel.depth_format));
  }

  void describe_depth_control() {
    using namespace db_shader_control;
    const bool early = shader_.early_fragment_tests;
    const bool must_run = usage_.writes_memory && !early;
    const bool mask = usage_.outputs[slot::kSampleMask] != 0;
    set(kDbShaderControl, kZExportEnable(usage_.outputs[slot::kFragDepth] != 0) |
                              kStencilTestValExportEnable(usage_.outputs[slot::kStencilReference] != 0) |
                              kMaskExportEnable(mask) | kKillEnable(usage_.discards) | kDepthBeforeShader(early) |
                              kZOrder(must_run ? kLateZ : kEarlyZThenLateZ) | kExecOnHierFail(must_run) |
                              kExecOnNoop(usage_.writes_memory) | depth_control_workarounds());
  }

  [[nodiscard]] uint32_t depth_control_workarounds() const {
    using namespace db_shader_control;
    const bool may_conflict = has(enc::Feature::ExportConflictErratum) && abi_.state.samples == 1 && blends(abi_.state);
    return kDualQuadDisable(has(enc::Feature::DualQuadErratum)) |
           (may_conflict ? kOverrideIntrinsicRateEnable(1) | kOverrideIntrinsicRate(kConflictFreeRate) : 0);
  }

  const PipelineAbi& abi_;
  const ir::Shader& shader_;
  const StageAbi& stage_;
  const Usage& usage_;
  object::Executable& executable_;
  object::Pipeline& pipeline_;
};

}  // namespace

PositionExports::PositionExports(const ir::Shader& shader, const Usage& usage)
    : point_size(usage.outputs[slot::kPointSize] != 0),
      layer(usage.outputs[slot::kLayer] != 0),
      viewport(usage.outputs[slot::kViewportIndex] != 0) {
  const auto* first = &usage.outputs[slot::kClipDistance];
  if (std::any_of(first, first + 4, [](uint8_t written) { return written != 0; })) {
    distance_vectors = (shader.clip_distances + shader.cull_distances + 3) / 4;
  }
}

void describe_registers(const PipelineAbi& abi, std::span<const ir::Shader> shaders, std::span<const StageAbi> stages,
                        object::Pipeline& pipeline) {
  pipeline.target = abi.chip.name;
  pipeline.elf_flags = abi.chip.elf_flags;
  pipeline.pointer_high = abi.state.pointer_high;
  pipeline.descriptor_layout = abi.layout.slots;
  pipeline.vertex_buffers = stages.front().vertex.buffers;
  for (size_t n = 0; n < stages.size(); ++n) {
    const ir::Shader& shader = *std::ranges::find(shaders, stages[n].stage, &ir::Shader::stage);
    StageRegisters registers(abi, shader, stages[n], pipeline.executables[n], pipeline);
    registers.describe_user_sgprs();
    const StageAbi* hull = abi.tessellation ? stages.data() : nullptr;
    switch (stages[n].runs_as) {
      case object::HardwareStage::Hs: registers.describe_hull(); break;
      case object::HardwareStage::Gs: registers.describe_primitive_stage(hull); break;
      case object::HardwareStage::Vs: registers.describe_hardware_vertex_stage(hull); break;
      case object::HardwareStage::Ps: registers.describe_fragment(n == 0 ? nullptr : &stages[n - 1]); break;
      case object::HardwareStage::Cs: registers.describe_compute();
    }
  }
  pipeline.registers = to_chip_places(abi.registers.moves, pipeline.registers);
}

}  // namespace kiln::amd
