#include "isa/amd/abi/stage_abi.h"

#include <algorithm>
#include <bit>
#include <string>

#include "ir/diagnostic.h"
#include "isa/amd/abi/interfaces.h"
#include "isa/amd/abi/unlinked.h"

namespace kiln::amd {
namespace {

using ir::Builtin;
using object::HardwareStage;
using object::UserData;
namespace slot = ir::slot;

/// Where not all push constants fit into user SGPRs, so many still go there.
constexpr uint32_t kPartlyInlinedPushWords = 8;
/// The most that follow the user SGPRs, and the allocator's spare one.
constexpr uint32_t kSystemSgprs = 6;
/// With Feature::FewLaunchSgprsErratum, for a compute wave32.
constexpr uint32_t kFewestLaunchSgprs = 16;
constexpr uint32_t kMaxParameters = 32;

/// LDS is faster within one compute unit, and keeps the order of its accesses there. So a workgroup that uses it stays
/// in one, unless that would cost registers or occupancy.
bool should_span_compute_units(const enc::Chip& chip, const StageAbi& abi) {
  if (!chip.has(enc::Feature::WorkgroupProcessors)) return false;
  const enc::ResourceUse in_one{
      .wave_size = abi.wave_size, .lds_bytes = abi.lds_bytes, .workgroup_size = abi.workgroup_lanes};
  enc::ResourceUse in_two = in_one;
  in_two.wgp_mode = true;
  const auto most_vgprs = [&](const enc::ResourceUse& use) {
    return enc::max_vgprs_for_waves(chip, abi.wave_size, enc::min_waves_per_simd(chip, use), 0);
  };
  return abi.lds_bytes == 0 || most_vgprs(in_one) < most_vgprs(in_two) ||
         enc::occupancy(chip, in_one) < enc::occupancy(chip, in_two);
}

class Planner {
 public:
  Planner(const PipelineAbi& pipeline, UsedShader first, const ir::Shader& shader, StageAbi& abi)
      : pipeline_(pipeline), state_(pipeline.state), first_(first), shader_(shader), usage_(abi.usage), abi_(abi) {}

  void plan_compute() {
    abi_.workgroup_lanes = workgroup_lanes(shader_);
    abi_.lds_bytes = shader_.shared_bytes;
    abi_.spans_compute_units = should_span_compute_units(pipeline_.chip, abi_);
    check_compute_limits();
    assign_user_sgprs(2, pipeline_.chip.max_compute_user_sgprs, {}, group_counts());
    abi_.launch_vgprs = has(enc::Feature::PackedLocalIds) ? 1 : usage_.local_id_axes();
    if (!has(enc::Feature::GroupIdsInTrapRegisters)) return assign_group_sgprs();
    abi_.launch_sgprs = abi_.user_sgpr_end;
  }

  void plan_hull() {
    plan_merged_sgprs();
    abi_.vertex.off_chip_offset_sgpr = hull::kOffChipOffsetSgpr;
    plan_vertex_vgprs(hull::kVertexIdVgpr, pipeline_.registers.hull_instance_component);
    if (!has(enc::Feature::HullWaveIndex))
      abi_.launch_vgprs = std::max(abi_.launch_vgprs, hull::kVertexInGroupVgpr + 1);
    abi_.patches = plan_patch_group(*pipeline_.tessellation, shader_, abi_.wave_size);
    abi_.workgroup_lanes = abi_.wave_size;
    abi_.lds_bytes = abi_.patches.lds_bytes();
    abi_.starts_all_lanes = true;
  }

  void plan_hardware_vertex_stage() {
    assign_user_sgprs(2, pipeline_.chip.max_graphics_user_sgprs, draw_values(), view_index());
    // An evaluation shader gets the streamout configuration first.
    abi_.vertex.off_chip_offset_sgpr = abi_.user_sgpr_end + 1;
    abi_.scratch_offset_sgpr = abi_.launch_sgprs = abi_.user_sgpr_end + (pipeline_.tessellation ? 2 : 0);
    plan_parameters();
    plan_vertex_vgprs(0, pipeline_.registers.instance_component);
    if (abi_.vertex.adds_primitive_id) abi_.launch_vgprs = std::max(abi_.launch_vgprs, legacy::kPrimitiveIdVgpr + 1);
  }

