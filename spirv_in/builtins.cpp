// Built-in variables: which stage has which, and how each is made from the IR's few.
#include <algorithm>
#include <bit>

#include "spirv_in/handlers.h"
#include "spirv_in/names.h"
#include "spirv_in/number.h"

namespace kiln::spirv_in {
namespace {

using spv::BuiltIn;

constexpr StageMask kVertex = stage_bit(Stage::Vertex);
constexpr StageMask kControl = stage_bit(Stage::TessControl);
constexpr StageMask kEvaluation = stage_bit(Stage::TessEval);
constexpr StageMask kGeometry = stage_bit(Stage::Geometry);
constexpr StageMask kMiddle = kControl | kEvaluation | kGeometry;
constexpr StageMask kFragment = stage_bit(Stage::Fragment);
constexpr StageMask kCompute = stage_bit(Stage::Compute);
constexpr StageMask kAnyStage = ~StageMask{0};

/// A built-in that passes between stages, or to the fixed function.
struct SlotBuiltin {
  BuiltIn builtin;
  uint32_t slot;
  uint32_t scalars;
  StageMask read_in;
  StageMask written_in;
};

constexpr SlotBuiltin kSlotBuiltins[] = {
    {BuiltIn::Position, ir::slot::kPosition, 4, kMiddle, kVertex | kMiddle},
    {BuiltIn::PointSize, ir::slot::kPointSize, 1, kMiddle, kVertex | kMiddle},
    {BuiltIn::ClipDistance, ir::slot::kClipDistance, 8, kMiddle | kFragment, kVertex | kMiddle},
    {BuiltIn::CullDistance, ir::slot::kCullDistance, 8, kMiddle | kFragment, kVertex | kMiddle},
    {BuiltIn::Layer, ir::slot::kLayer, 1, kFragment, kVertex | kEvaluation | kGeometry},
    {BuiltIn::ViewportIndex, ir::slot::kViewportIndex, 1, kFragment, kVertex | kEvaluation | kGeometry},
    {BuiltIn::PrimitiveId, ir::slot::kPrimitiveId, 1, kFragment, kGeometry},
    {BuiltIn::TessLevelOuter, ir::slot::kTessLevelOuter, 4, kEvaluation, kControl},
    {BuiltIn::TessLevelInner, ir::slot::kTessLevelInner, 2, kEvaluation, kControl},
    {BuiltIn::PointCoord, ir::slot::kPointCoord, 2, kFragment, 0},
    {BuiltIn::FragDepth, ir::slot::kFragDepth, 1, 0, kFragment},
    {BuiltIn::FragStencilRefEXT, ir::slot::kStencilReference, 1, 0, kFragment},
    {BuiltIn::SampleMask, ir::slot::kSampleMask, 1, 0, kFragment},
};

using BuiltinMaker = Value (*)(Context&, uint32_t component);

template <ir::Builtin kBuiltin>
Value system_value(Context& context, uint32_t component) {
  const bool is_bool = kBuiltin == ir::Builtin::FrontFacing || kBuiltin == ir::Builtin::HelperAtLaunch;
  return context.builder->emit(Op::LoadBuiltin, is_bool ? ir::kBool : ir::k32, {},
                               ir::field::kBuiltin(kBuiltin) | ir::field::kComponent(component));
}

Value workgroup_extent(Context& context, uint32_t axis) {
  return context.builder->word(context.shader->workgroup_size[axis]);
}

/// Lanes are launched row by row.
Value launched_id(Context& context, uint32_t axis) {
  if (context.shader->workgroup_size[axis] == 1) return context.builder->word(0);
  return context.builder->emit(Op::LoadBuiltin, ir::k32, {},
                               ir::field::kBuiltin(ir::Builtin::LocalInvocationId) | ir::field::kComponent(axis) |
                                   ir::field::kWidth(std::bit_width(context.shader->workgroup_size[axis] - 1)));
}

/// Where quads are squares, each four lanes in a row take the next square of their plane.
Value local_id(Context& context, uint32_t axis) {
  if (context.quads != Quads::InASquare || axis == 2) return launched_id(context, axis);
  const Number row{context.builder, launched_id(context, 1)};
  const uint32_t width = context.shader->workgroup_size[0];
  const Number lane = row(Op::IMul, row.word(width))(Op::IAdd, {context.builder, launched_id(context, 0)});
  const Number one = row.word(1);
  const Number square = lane(Op::UShr, row.word(2))(axis == 0 ? Op::URem : Op::UDiv, row.word(width / 2));
  const Number corner = lane(Op::UBitField, row.word(axis), one);
  return square(Op::Shl, one)(Op::Or, corner).value;
}

/// outer * extent + the local id.
Value with_local_id(Context& context, Value outer, uint32_t axis) {
  ir::Builder& builder = *context.builder;
  if (context.shader->workgroup_size[axis] == 1) return outer;
  const Value inner = local_id(context, axis);
  if (builder.function().is_constant(outer, 0)) return inner;
  return builder.alu(Op::IAdd, builder.alu(Op::IMul, outer, workgroup_extent(context, axis)), inner);
}

Value global_id(Context& context, uint32_t axis) {
  return with_local_id(context, system_value<ir::Builtin::WorkgroupId>(context, axis), axis);
}

Value local_index(Context& context, uint32_t) {
  return with_local_id(context, with_local_id(context, local_id(context, 2), 1), 0);
}

Value subgroup_size(Context& context, uint32_t) {
  const uint32_t size = context.input.subgroup_size;
  return size != 0 ? context.builder->word(size) : system_value<ir::Builtin::SubgroupSize>(context, 0);
}

Value subgroup_count(Context& context, uint32_t) {
  const uint32_t size = context.input.subgroup_size;
  if (size == 0) return system_value<ir::Builtin::NumSubgroups>(context, 0);
  const auto [x, y, z] = context.shader->workgroup_size;
  return context.builder->word((x * y * z + size - 1) / size);
}

Value helper_invocation(Context& context, uint32_t) {
  if (context.capabilities.demote) return context.builder->emit(Op::IsHelper, ir::kBool);
  return system_value<ir::Builtin::HelperAtLaunch>(context, 0);
}

/// The mask's array may have any length, but no pixel has samples beyond its first word.
Value sample_mask(Context& context, uint32_t word) {
  return word == 0 ? system_value<ir::Builtin::SampleMaskIn>(context, 0) : context.builder->word(0);
}

Value device_index(Context& context, uint32_t) { return context.builder->word(0); }

/// The ends of a run of lanes.
enum class Lane : uint8_t { First, Own, Next, End };

template <Lane kFrom, Lane kTo>
Value lane_mask(Context& context, uint32_t word) {
  ir::Builder& builder = *context.builder;
  const auto below = [&](Lane lane) {
    if (lane == Lane::First) return builder.word(0);
    if (lane == Lane::End) return lanes_below(context, subgroup_size(context, 0), word);
    const Value own = system_value<ir::Builtin::SubgroupInvocationId>(context, 0);
    return lanes_below(context, lane == Lane::Own ? own : builder.alu(Op::IAdd, own, builder.word(1)), word);
  };
  const Value skipped = below(kFrom);
  return builder.alu(Op::Xor, below(kTo), skipped);
}

struct SystemBuiltin {
  BuiltIn builtin;
  StageMask stages;
  uint32_t scalars;
  BuiltinMaker make;
  ir::Type type = ir::k32;
};

constexpr SystemBuiltin kSystemBuiltins[] = {
    {BuiltIn::FragCoord, kFragment, 4, system_value<ir::Builtin::FragCoord>},
    {BuiltIn::FrontFacing, kFragment, 1, system_value<ir::Builtin::FrontFacing>, ir::kBool},
    {BuiltIn::HelperInvocation, kFragment, 1, helper_invocation, ir::kBool},
    {BuiltIn::SampleId, kFragment, 1, system_value<ir::Builtin::SampleId>},
    {BuiltIn::SamplePosition, kFragment, 2, system_value<ir::Builtin::SamplePosition>},
    {BuiltIn::SampleMask, kFragment, kHuge, sample_mask},
    {BuiltIn::VertexIndex, kVertex, 1, system_value<ir::Builtin::VertexIndex>},
    {BuiltIn::InstanceIndex, kVertex, 1, system_value<ir::Builtin::InstanceIndex>},
    {BuiltIn::BaseVertex, kVertex, 1, system_value<ir::Builtin::BaseVertex>},
    {BuiltIn::BaseInstance, kVertex, 1, system_value<ir::Builtin::BaseInstance>},
    {BuiltIn::DrawIndex, kVertex, 1, system_value<ir::Builtin::DrawIndex>},
    {BuiltIn::PrimitiveId, kMiddle, 1, system_value<ir::Builtin::PrimitiveId>},
    {BuiltIn::InvocationId, kControl | kGeometry, 1, system_value<ir::Builtin::InvocationId>},
    {BuiltIn::PatchVertices, kControl | kEvaluation, 1, system_value<ir::Builtin::PatchVertices>},
    {BuiltIn::TessCoord, kEvaluation, 3, system_value<ir::Builtin::TessCoord>},
    {BuiltIn::ViewIndex, kVertex | kMiddle | kFragment, 1, system_value<ir::Builtin::ViewIndex>},
    {BuiltIn::DeviceIndex, kAnyStage, 1, device_index},
    {BuiltIn::GlobalInvocationId, kCompute, 3, global_id},
    {BuiltIn::LocalInvocationId, kCompute, 3, local_id},
    {BuiltIn::LocalInvocationIndex, kCompute, 1, local_index},
    {BuiltIn::WorkgroupId, kCompute, 3, system_value<ir::Builtin::WorkgroupId>},
    {BuiltIn::WorkgroupSize, kCompute, 3, workgroup_extent},
    {BuiltIn::NumWorkgroups, kCompute, 3, system_value<ir::Builtin::NumWorkgroups>},
    {BuiltIn::SubgroupId, kCompute, 1, system_value<ir::Builtin::SubgroupId>},
    {BuiltIn::NumSubgroups, kCompute, 1, subgroup_count},
    {BuiltIn::SubgroupSize, kAnyStage, 1, subgroup_size},
    {BuiltIn::SubgroupLocalInvocationId, kAnyStage, 1, system_value<ir::Builtin::SubgroupInvocationId>},
    {BuiltIn::SubgroupEqMask, kAnyStage, 4, lane_mask<Lane::Own, Lane::Next>},
    {BuiltIn::SubgroupGeMask, kAnyStage, 4, lane_mask<Lane::Own, Lane::End>},
    {BuiltIn::SubgroupGtMask, kAnyStage, 4, lane_mask<Lane::Next, Lane::End>},
    {BuiltIn::SubgroupLeMask, kAnyStage, 4, lane_mask<Lane::First, Lane::Next>},
    {BuiltIn::SubgroupLtMask, kAnyStage, 4, lane_mask<Lane::First, Lane::Own>},
};

template <typename Row, size_t kCount>
const Row* find_builtin(const Row (&table)[kCount], BuiltIn builtin) {
  const Row* row = std::ranges::find(table, builtin, &Row::builtin);
  return row == std::end(table) ? nullptr : row;
}

}  // namespace

void place_builtin(Context& context, Port& port, BuiltIn builtin, uint32_t n, bool is_output) {
  const StageMask stage = stage_bit(context.input.stage);
  const SlotBuiltin* slot = find_builtin(kSlotBuiltins, builtin);
  const SystemBuiltin* system = is_output ? nullptr : find_builtin(kSystemBuiltins, builtin);
  if (builtin == BuiltIn::SampleMask && n != 0) {
    // As a system value, such a word reads as zero, and is not stored.
    slot = nullptr;
    system = find_builtin(kSystemBuiltins, builtin);
  }
  bool fits = false;
  if (slot != nullptr && ((is_output ? slot->written_in : slot->read_in) & stage) != 0) {
    fits = n < slot->scalars && port.type == ir::k32;
    port.slot = slot->slot + n / 4;
  } else if (system != nullptr && (system->stages & stage) != 0) {
    fits = n < system->scalars && port.type == system->type;
    port.builtin = static_cast<uint32_t>(builtin);
    context.shader->runs_per_sample |= builtin == BuiltIn::SampleId || builtin == BuiltIn::SamplePosition;
  } else {
    unsupported("the built-in " + name_of(builtin) + " as a " + std::string(stage_name(context.input.stage)) +
                (is_output ? " output" : " input"));
  }
  if (!fits) bad_input("the built-in " + name_of(builtin) + " has the wrong type");
  port.component = port.builtin != kAbsent ? n : n % 4;
}

bool is_system_value(uint32_t builtin) {
  return find_builtin(kSystemBuiltins, static_cast<BuiltIn>(builtin)) != nullptr;
}

Value load_builtin(Context& context, BuiltIn builtin, uint32_t component) {
  return find_builtin(kSystemBuiltins, builtin)->make(context, component);
}

}  // namespace kiln::spirv_in
