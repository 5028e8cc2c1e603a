// What the vertex shader hands to the fragment shader.
//
// Vulkan does not say how interpolation rounds, so every interpolated value is meant to be a whole number, and the
// fragment shader rounds it. A component is either the same at all corners, or it is weighted: a small whole number
// times kTriangleSide times the corner's w. Without perspective, a weighted component is whole at each pixel's centre.
// With perspective, its product with gl_FragCoord.w is.
#include <algorithm>

#include "cts/generate/program/generator.h"

namespace kiln::cts::generate {
namespace {

using enum spv::Op;
using spv::Decoration;
using spv::StorageClass;

/// Bounds an interpolated value even in a helper lane, which lies outside the triangle.
constexpr Digits kInterpolatedDigits{10, 0};

/// A component that the vertex shader has written, and may write again elsewhere.
struct Written {
  uint64_t key;
  Value value;
  bool can_be_interpolated;
  bool is_weighted;
};

Id declare_varying(Generator& g, StorageClass storage, const Varying& varying) {
  const Id variable = g.module.global(storage, g.module.type(varying.type));
  if (varying.type.bits == 16) g.module.require(spv::Capability::StorageInputOutput16);
  g.module.decorate(variable, Decoration::Location, {varying.location});
  if (varying.component != 0) g.module.decorate(variable, Decoration::Component, {varying.component});
  if (varying.interpolation == Interpolation::Flat) g.module.decorate(variable, Decoration::Flat);
  if (varying.interpolation == Interpolation::NoPerspective) g.module.decorate(variable, Decoration::NoPerspective);
  return variable;
}

class OutputWriter {
 public:
  OutputWriter(Generator& g, Value w) : g_(g), w_(w) {}

  /// The variables of one location must have the same kind of number and the same interpolation.
  void fill_location(uint32_t location) {
    using enum Interpolation;
    const Interpolation interpolation = g_.choices.one_of({Flat, Flat, Smooth, Smooth, NoPerspective});
    g_.program.triangle.interpolations[location] = interpolation;
    Type scalar = kFloat;
    if (interpolation == Flat)
      scalar = {g_.choices.one_of({Kind::Integer, Kind::Float}),
                g_.choices.one_of({32U, 32U, 32U, 32U, 32U, 16U, 64U})};
    const uint32_t width = scalar.bits == 64 ? 2 : 1;
    for (uint32_t component = 0, count = 0; component < 4; component += count * width) {
      count = g_.choices.between(1, (4 - component) / width);
      if (g_.choices.one_in(4)) continue;
      if (const Choices::Within part(g_.choices, kDeclaration); !part.is_removed())
        write({part.key(), scalar.times(count), location, component, interpolation});
    }
  }

 private:
  Value small_number(Spread spread) {
    const Value any = g_.with_constant(OpBitwiseAnd, expression(g_, {kWord, spread, g_.choices.below(2)}), 15);
    return {g_.emit(OpConvertSToF, kFloat, {g_.with_constant(OpISub, any, 8).id}).id, kFloat, {3, 0}};
  }

  Written new_component(Type type, bool is_flat) {
    const uint64_t key = g_.choices.bits();
    const uint32_t way = g_.choices.below(6);
    if (is_flat) {
      const Value value = way == 0 ? any_constant(g_, type) : expression(g_, {type, any_spread(g_), 1});
      return {key, confine(g_, value, stored_digits(type)), false, false};
    }
    if (way == 0) return {key, float_constant(g_, kFloat, g_.choices.one_of({0, 1, 1, -5})), true, false};
    if (way == 1) return {key, small_number(Spread::Uniform), true, false};
    const Value weight = g_.emit(OpFMul, kFloat, {w_.id, float_constant(g_, kFloat, kTriangleSide).id});
    return {key, g_.emit(OpFMul, kFloat, {small_number(Spread::Divergent).id, weight.id}), true, true};
  }

  void write(Varying varying) {
    const bool is_flat = varying.interpolation == Interpolation::Flat;
    const Type scalar = varying.type.scalar();
    std::vector<Value> components;
    for (uint32_t n = 0; n < varying.type.count; ++n) {
      const Written* earlier = g_.choices.pick(written_, [&](const Written& any) {
        return any.value.type == scalar && (is_flat || any.can_be_interpolated);
      });
      const Written component = g_.choices.one_in(4) && earlier ? *earlier : new_component(scalar, is_flat);
      written_.push_back(component);
      components.push_back(component.value);
      varying.weighted |= (component.is_weighted ? 1U : 0U) << n;
    }
    const Id output = declare_varying(g_, StorageClass::Output, varying);
    const Value value = components.size() == 1 ? components[0] : compose(g_, varying.type, components);
    g_.function->emit_effect(OpStore, {output, value.id});
    if (is_flat && g_.choices.one_in(4)) {
      if_else(g_, any_condition(g_, any_spread(g_)), false, [&] {
        g_.function->emit_effect(OpStore, {output, any_constant(g_, varying.type).id});
      });
    }
    if (!g_.choices.one_in(5)) g_.varyings.push_back(varying);
  }

  Generator& g_;
  Value w_;
  std::vector<Written> written_;
};

Value load_varying(Generator& g, Varying& varying) {
  if (varying.input == 0) varying.input = declare_varying(g, StorageClass::Input, varying);
  const Type type = varying.type;
  Value value = g.emit(OpLoad, type, {varying.input});
  if (varying.interpolation == Interpolation::Flat) {
    value.digits = widest(stored_digits(type), type.scalar() == kFloat ? kInterpolatedDigits : Digits{});
    return value;
  }
  const bool has_perspective = std::ranges::count(g.program.triangle.w, 1.0F) != kCorners;
  if (varying.interpolation == Interpolation::Smooth && has_perspective) {
    const Value inverse_w = component(g, load_builtin(g, spv::BuiltIn::FragCoord, kFloat.times(4)), 3);
    std::vector<Value> scales(type.count, float_constant(g, kFloat, 1));
    for (uint32_t n = 0; n < type.count; ++n) {
      if ((varying.weighted >> n & 1) != 0) scales[n] = inverse_w;
    }
    value = g.emit(OpFMul, type, {value.id, (type.count == 1 ? scales[0] : compose(g, type, scales)).id});
  }
  return {g.glsl(GLSLstd450RoundEven, type, {value.id}).id, type, kInterpolatedDigits};
}

}  // namespace

void write_varyings(Generator& g, Value w) {
  OutputWriter writer(g, w);
  uint32_t location = g.choices.below(2);
  for (uint32_t count = g.choices.one_in(12) ? 12 : g.choices.between(1, 4); count > 0; --count) {
    if (const Choices::Within part(g.choices, kDeclaration); !part.is_removed()) writer.fill_location(location);
    location += g.choices.between(1, 2);
  }
}

Made read_varying(Generator& g, Request request) {
  Varying* varying = g.choices.pick(g.varyings, [&](const Varying& any) {
    return g.is_fragment() && (any.interpolation == Interpolation::Flat || request.spread == Spread::Divergent);
  });
  return varying ? Made(convert(g, load_varying(g, *varying), request.type)) : std::nullopt;
}

void observe_varyings(Generator& g) {
  for (Varying& varying : g.varyings) {
    const Choices::Within part(g.choices, kDeclaration);
    if (part.is_removed() || g.choices.one_in(4)) continue;
    const Value value = load_varying(g, varying);
    observe(g, g.choices.one_in(3) ? convert(g, value, value.type.scalar()) : value);
  }
}

}  // namespace kiln::cts::generate
