#include "isa/amd/lower/builtins.h"

#include <bit>
#include <string>

#include "ir/diagnostic.h"
#include "isa/amd/lower/pixel_inputs.h"

namespace kiln::amd::lowering {

using namespace ir;

namespace {

using object::UserData;

Value lower_local_id(Walk& walk, uint32_t axis) {
  const std::array<uint32_t, 3>& size = walk.shader.workgroup_size;
  const uint32_t width = std::bit_width((size.at(axis) - 1) | 1);
  const bool is_packed = walk.chip_has(enc::Feature::PackedLocalIds) && size[1] * size[2] > 1;
  if (is_packed) return walk.bit_field(walk.argument(LowOp::VectorArgument, 0), 10 * axis, width);
  return walk.b.emit(LowOp::VectorArgument, k32, {}, low_field::kRegister(axis) | field::kWidth(width));
}

Value group_id(Walk& walk, uint32_t axis) {
  if (!walk.chip_has(enc::Feature::GroupIdsInTrapRegisters))
    return walk.argument(LowOp::ScalarArgument, walk.abi.compute.workgroup_id_sgprs.at(axis));
  if (axis == 0) return walk.argument(LowOp::ScalarArgument, trap::kGroupX);
  const Value both = walk.argument(LowOp::ScalarArgument, trap::kGroupYAndZ);
  const bool has_z = (walk.abi.usage[Builtin::WorkgroupId] & 0b100) != 0;
  return has_z ? walk.bit_field(both, 16 * (axis - 1), 16) : both;
}

Value wave_in_group(Walk& walk) {
  const StageAbi& abi = walk.abi;
  if (abi.stage != Stage::Compute || abi.workgroup_lanes <= abi.wave_size) return walk.b.word(0);
  if (walk.chip_has(enc::Feature::GroupIdsInTrapRegisters))
    return walk.bit_field(walk.argument(LowOp::ScalarArgument, trap::kGroupInfo), 25, 5);
  const Value group = walk.argument(LowOp::ScalarArgument, abi.compute.group_info_sgpr);
  return walk.chip_has(enc::Feature::WaveIndexInGroupInfo) ? walk.bit_field(group, 20, 5) : walk.bit_field(group, 6, 6);
}

Value group_count(Walk& walk, uint32_t axis) {
  Builder& b = walk.b;
  if (walk.pipeline.state.group_counts != GroupCounts::Pointer) return walk.user_data(UserData::GroupCount, axis);
  const std::array halves{walk.user_data(UserData::GroupCountPointer, 0),
                          walk.user_data(UserData::GroupCountPointer, 1)};
  return b.emit(LowOp::LoadScalar, k32, {b.vec(halves), b.word(0)}, field::kOffset(4 * axis));
}

Value lower_primitive_builtin(Walk& walk, Builtin builtin, uint32_t component) {
  Builder& b = walk.b;
  const StageAbi& abi = walk.abi;
  const auto vgpr = [&](uint32_t number) { return walk.argument(LowOp::VectorArgument, number); };
  const ngg::PrimitiveForm& form = ngg::primitive_form(walk.pipeline.chip);
  const bool controls = walk.shader.stage == Stage::TessControl;
  if ((builtin == Builtin::PatchVertices || builtin == Builtin::TessCoord) && !walk.pipeline.tessellation)
    bad_input("only a tessellation shader has the built-ins of a patch");
  switch (builtin) {
    case Builtin::PatchVertices:
      return b.word(controls ? walk.pipeline.tessellation->input_vertices
                             : walk.pipeline.tessellation->output_vertices);
    case Builtin::PrimitiveId:
      return vgpr(controls                               ? hull::kPatchIdVgpr
                  : walk.shader.stage == Stage::TessEval ? abi.vertex.first_vgpr + domain::kPatchId
                                                         : form.id_vgpr);
    case Builtin::InvocationId:
      if ((controls ? walk.pipeline.tessellation->output_vertices : abi.primitives.invocations) == 1) return b.word(0);
      return controls ? walk.bit_field(vgpr(hull::kIdsVgpr), 8, 5)
                      : walk.bit_field(vgpr(form.invocation_vgpr), form.invocation_shift, 5);
    case Builtin::TessCoord: {
      if (component < 2) return vgpr(abi.vertex.first_vgpr + component);
      if (walk.pipeline.tessellation->domain != reg::tf_param::Type::Triangle) return b.word(0);
      const Value sum =
          b.emit(Op::FAdd, k32, {vgpr(abi.vertex.first_vgpr), vgpr(abi.vertex.first_vgpr + 1)}, 0, flag::kExact);
      return b.emit(Op::FAdd, k32, {b.emit(Op::FNeg, k32, {sum}), b.number(1)}, 0, flag::kExact);
    }
    default: unsupported("the built-in " + std::string(kBuiltinNames.at(static_cast<size_t>(builtin))));
  }
}

}  // namespace

Value lower_builtin(Walk& walk, Builtin builtin, uint32_t component) {
  Builder& b = walk.b;
  const StageAbi& abi = walk.abi;
  const auto vgpr = [&](uint32_t number) { return walk.argument(LowOp::VectorArgument, number); };
  const auto counted_from = [&](UserData base, uint32_t number) {
    const Value start = walk.user_data(base);
    return b.alu(Op::IAdd, vgpr(number), start);
  };
  switch (builtin) {
    case Builtin::WorkgroupId: return group_id(walk, component);
    case Builtin::NumWorkgroups: return group_count(walk, component);
    case Builtin::LocalInvocationId: return lower_local_id(walk, component);
    case Builtin::SubgroupSize: return b.word(abi.wave_size);
    case Builtin::SubgroupInvocationId:
      return b.emit(LowOp::LaneIndex, k32, {}, field::kWidth(std::countr_zero(abi.wave_size)));
    case Builtin::NumSubgroups: return b.word((abi.workgroup_lanes + abi.wave_size - 1) / abi.wave_size);
    case Builtin::SubgroupId: return wave_in_group(walk);
    case Builtin::BaseVertex: return walk.user_data(UserData::BaseVertex);
    case Builtin::BaseInstance: return walk.user_data(UserData::BaseInstance);
    case Builtin::DrawIndex: return walk.user_data(UserData::DrawId);
    case Builtin::ViewIndex: return walk.user_data(UserData::ViewIndex);
    case Builtin::VertexIndex: return counted_from(UserData::BaseVertex, abi.vertex.first_vgpr);
    case Builtin::InstanceIndex: return counted_from(UserData::BaseInstance, abi.vertex.instance_id_vgpr);
    default:
      return walk.shader.stage == Stage::Fragment ? lower_pixel_builtin(walk, builtin, component)
                                                  : lower_primitive_builtin(walk, builtin, component);
  }
}

}  // namespace kiln::amd::lowering