  void plan_primitive_stage() {
    plan_merged_sgprs();
    abi_.vertex.off_chip_offset_sgpr = ngg::kOffChipOffsetSgpr;
    plan_parameters();
    plan_vertex_vgprs(ngg::primitive_form(pipeline_.chip).first_vertex_vgpr, pipeline_.registers.instance_component);
    abi_.uses_rings |= !pipeline_.is_ngg || (has(enc::Feature::AttributeRing) && !abi_.parameters.empty());
    PrimitiveGroup& group = abi_.primitives;
    if (abi_.stage == Stage::Geometry) {
      group =
          plan_geometry_group(pipeline_.chip, pipeline_.is_ngg, pipeline_.tessellation, shader_, exported_components());
    } else {
      group.input_corners = group.output_corners =
          pipeline_.tessellation ? pipeline_.tessellation->corners() : static_cast<uint32_t>(state_.topology) + 1;
    }
    if (abi_.passes_primitives_through()) return;
    abi_.starts_all_lanes = true;
    abi_.workgroup_lanes = group.lanes();
    abi_.lds_bytes = abi_.vertex.adds_primitive_id ? 4 * group.vertices : group.lds_bytes();
  }

  void plan_fragment() {
    assign_user_sgprs(2, pipeline_.chip.max_graphics_user_sgprs, {}, view_index());
    abi_.scratch_offset_sgpr = abi_.launch_sgprs = abi_.primitive_mask_sgpr() + 1;
    plan_pixel_inputs(state_, shader_, usage_, abi_.pixel);
    abi_.launch_vgprs = abi_.pixel.input_vgpr(16);
    if (pipeline_.is_unlinked) unlinked::check_inputs(usage_.inputs);
    // RADV can give the point coordinates only to the first attribute.
    if (usage_.inputs[slot::kPointCoord] != 0) add_parameter(slot::kPointCoord);
    for (uint32_t at = 0; at < slot::kCount; ++at) {
      if (usage_.inputs[at] != 0 && at != slot::kPointCoord) add_parameter(at);
    }
    plan_pixel_exports(pipeline_, shader_, usage_, abi_.pixel);
  }

 private:
  [[nodiscard]] bool has(enc::Feature feature) const { return pipeline_.chip.has(feature); }

  void assign_group_sgprs() {
    const bool needs_group_info = usage_[Builtin::SubgroupId] != 0 && abi_.workgroup_lanes > abi_.wave_size;
    if (abi_.wave_size == 32 && has(enc::Feature::FewLaunchSgprsErratum)) {
      const uint32_t system_sgprs = std::popcount(usage_[Builtin::WorkgroupId]) + (needs_group_info ? 1 : 0);
      abi_.user_sgpr_end = std::max(abi_.user_sgpr_end, kFewestLaunchSgprs - system_sgprs);
    }
    uint32_t next = abi_.user_sgpr_end;
    for (uint32_t axis = 0; axis < 3; ++axis) {
      if (usage_[Builtin::WorkgroupId] >> axis & 1) abi_.compute.workgroup_id_sgprs[axis] = next++;
    }
    if (needs_group_info) abi_.compute.group_info_sgpr = next++;
    abi_.scratch_offset_sgpr = abi_.launch_sgprs = next;
  }

  void plan_vertex_vgprs(uint32_t first, uint32_t instance_component) {
    abi_.vertex.first_vgpr = first;
    abi_.vertex.instance_id_vgpr = first + instance_component;
    if (abi_.first_stage == Stage::Vertex) {
      abi_.launch_vgprs = 1 + (abi_.vertex.needs_instance_id ? abi_.vertex.instance_id_vgpr : first);
    } else {
      const bool needs_id = abi_.vertex.adds_primitive_id || first_.usage[Builtin::PrimitiveId] != 0;
      abi_.launch_vgprs = 1 + first + (needs_id ? domain::kPatchId : domain::kPatchInGroup);
    }
  }

  void check_compute_limits() const {
    const enc::Chip& chip = pipeline_.chip;
    if (abi_.workgroup_lanes == 0 || abi_.workgroup_lanes > chip.max_workgroup_size) {
      bad_input("a workgroup must have from 1 to " + std::to_string(chip.max_workgroup_size) + " invocations");
    }
    if (abi_.lds_bytes > chip.lds_bytes) {
      bad_input("the shader needs " + std::to_string(abi_.lds_bytes) + " bytes of shared memory, and " +
                std::string(chip.name) + " has " + std::to_string(chip.lds_bytes));
    }
  }

