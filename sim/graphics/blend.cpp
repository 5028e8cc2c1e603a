#include "sim/graphics/blend.h"

#include <algorithm>
#include <cmath>

namespace kiln::sim {
namespace {

/// A factor as a channel of one of the inputs, or 1 minus that. No input stands for 0.
struct FactorRule {
  Color BlendInputs::*input = nullptr;
  bool alpha = false, inverted = false;
};

constexpr auto kSource = &BlendInputs::source, kSecond = &BlendInputs::second_source;
constexpr auto kDestination = &BlendInputs::destination, kConstant = &BlendInputs::constant;

// clang-format off
constexpr FactorRule kFactors[] = {
    {nullptr},      {nullptr, false, true},
    {kSource},      {kSource, false, true},      {kDestination},       {kDestination, false, true},
    {kSource, true}, {kSource, true, true},      {kDestination, true}, {kDestination, true, true},
    {kConstant},    {kConstant, false, true},    {kConstant, true},    {kConstant, true, true},
    {kSource, true},  // SrcAlphaSaturate
    {kSecond},      {kSecond, false, true},      {kSecond, true},      {kSecond, true, true},
};
// clang-format on

float factor_value(BlendFactor factor, const BlendInputs& inputs, unsigned channel) {
  if (factor == BlendFactor::SrcAlphaSaturate)
    return channel == 3 ? 1 : std::min(inputs.source[3], 1 - inputs.destination[3]);
  const FactorRule& rule = kFactors[size_t(factor)];
  const float value = rule.input ? (inputs.*rule.input)[rule.alpha ? 3 : channel] : 0;
  return rule.inverted ? 1 - value : value;
}

float blend_channel(const BlendEquation& equation, const BlendInputs& inputs, unsigned channel) {
  const float source = inputs.source[channel], destination = inputs.destination[channel];
  const auto weigh = [&](float value, BlendFactor factor) {
    return factor == BlendFactor::Zero ? 0 : value * factor_value(factor, inputs, channel);
  };
  const float a = weigh(source, equation.source), b = weigh(destination, equation.destination);
  switch (equation.op) {
    case BlendOp::Subtract: return a - b;
    case BlendOp::ReverseSubtract: return b - a;
    case BlendOp::Min: return std::fmin(source, destination);
    case BlendOp::Max: return std::fmax(source, destination);
    case BlendOp::Add: break;
  }
  return a + b;
}

}  // namespace

Color blend_colors(const Blend& blend, NumericKind kind, BlendInputs inputs) {
  if (kind != NumericKind::Float && kind != NumericKind::SharedExponent) {
    const float lowest = kind == NumericKind::Snorm ? -1 : 0;
    for (auto input : {kSource, kSecond, kConstant})
      for (float& value : inputs.*input) value = std::isnan(value) ? 0 : std::clamp(value, lowest, 1.0f);
  }
  Color result;
  for (unsigned i = 0; i < 4; ++i) result[i] = blend_channel(i == 3 ? blend.alpha : blend.color, inputs, i);
  return result;
}

uint8_t blend_sources(const Blend& blend, uint8_t channels) {
  unsigned sources = 0;
  for (unsigned channel = 0; channel < 4; ++channel) {
    if (!(channels >> channel & 1)) continue;
    const BlendEquation& equation = channel == 3 ? blend.alpha : blend.color;
    const bool has_factors = equation.op < BlendOp::Min;
    if (!has_factors || equation.source != BlendFactor::Zero) sources |= 1u << channel;
    if (!has_factors) continue;
    for (BlendFactor factor : {equation.source, equation.destination}) {
      const FactorRule& rule = kFactors[size_t(factor)];
      const unsigned bit = 1u << (rule.alpha ? 3 : channel);
      if (rule.input == kSource) sources |= bit;
      if (rule.input == kSecond) sources |= bit << 4;
    }
  }
  return uint8_t(sources);
}

}  // namespace kiln::sim
