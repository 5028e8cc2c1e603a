#include "isa/amd/lower/pixel_inputs.h"

#include <algorithm>
#include <bit>
#include <string>

#include "ir/diagnostic.h"
#include "isa/amd/abi/unlinked.h"

namespace kiln::amd::lowering {

using namespace ir;

namespace {

/// Vulkan's standard sample locations for 1, 2, 4 and 8 samples: x and y in sixteenths, sample 0 in the lowest digit.
constexpr std::array<std::array<uint32_t, 2>, 4> kSampleLocations{
    {{0x8, 0x8}, {0x4c, 0x4c}, {0xa2e6, 0xea62}, {0xfb135d79, 0x1f7d39b5}}};

Value pixel_input(Walk& walk, PixelInput input, uint32_t component = 0) {
  return walk.argument(LowOp::VectorArgument, walk.abi.pixel.input_vgpr(static_cast<uint32_t>(input) + component));
}

}  // namespace

Value lower_pixel_builtin(Walk& walk, Builtin builtin, uint32_t component) {
  Builder& b = walk.b;
  switch (builtin) {
    case Builtin::FragCoord: {
      const Value position = pixel_input(walk, PixelInput::Position, component);
      return component == 3 ? b.alu(Op::FRcp, position) : position;
    }
    case Builtin::FrontFacing: {
      const Value facing = pixel_input(walk, PixelInput::Facing);
      return b.alu(Op::FLt, b.number(0), facing);
    }
    case Builtin::SampleId: return walk.bit_field(pixel_input(walk, PixelInput::Ancillary), 8, 4);
    case Builtin::SamplePosition: return b.alu(Op::FFract, pixel_input(walk, PixelInput::Position, component));
    case Builtin::SampleMaskIn: {
      const Value coverage = pixel_input(walk, PixelInput::Coverage);
      if (!walk.abi.pixel.per_sample) return coverage;
      const Value sample = lower_pixel_builtin(walk, Builtin::SampleId, 0);
      return b.alu(Op::And, coverage, b.alu(Op::Shl, b.word(1), sample));
    }
    case Builtin::HelperAtLaunch: return b.alu(Op::Not, b.emit(LowOp::LaunchLanes, kBool));
    default: unsupported("the built-in " + std::string(kBuiltinNames.at(static_cast<size_t>(builtin))));
  }
}

Value lower_barycentric(Walk& walk, Value value) {
  Builder& b = walk.b;
  const Inst& inst = walk.old[value];
  const uint32_t first = walk.abi.pixel.input_vgpr(
      barycentric_input(inst.get<Sampling>(field::kSampling), inst.get<bool>(field::kLinear)));
  std::array weights{walk.argument(LowOp::VectorArgument, first), walk.argument(LowOp::VectorArgument, first + 1)};
  if (inst.op == Op::Barycentric) return b.vec(weights);

  const std::array centre = weights;
  for (uint32_t axis = 0; axis < 2; ++axis) {
    Value offset = walk.map_arg(value, inst.op == Op::BarycentricAtOffset ? axis : 0);
    if (inst.op == Op::BarycentricAtSample) {
      const uint32_t digits = kSampleLocations[std::min(std::countr_zero(walk.pipeline.state.samples), 3)][axis];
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

Value lower_attribute(Walk& walk, Value value) {
  Builder& b = walk.b;
  const StageAbi& abi = walk.abi;
  const Inst& inst = walk.old[value];
  const uint32_t at = inst.get(field::kSlot);
  const auto attribute = std::find(abi.parameters.begin(), abi.parameters.end(), at) - abi.parameters.begin();
  const uint32_t first = walk.pipeline.is_unlinked ? unlinked::first_component(at) : 0;
  const uint64_t fields = field::kSlot(attribute) | field::kComponent(first + inst.get(field::kComponent));
  if (inst.op == Op::LoadInput) return b.emit(LowOp::Attribute, k32, {kNone, kNone}, fields);
  const Value weights = walk.map_arg(value, 0);
  return b.emit(LowOp::Attribute, k32, {b.extract(weights, 0), b.extract(weights, 1)}, fields);
}

}  // namespace kiln::amd::lowering