  [[nodiscard]] std::vector<object::UserSgpr> group_counts() const {
    const uint32_t used = usage_[Builtin::NumWorkgroups];
    if (used == 0) return {};
    if (state_.group_counts == GroupCounts::Pointer)
      return {{0, UserData::GroupCountPointer, 0}, {0, UserData::GroupCountPointer, 1}};
    std::vector<object::UserSgpr> counts;
    for (uint32_t axis = 0; axis < 3; ++axis) {
      if (state_.group_counts == GroupCounts::All || (used >> axis & 1) != 0)
        counts.push_back({0, UserData::GroupCount, axis});
    }
    return counts;
  }

  [[nodiscard]] std::vector<object::UserSgpr> view_index() const {
    if (usage_[Builtin::ViewIndex] == 0) return {};
    return {{0, UserData::ViewIndex}};
  }

  /// Sets and push constants go between the stage's own first and last values, in whatever room those leave.
  void assign_user_sgprs(uint32_t start, uint32_t limit, std::vector<object::UserSgpr> list,
                         const std::vector<object::UserSgpr>& last) {
    if (pipeline_.max_sgprs > start + kSystemSgprs) limit = std::min(limit, pipeline_.max_sgprs - kSystemSgprs);
    const auto room = [&] { return static_cast<int>(limit - start - list.size() - last.size()); };
    if (usage_.needs_dynamic_buffer_table) list.push_back({0, UserData::DynamicBufferTable});
    const bool has_push = usage_.needs_push_pointer || usage_.push_words != 0;
    if (std::popcount(usage_.sets) > room() - (has_push ? 1 : 0)) {
      list.push_back({0, UserData::DescriptorSetTable});
    } else {
      for (uint32_t sets = usage_.sets; sets != 0; sets &= sets - 1) {
        list.push_back({0, UserData::DescriptorSet, static_cast<uint32_t>(std::countr_zero(sets))});
      }
    }
    int inlined = std::popcount(usage_.push_words);
    if (usage_.needs_push_pointer || inlined > room()) {
      list.push_back({0, UserData::PushConstantPointer});
      if (inlined > room()) inlined = std::min<int>(room(), kPartlyInlinedPushWords);
    }
    for (uint64_t words = usage_.push_words; inlined > 0; words &= words - 1, --inlined) {
      list.push_back({0, UserData::PushConstant, static_cast<uint32_t>(std::countr_zero(words))});
    }
    list.insert(list.end(), last.begin(), last.end());
    abi_.user_sgpr_end = start;
    for (object::UserSgpr& entry : list) entry.sgpr = abi_.user_sgpr_end++;
    abi_.user_sgprs = std::move(list);
  }

  std::vector<object::UserSgpr> draw_values() {
    std::vector<object::UserSgpr> draw;
    if (abi_.first_stage == Stage::Vertex) {
      plan_fetches(state_, first_, abi_.vertex);
      abi_.vertex.needs_instance_id |= first_.usage[Builtin::InstanceIndex] != 0;
      if (!abi_.vertex.buffers.empty()) draw.push_back({0, UserData::VertexBufferTable});
      draw.push_back({0, UserData::BaseVertex});
      if (first_.usage[Builtin::DrawIndex] != 0) draw.push_back({0, UserData::DrawId});
      if (abi_.vertex.needs_instance_id || first_.usage[Builtin::BaseInstance] != 0)
        draw.push_back({0, UserData::BaseInstance});
    }
    return draw;
  }

  void plan_merged_sgprs() {
    assign_user_sgprs(reg::kMergedFirstUserSgpr, reg::kMergedFirstUserSgpr + pipeline_.chip.max_graphics_user_sgprs,
                      draw_values(), view_index());
    abi_.scratch_offset_sgpr = ngg::kScratchOffsetSgpr;
    abi_.launch_sgprs = abi_.user_sgpr_end;
  }

  void plan_parameters() {
    if (pipeline_.is_unlinked) {
      abi_.parameters = unlinked::exported_slots(usage_.outputs);
      abi_.vertex.adds_primitive_id = abi_.stage != Stage::Geometry && abi_.parameter_of(slot::kPrimitiveId);
      return;
    }
    const SlotMasks& read = *pipeline_.fragment_inputs;
    for (uint32_t at = 0; at < slot::kCount; ++at) {
      if (read[at] != 0 && usage_.outputs[at] != 0) add_parameter(at);
    }
    abi_.vertex.adds_primitive_id = abi_.stage != Stage::Geometry && read[slot::kPrimitiveId] != 0;
    if (abi_.vertex.adds_primitive_id) add_parameter(slot::kPrimitiveId);
  }

