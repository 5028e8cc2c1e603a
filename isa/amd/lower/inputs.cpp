// Lowers built-ins, vertex attributes and interpolation.
#include <algorithm>
#include <bit>

#include "ir/diagnostic.h"
#include "isa/amd/abi/unlinked.h"
#include "isa/amd/lower/lowering.h"

namespace kiln::amd {
namespace {

using namespace ir;
using object::UserData;

/// Vulkan's standard sample locations for 1, 2, 4 and 8 samples: x and y in sixteenths, sample 0 in the lowest digit.
constexpr std::array<std::array<uint32_t, 2>, 4> kSampleLocations{
    {{0x8, 0x8}, {0x4c, 0x4c}, {0xa2e6, 0xea62}, {0xfb135d79, 0x1f7d39b5}}};

}  // namespace

Value Lowering::pixel_input(PixelInput input, uint32_t component) {
  return argument(LowOp::VectorArgument, abi_.pixel.input_vgpr(static_cast<uint32_t>(input) + component));
}

Value Lowering::lower_local_id(uint32_t axis) {
  const std::array<uint32_t, 3>& size = shader_.workgroup_size;
  const uint32_t width = std::bit_width((size.at(axis) - 1) | 1);
  const bool is_packed = chip_has(enc::Feature::PackedLocalIds) && size[1] * size[2] > 1;
  if (is_packed) return bit_field(argument(LowOp::VectorArgument, 0), 10 * axis, width);
  return b.emit(LowOp::VectorArgument, k32, {}, low_field::kRegister(axis) | field::kWidth(width));
}

Value Lowering::group_count(uint32_t axis) {
  if (pipeline_.state.group_counts != GroupCounts::Pointer) return user_data(UserData::GroupCount, axis);
  const std::array halves{user_data(UserData::GroupCountPointer, 0), user_data(UserData::GroupCountPointer, 1)};
  return b.emit(LowOp::LoadScalar, k32, {b.vec(halves), b.word(0)}, field::kOffset(4 * axis));
}

Value Lowering::lower_builtin(Builtin builtin, uint32_t component) {
  const auto vgpr = [&](uint32_t number) { return argument(LowOp::VectorArgument, number); };
  const auto counted_from = [&](UserData base, uint32_t number) {
    const Value start = user_data(base);
    return b.alu(Op::IAdd, vgpr(number), start);
  };
  switch (builtin) {
    case Builtin::WorkgroupId: return argument(LowOp::ScalarArgument, abi_.compute.workgroup_id_sgprs.at(component));
    case Builtin::NumWorkgroups: return group_count(component);
    case Builtin::LocalInvocationId: return lower_local_id(component);
    case Builtin::SubgroupSize: return b.word(abi_.wave_size);
    case Builtin::SubgroupInvocationId: return b.emit(LowOp::LaneIndex, k32);
    case Builtin::NumSubgroups: return b.word((abi_.workgroup_lanes + abi_.wave_size - 1) / abi_.wave_size);
    case Builtin::SubgroupId: {
      if (abi_.compute.group_info_sgpr == 0) return b.word(0);
      const Value group = argument(LowOp::ScalarArgument, abi_.compute.group_info_sgpr);
      return chip_has(enc::Feature::WaveIndexInGroupInfo) ? bit_field(group, 20, 5) : bit_field(group, 6, 6);
    }
    case Builtin::BaseVertex: return user_data(UserData::BaseVertex);
    case Builtin::BaseInstance: return user_data(UserData::BaseInstance);
    case Builtin::DrawIndex: return user_data(UserData::DrawId);
    case Builtin::ViewIndex: return user_data(UserData::ViewIndex);
    case Builtin::VertexIndex: return counted_from(UserData::BaseVertex, abi_.vertex.first_vgpr);
    case Builtin::InstanceIndex: return counted_from(UserData::BaseInstance, abi_.vertex.instance_id_vgpr);
    default:
      return shader_.stage == Stage::Fragment ? lower_pixel_builtin(builtin, component)
                                              : lower_primitive_builtin(builtin, component);
  }
}

Value Lowering::lower_primitive_builtin(Builtin builtin, uint32_t component) {
  const auto vgpr = [&](uint32_t number) { return argument(LowOp::VectorArgument, number); };
  const bool controls = shader_.stage == Stage::TessControl;
  switch (builtin) {
    case Builtin::PatchVertices:
      return b.word(controls ? pipeline_.tessellation->input_vertices : pipeline_.tessellation->output_vertices);
    case Builtin::PrimitiveId:
      return vgpr(controls                           ? hull::kPatchIdVgpr
                  : shader_.stage == Stage::TessEval ? abi_.vertex.first_vgpr + domain::kPatchId
                                                     : ngg::kPrimitiveIdVgpr);
    case Builtin::InvocationId:
      if ((controls ? pipeline_.tessellation->output_vertices : abi_.primitives.invocations) == 1) return b.word(0);
      return controls ? bit_field(vgpr(hull::kIdsVgpr), 8, 5) : bit_field(vgpr(ngg::kInvocationVgpr), 0, 5);
    case Builtin::TessCoord: {
      if (component < 2) return vgpr(abi_.vertex.first_vgpr + component);
      if (pipeline_.tessellation->domain != reg::tf_param::Type::Triangle) return b.word(0);
      const Value sum =
          b.emit(Op::FAdd, k32, {vgpr(abi_.vertex.first_vgpr), vgpr(abi_.vertex.first_vgpr + 1)}, 0, flag::kExact);
      return b.emit(Op::FAdd, k32, {b.emit(Op::FNeg, k32, {sum}), b.number(1)}, 0, flag::kExact);
    }
    default: unsupported("the built-in " + std::string(kBuiltinNames.at(static_cast<size_t>(builtin))));
  }
}

Value Lowering::lower_pixel_builtin(Builtin builtin, uint32_t component) {
  switch (builtin) {
    case Builtin::FragCoord: {
      const Value position = pixel_input(PixelInput::Position, component);
      return component == 3 ? b.alu(Op::FRcp, position) : position;
    }
    case Builtin::FrontFacing: {
      const Value facing = pixel_input(PixelInput::Facing);
      return b.alu(Op::FLt, b.number(0), facing);
    }
    case Builtin::SampleId: return bit_field(pixel_input(PixelInput::Ancillary), 8, 4);
    case Builtin::SamplePosition: return b.alu(Op::FFract, pixel_input(PixelInput::Position, component));
    case Builtin::SampleMaskIn: {
      const Value coverage = pixel_input(PixelInput::Coverage);
      if (!abi_.pixel.per_sample) return coverage;
      const Value sample = lower_pixel_builtin(Builtin::SampleId, 0);
      return b.alu(Op::And, coverage, b.alu(Op::Shl, b.word(1), sample));
    }
    case Builtin::HelperAtLaunch: return b.alu(Op::Not, b.emit(LowOp::LaunchLanes, kBool));
    default: unsupported("the built-in " + std::string(kBuiltinNames.at(static_cast<size_t>(builtin))));
  }
}

/// Away from the positions that the hardware offers, the weights follow their own slope from the pixel's centre.
Value Lowering::lower_barycentric(Value value) {
  const Inst& inst = old[value];
  const uint32_t first =
      abi_.pixel.input_vgpr(barycentric_input(inst.get<Sampling>(field::kSampling), inst.get<bool>(field::kLinear)));
  std::array weights{argument(LowOp::VectorArgument, first), argument(LowOp::VectorArgument, first + 1)};
  if (inst.op == Op::Barycentric) return b.vec(weights);

  const std::array centre = weights;
  for (uint32_t axis = 0; axis < 2; ++axis) {
    Value offset = map_arg(value, inst.op == Op::BarycentricAtOffset ? axis : 0);
    if (inst.op == Op::BarycentricAtSample) {
      const uint32_t digits = kSampleLocations[std::min(std::countr_zero(pipeline_.state.samples), 3)][axis];
      const Value shift = b.alu(Op::Shl, offset, b.word(2));
      const Value digit = b.emit(Op::UBitField, k32, {b.word(digits), shift, b.word(4)});
      const Value fraction = b.emit(Op::FMul, k32, {b.emit(Op::UToF, k32, {digit}), b.number(1.0F / 16)});
      offset = b.alu(Op::FAdd, fraction, b.number(-0.5F));
    }
    for (uint32_t n = 0; n < 2; ++n) {
      const Value slope = b.emit(axis == 0 ? Op::Ddx : Op::Ddy, k32, {centre[n]}, field::kFine(1));
      weights[n] = b.alu(Op::FAdd, weights[n], b.alu(Op::FMul, slope, offset));
    }
  }
  return b.vec(weights);
}

Value Lowering::lower_attribute(Value value) {
  const Inst& inst = old[value];
  const uint32_t at = inst.get(field::kSlot);
  if (shader_.stage == Stage::Vertex) return lower_vertex_input(at, inst.get(field::kComponent));
  const auto attribute = std::find(abi_.parameters.begin(), abi_.parameters.end(), at) - abi_.parameters.begin();
  const uint32_t first = pipeline_.is_unlinked ? unlinked::first_component(at) : 0;
  const uint64_t fields = field::kSlot(attribute) | field::kComponent(first + inst.get(field::kComponent));
  if (inst.op == Op::LoadInput) return b.emit(LowOp::Attribute, k32, {kNone, kNone}, fields);
  const Value weights = map_arg(value, 0);
  return b.emit(LowOp::Attribute, k32, {b.extract(weights, 0), b.extract(weights, 1)}, fields);
}

/// Only a channel is sure to be aligned, since the stride is not known here; so narrow channels are fetched one by one.
Value Lowering::lower_vertex_input(uint32_t location, uint32_t component) {
  const VertexFetch& fetch = abi_.vertex.fetches.at(location);
  const FormatInfo& format = fetch.format;
  if (component >= format.channels) return component < 3 ? b.word(0) : format.is_integer() ? b.word(1) : b.number(1);
  const uint32_t channel = format.blue_first && component < 3 ? 2 - component : component;

  const Value table = pointer(user_data(UserData::VertexBufferTable));
  const Value buffer =
      b.emit(LowOp::LoadDescriptor, k32.vector(4), {table, b.word(0)}, field::kOffset(16 * fetch.buffer));
  const Value record = lower_builtin(fetch.per_instance ? Builtin::InstanceIndex : Builtin::VertexIndex, 0);
  const uint64_t offset = field::kOffset(fetch.offset + (format.packed ? 0 : channel * format.bits / 8));
  if (format.bits == 32) return b.emit(LowOp::LoadRecord, k32, {buffer, record}, offset);
  std::array<uint32_t, 1> number{};
  pipeline_.registers.set_format(pipeline_.registers.typed_format, number, format.fetch);
  const Value fetched = b.emit(LowOp::LoadFormatted, k32.vector(format.packed ? format.channels : 1), {buffer, record},
                               offset | low_field::kFormat(number[0]), flag::kReadOnly);
  return b.extract(fetched, format.packed ? channel : 0);
}

}  // namespace kiln::amd
