#include "sim/graphics/pixel_inputs.h"

#include <algorithm>
#include <cstring>
#include <utility>

#include "isa/amd/registers/registers.h"
#include "sim/format/small_float.h"

namespace kiln::sim {
namespace {

// clang-format off
/// The bits of SPI_PS_INPUT_ENA.
enum Input : unsigned {
  kPerspectiveSample, kPerspectiveCenter, kPerspectiveCentroid, kPullModel,
  kLinearSample, kLinearCenter, kLinearCentroid, kLineStipple,
  kPositionX, kPositionY, kPositionZ, kPositionW,
  kFrontFace, kAncillary, kCoverage, kIntegerPosition, kInputCount,
};
// clang-format on

constexpr uint8_t kInputVgprs[kInputCount] = {2, 2, 2, 3, 2, 2, 2, 1, 1, 1, 1, 1, 1, 1, 1, 1};
constexpr uint32_t kPerspectiveInputs = 0xf, kBarycentricInputs = 0x7f;
constexpr uint32_t kCenterInputs = 1 << kPerspectiveCenter | 1 << kLinearCenter;
constexpr uint32_t kSampleInputs = 1 << kPerspectiveSample | 1 << kLinearSample;

constexpr reg::Field kBcOptimizeDisable{14, 1};
constexpr uint32_t kUseCenterForCentroid = 1u << 31;
constexpr uint32_t kParameterBytes = 48;
constexpr Word kZero = {0}, kOne = {0x3f800000};

uint32_t bits_of(double value) { return std::bit_cast<uint32_t>(float(value)); }

/// A pixel of a quad, and the place in it at which an input is evaluated.
struct Fragment {
  const Shape& shape;
  const BatchedQuad& batched;
  unsigned pixel;
  double x, y;