  [[nodiscard]] ir::ComponentSet exported_components() const {
    ir::ComponentSet exported;
    const auto add = [&](uint32_t at) { exported |= ir::ComponentSet(usage_.outputs[at]) << size_t{4} * at; };
    for (uint32_t at : abi_.parameters) {
      if (at != StageAbi::kNoSlot) add(at);
    }
    for (uint32_t at = slot::kPosition; at <= slot::kViewportIndex; ++at) add(at);
    return exported;
  }

  void add_parameter(uint32_t at) {
    if (abi_.parameters.size() == kMaxParameters)
      bad_input("more than 32 slots pass from the vertex to the fragment stage");
    abi_.parameters.push_back(at);
  }

  const PipelineAbi& pipeline_;
  const PipelineState& state_;
  UsedShader first_;
  const ir::Shader& shader_;  // The last.
  const Usage& usage_;
  StageAbi& abi_;
};

}  // namespace

std::optional<uint32_t> StageAbi::user_sgpr(UserData content, uint32_t index) const {
  for (const object::UserSgpr& entry : user_sgprs) {
    if (entry.content == content && entry.index == index) return entry.sgpr;
  }
  return std::nullopt;
}

std::optional<uint32_t> StageAbi::parameter_of(uint32_t slot) const {
  const auto found = std::ranges::find(parameters, slot);
  if (found == parameters.end()) return std::nullopt;
  return static_cast<uint32_t>(found - parameters.begin());
}

uint32_t workgroup_lanes(const ir::Shader& shader) {
  uint64_t lanes = 1;
  for (uint32_t size : shader.workgroup_size) lanes = std::min<uint64_t>(lanes * size, UINT32_MAX);
  return static_cast<uint32_t>(lanes);
}

HardwareStage hardware_stage(const enc::Chip& chip, Stage stage, bool has_tessellation, bool has_geometry) {
  const bool runs_as_primitives = has_geometry || chip.has(enc::Feature::Ngg);
  const HardwareStage before_rasterizer = runs_as_primitives ? HardwareStage::Gs : HardwareStage::Vs;
  switch (stage) {
    case Stage::Vertex:
    case Stage::TessControl: return has_tessellation ? HardwareStage::Hs : before_rasterizer;
    case Stage::TessEval:
    case Stage::Geometry: return before_rasterizer;
    case Stage::Fragment: return HardwareStage::Ps;
    case Stage::Compute: return HardwareStage::Cs;
  }
  internal_error("no hardware stage runs this shader");
}

StageAbi make_copy_abi(const StageAbi& geometry) {
  return {.first_stage = Stage::Geometry,
          .stage = Stage::Geometry,
          .runs_as = HardwareStage::Vs,
          .uses_rings = true,
          .usage = {.outputs = geometry.usage.outputs},
          .user_sgpr_end = 2,
          .scratch_offset_sgpr = 2,
          .launch_sgprs = 2,
          .launch_vgprs = 1,
          .primitives = geometry.primitives,
          .parameters = geometry.parameters};
}

StageAbi make_stage_abi(const PipelineAbi& pipeline, UsedShader first, UsedShader last, uint32_t wave_size) {
  StageAbi abi{
      .first_stage = first.shader.stage, .stage = last.shader.stage, .wave_size = wave_size, .usage = last.usage};
  abi.runs_as =
      hardware_stage(pipeline.chip, abi.stage, pipeline.tessellation.has_value(), abi.stage == Stage::Geometry);
  abi.float_mode = mode_bits(first.shader.body.float_mode);
  abi.keeps_denormals =
      ((first.shader.body.float_mode.keeps_denormals | last.shader.body.float_mode.keeps_denormals) & 32) != 0;
  abi.uses_rings = pipeline.tessellation && abi.stage != Stage::Fragment;
  abi.usage.add_resources(first.usage);
  Planner planner(pipeline, first, last.shader, abi);
  switch (abi.runs_as) {
    case HardwareStage::Hs: planner.plan_hull(); break;
    case HardwareStage::Gs: planner.plan_primitive_stage(); break;
    case HardwareStage::Vs: planner.plan_hardware_vertex_stage(); break;
    case HardwareStage::Ps: planner.plan_fragment(); break;
    case HardwareStage::Cs: planner.plan_compute();
  }
  return abi;
}

}  // namespace kiln::amd
