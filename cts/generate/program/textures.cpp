// Fetches and samples, from one texture or from an array of them.
#include "cts/generate/program/generator.h"

namespace kiln::cts::generate {

/// Each sample is at the middle of a texel, of the only level. So no level of detail can change it, and half of the
/// programs leave that implicit even where lanes of the quad are elsewhere or have terminated, as real shaders do.
Made read_texture(Generator& g, Request request) {
  using enum spv::Op;
  const Id image = g.module.declare(OpTypeImage, 0, {g.module.type(kWord), word(spv::Dim::Dim2D), 0, 0, 0, 1, 0});
  const Id sampled_image = g.module.declare(OpTypeSampledImage, 0, {image});
  if (!g.textures) {
    g.program.resources.push_back({Resource::Use::Texture, {}, g.habit(kTextureArray, 2) == 0 ? kArrayLength : 1});
    g.textures = bound_view(g, g.program.resources.size() - 1, sampled_image);
  }
  constexpr Type kTexel = kWord.times(4);
  constexpr Type kPoint = kFloat.times(2);
  constexpr uint32_t kLod = word(spv::ImageOperandsMask::Lod);
  const bool fetches = g.choices.one_in(3);
  const bool has_quad = g.place.is_together && g.quad_is_whole == 0;
  const bool is_implicit = !fetches && g.is_fragment() && (has_quad || g.habit(kCarelessSamples, 2) == 0);
  const Value position = g.with_constant(OpBitwiseAnd, operand(g, request, kWord.times(2)), kTextureSide - 1);

  // Not every device can find the level of detail where the lanes of a quad use different textures.
  const Selection selection = select_block(g, *g.textures, is_implicit ? Spread::Uniform : request.spread);
  const auto mark = [&](Id id) {
    if (selection.is_non_uniform) g.module.decorate(id, spv::Decoration::NonUniform);
    return id;
  };
  const Id pointer =
      selection.index == 0 ? g.textures->variable : point_into(g, *g.textures, selection, sampled_image, {});
  const Id texture = mark(g.function->emit(OpLoad, sampled_image, {pointer}));
  if (fetches) {
    const Id unsampled = mark(g.function->emit(OpImage, image, {texture}));
    return convert(g, g.emit(OpImageFetch, kTexel, {unsampled, position.id, kLod, g.number(0)}), request.type);
  }
  Value point = g.emit(OpConvertUToF, kPoint, {position.id});
  point = g.emit(OpFAdd, kPoint, {point.id, float_constant(g, kPoint, 0.5).id});
  point = g.emit(OpFMul, kPoint, {point.id, float_constant(g, kPoint, 1.0 / kTextureSide).id});
  const Value sample = is_implicit ? g.emit(OpImageSampleImplicitLod, kTexel, {texture, point.id})
                                   : g.emit(OpImageSampleExplicitLod, kTexel,
                                            {texture, point.id, kLod, float_constant(g, kFloat, 0).id});
  return convert(g, sample, request.type);
}

}  // namespace kiln::cts::generate