  double operator[](Interpolant which) const { return shape.interpolate(which, x, y); }
};

/// One channel of one attribute: its value at the provoking vertex, and the differences to the other two.
struct Coefficients {
  Word p0, p10 = kZero, p20 = kZero;
};

Word difference(Word to, Word from, bool halves) {
  const uint32_t undefined = to.undefined | from.undefined;
  if (!halves) return {bits_of(std::bit_cast<float>(to.value) - std::bit_cast<float>(from.value)), undefined ? ~0u : 0};
  Word result;
  for (unsigned shift : {0, 16}) {
    const float value = decode_small_float(to.value >> shift, 16) - decode_small_float(from.value >> shift, 16);
    result.value |= encode_small_float(value, 16) << shift;
    if (undefined >> shift & 0xffff) result.undefined |= 0xffffu << shift;
  }
  return result;
}

Coefficients coefficients(uint32_t route, const Primitive& primitive, unsigned channel) {
  using namespace reg::ps_input_cntl;
  if (kPtSpriteTex.get(route) && primitive.vertex_count == 1)
    return {channel == 3 ? kOne : kZero, channel == 0 ? kOne : kZero, channel == 1 ? kOne : kZero};

  const bool special = kOffset.get(route) & kOffsetUseDefault, flat = kFlatShade.get(route);
  if (special && !flat) return {kDefaultVal.get(route) >> (channel == 3 ? 0 : 1) & 1 ? kOne : kZero};
  const uint32_t parameter = kOffset.get(route) & ~kOffsetUseDefault;
  if (parameter >= primitive.vertices[0]->parameter_rows.size() / 4) return {kUndefinedWord};

  const auto at = [&](unsigned vertex) { return primitive.vertices[vertex]->parameter(parameter, channel); };
  if (special) return {at(0), at(1), at(2)};  // Each vertex's own value, for explicit interpolation.
  if (flat || primitive.vertex_count == 1) return {at(0)};
  const bool halves = kFp16InterpMode.get(route);
  return {at(0), difference(at(1), at(0), halves), difference(at(2), at(0), halves)};
}

}  // namespace

PixelInputs::PixelInputs(const RegisterFile& registers, uint32_t lds_unit, const MultisampleState& multisample)
    : enabled_(registers.get(reg::kSpiPsInputEna)),
      allocated_(registers.get(reg::kSpiPsInputAddr)),
      control_(registers.get(reg::kSpiPsInControl)),
      baryc_control_(registers.get(reg::kSpiBarycCntl)),
      parameter_offset_(reg::rsrc2_ps::kExtraLdsSize.get(registers.get(reg::kSpiShaderPgmRsrc2Ps)) * lds_unit),
      locations_(sample_locations(multisample.samples)),
      per_sample_(multisample.samples > 1 && (multisample.sample_shading || enabled_ & kSampleInputs)) {
  if (enabled_ & ~allocated_) throw Fault("SPI_PS_INPUT_ENA enables an input that SPI_PS_INPUT_ADDR lacks");
  if (!(enabled_ & (kBarycentricInputs | 1 << kLineStipple)))
    throw Fault("SPI_PS_INPUT_ENA must enable one kind of barycentrics, or LINE_STIPPLE_TEX");
  if (enabled_ >> kPositionW & 1 && !(enabled_ & kPerspectiveInputs))
    throw Fault("POS_W_FLOAT_ENA needs one kind of perspective barycentrics");
  const uint32_t count = reg::ps_in_control::kNumInterp.get(control_);
  if (count > reg::kPsInputCount) throw Fault("a pixel shader has at most 32 attributes");
  for (uint32_t i = 0; i < count; ++i) routes_.push_back(registers.get(reg::kSpiPsInputCntl0 + 4 * i));
}

uint32_t PixelInputs::lds_bytes(unsigned wave_size) const {
  return parameter_offset_ + uint32_t(routes_.size()) * (wave_size / 4) * kParameterBytes;
}

uint32_t PixelInputs::load(Wave& wave, const PixelBatch& batch) const {
  uint32_t primitive_mask = parameter_offset_;
  for (unsigned i = 1; i < batch.quads.size(); ++i)
    if (batch.quads[i].source != batch.quads[i - 1].source) primitive_mask |= 1u << (15 + i);

  // Where it has the centre too, the chip saves itself the centroid of fully covered pixels.
  uint32_t inputs = enabled_ & ~(1u << kLineStipple);
  if (locations_.size() > 1 && !kBcOptimizeDisable.get(control_) && is_fully_covered(batch)) {
    primitive_mask |= kUseCenterForCentroid;
    inputs &= ~((enabled_ & kCenterInputs) << 1);
  }
  load_vgprs(wave, batch, inputs);
  load_parameters(wave.group.lds, batch);
  return primitive_mask;
}

bool PixelInputs::is_fully_covered(const PixelBatch& batch) const {
  const auto full = [&](uint8_t coverage) { return size_t(std::popcount(coverage)) == locations_.size(); };
  return std::ranges::all_of(batch.quads,
                             [&](const BatchedQuad& quad) { return std::ranges::all_of(quad.rasterized, full); });
}

void PixelInputs::load_vgprs(Wave& wave, const PixelBatch& batch, uint32_t inputs) const {
  unsigned next_vgpr = 0;
  for (unsigned input = 0; input < kInputCount; ++input) {
    if (!(allocated_ >> input & 1)) continue;
    const unsigned first = std::exchange(next_vgpr, next_vgpr + kInputVgprs[input]);
    if (!(inputs >> input & 1)) continue;
    Rows rows;
    for (unsigned i = 0; i < kInputVgprs[input]; ++i) {
      rows[i] = &wave.vgpr(first + i);
      rows[i]->set_undefined_lanes(~batch.launched_lanes());
    }
    load_input(input, batch, rows);
  }
}

SampleLocation PixelInputs::centroid(uint8_t coverage) const {
  const bool partial = coverage != 0 && size_t(std::popcount(coverage)) != locations_.size();
  return partial ? locations_[std::countr_zero(coverage)] : kPixelCenter;
}

std::array<SampleLocation, 4> PixelInputs::locations_for(unsigned input, const BatchedQuad& quad) const {
  const auto& [a, b, c, d] = quad.rasterized;
  if (kCenterInputs << 1 >> input & 1) return {centroid(a), centroid(b), centroid(c), centroid(d)};
  const bool at_sample = per_sample_ && !(kCenterInputs >> input & 1) && input != kPullModel;
  const SampleLocation location = at_sample ? locations_[quad.sample] : kPixelCenter;
  return {location, location, location, location};
}

[[gnu::flatten]] void PixelInputs::load_input(unsigned input, const PixelBatch& batch, const Rows& rows) const {
  // The function gives an array, with a value for each VGPR. The pixels of a quad are computed side by side.
  const auto load = [&](auto values_of) {
    for (size_t index = 0; index < batch.quads.size(); ++index) {
      const BatchedQuad& quad = batch.quads[index];
      const Shape& shape = batch.shape_of(quad);
      std::array<double, 4> x = {0.5, 1.5, 0.5, 1.5}, y = {0.5, 0.5, 1.5, 1.5};
      if (locations_.size() > 1) {
        const std::array<SampleLocation, 4> locations = locations_for(input, quad);
        for (unsigned i = 0; i < 4; ++i) x[i] = Quad{}.x_at(i, locations[i]), y[i] = Quad{}.y_at(i, locations[i]);
      }
      const double left = quad.quad.x, top = quad.quad.y;
      constexpr size_t kCount = std::tuple_size_v<decltype(values_of(std::declval<Fragment>()))>;
      std::array<std::array<uint32_t, 4>, kCount> values;
      for (unsigned pixel = 0; pixel < 4; ++pixel) {
        const auto of_pixel = values_of(Fragment{shape, quad, pixel, left + x[pixel], top + y[pixel]});
        values[0][pixel] = of_pixel[0];
        if constexpr (kCount > 1) values[1][pixel] = of_pixel[1];
        if constexpr (kCount > 2) values[2][pixel] = of_pixel[2];
      }
      for (size_t i = 0; i < kCount; ++i) std::memcpy(&rows[i]->values[4 * index], &values[i], sizeof values[i]);
    }
  };
  const auto floats = [](auto... values) { return std::array{bits_of(values)...}; };
  const auto integer = [](uint32_t value) { return std::array{value}; };

  switch (input) {
    case kPerspectiveSample:
    case kPerspectiveCenter:
    case kPerspectiveCentroid:
      return load([&](const Fragment& at) {
        const double w = 1 / at[kInverseW];
        return floats(at[kIOverW] * w, at[kJOverW] * w);
      });
    case kPullModel: return load([&](const Fragment& at) { return floats(at[kIOverW], at[kJOverW], at[kInverseW]); });
    case kPositionX: return load([&](const Fragment& at) { return floats(at.x); });
    case kPositionY: return load([&](const Fragment& at) { return floats(at.y); });
    case kPositionZ: return load([&](const Fragment& at) { return floats(at[kDepth]); });
    case kPositionW: return load([&](const Fragment& at) { return floats(1 / at[kInverseW]); });
    case kFrontFace:
      if (reg::baryc_cntl::kFrontFaceAllBits.get(baryc_control_))
        return load([&](const Fragment& at) { return integer(at.shape.front_facing); });
      return load([&](const Fragment& at) { return floats(at.shape.front_facing ? 1 : -1); });
    case kAncillary:
      return load([&](const Fragment& at) { return integer(uint32_t{at.batched.sample} << 8 | at.shape.layer << 16); });
    // Under sample shading too it is the whole pixel's: the shader picks its own sample's bit.
    case kCoverage:
      return load([&](const Fragment& at) {
        return integer(at.batched.quad.coverage[at.pixel] ? at.batched.rasterized[at.pixel] : 0);
      });
    case kIntegerPosition:
      return load([&](const Fragment& at) {
        return integer(at.batched.quad.pixel_x(at.pixel) | at.batched.quad.pixel_y(at.pixel) << 16);
      });
    default: return load([&](const Fragment& at) { return floats(at[kLinearI], at[kLinearJ]); });
  }
}

// For each attribute, for each primitive: P0 and P10 of the four channels in turn, then their P20.
void PixelInputs::load_parameters(TrackedBytes& lds, const PixelBatch& batch) const {
  uint32_t address = parameter_offset_;
  for (uint32_t route : routes_) {
    for (const QuadSource& source : batch.sources) {
      for (unsigned channel = 0; channel < 4; ++channel) {
        const auto [p0, p10, p20] = coefficients(route, source.primitive, channel);
        lds.write(address + 8 * channel, p0);
        lds.write(address + 8 * channel + 4, p10);
        lds.write(address + 32 + 4 * channel, p20);
      }
      address += kParameterBytes;
    }
  }
}

}  // namespace kiln::sim
