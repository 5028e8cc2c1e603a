// An offset counts texels of the level that is read, so the shader chooses that level as the sampler would, and adds
// the offset over its size to the coordinates. The gather then gets the level and a sampler that leaves it as it is, so
// the two cannot disagree.
#include "isa/amd/lower/gather.h"

#include <utility>

#include "isa/amd/encoding/instruction.h"
#include "isa/amd/lower/descriptor_features.h"
#include "isa/amd/lower/low_ops.h"

namespace kiln::amd {
namespace {

using namespace ir;

Value from_fixed_point(Builder& b, Value number) {
  return b.alu(Op::FMul, b.emit(Op::IToF, k32, {number}), b.number(1.0F / (1 << reg::sampler::kLodFractionBits)));
}

Value bias_of_sampler(Builder& b, Value sampler) {
  const reg::DescriptorField at = reg::sampler::kLodBias;
  return from_fixed_point(
      b, b.alu(Op::IBitField, descriptor_word(b, sampler, at.word), b.word(at.bits.shift), b.word(at.bits.width)));
}

/// With the sampler's bias, and before any clamp.
Value level_from_quad(Builder& b, Value image, Value sampler, Value coordinates) {
  const std::array operands{image, sampler, kNone, b.extract(coordinates, 0), b.extract(coordinates, 1)};
  const uint64_t fields =
      low_field::kOpcode(enc::Opcode::image_get_lod) | low_field::kShape(enc::ImageDim::D2) | low_field::kChannels(3);
  return b.extract(b.emit({LowOp::ImageRead, k32.vector(2), operands, fields, flag::kReadOnly}), 1);
}

/// The level that a gather reads, counted from the view's first. Of the two that a linear filter has, it is the finer.
Value choose_level(Builder& b, const reg::ChipLayout& layout, Value image, Value sampler, Value lod, Value least) {
  using namespace reg::sampler;
  if (least != kNone) lod = b.alu(Op::FMax, lod, least);
  lod = b.alu(Op::FMax, lod, from_fixed_point(b, read_field(b, sampler, layout.sampler.min_lod)));
  lod = b.alu(Op::FMin, lod, from_fixed_point(b, read_field(b, sampler, layout.sampler.max_lod)));
  const Value filter = read_field(b, sampler, kMipFilter);
  const auto filters = [&](MipFilter kind) { return b.alu(Op::IEq, filter, b.word(static_cast<uint32_t>(kind))); };
  const Value nearest = b.alu(Op::FCeil, b.alu(Op::FAdd, lod, b.number(-0.5F)));
  const Value level = b.emit(Op::FToU, k32, {b.alu(Op::Select, filters(MipFilter::Point), nearest, lod)});
  const Value first = read_field(b, image, layout.image.base_level);
  const Value last = b.alu(Op::ISub, read_field(b, image, layout.image.last_level), first);
  const Value reachable = b.alu(Op::Select, filters(MipFilter::None), b.word(0), last);
  return b.alu(Op::UMin, level, reachable);
}

}  // namespace

void fold_offset_of_gather(Builder& b, const reg::ChipLayout& layout, ImageArgs& args) {
  using enum ImageArg;
  const auto arg = [&](ImageArg which) -> Value& { return args[static_cast<size_t>(which)]; };
  const bool has_level = arg(Lod) != kNone && !b.function().is_constant(arg(Lod), 0);
  if (arg(Offset) == kNone || (!has_level && arg(Bias) == kNone)) return;

  const Value image = arg(Image);
  const Value sampler = arg(Sampler);
  const Value start = has_level ? bias_of_sampler(b, sampler) : level_from_quad(b, image, sampler, arg(Coord));
  const Value lod = b.alu(Op::FAdd, start, has_level ? arg(Lod) : std::exchange(arg(Bias), kNone));
  const Value level = choose_level(b, layout, image, sampler, lod, std::exchange(arg(MinLod), kNone));
  arg(Lod) = b.emit(Op::UToF, k32, {level});
  arg(Sampler) = edited(b, layout, sampler, edit::kKeepLevel);

  const Value halvings = b.alu(Op::IAdd, level, read_field(b, image, layout.image.base_level));
  const std::array<Value, 3> last_texel = last_texel_of(b, layout.image, image);
  const Value offsets = std::exchange(arg(Offset), kNone);
  std::array<Value, 4> moved{};
  const uint32_t count = b.type(arg(Coord)).components;
  for (uint32_t n = 0; n < count; ++n) moved.at(n) = b.extract(arg(Coord), n);
  for (uint32_t n = 0; n < 2; ++n) {
    const Value halved = b.alu(Op::UShr, b.alu(Op::IAdd, last_texel[n], b.word(1)), halvings);
    const Value texel = b.alu(Op::FRcp, b.emit(Op::UToF, k32, {b.alu(Op::UMax, halved, b.word(1))}));
    moved[n] = b.alu(Op::FFma, b.emit(Op::IToF, k32, {b.extract(offsets, n)}), texel, moved[n]);
  }
  arg(Coord) = b.vec({moved.data(), count});
}

}  // namespace kiln::amd
