#include "sim/texture/filter.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "sim/texture/cube.h"

namespace kiln::sim {
namespace {

using Color = std::array<float, 4>;

constexpr double kFractionSteps = 256;

double to_fixed_point(double value) { return std::floor(value * kFractionSteps + 0.5) / kFractionSteps; }

/// The index within 0..size-1, or -1 for the border.
int32_t wrap_index(Wrap wrap, int32_t index, int32_t size) {
  if (index >= 0 && index < size) return index;
  const int32_t mirrored = index < 0 ? -1 - index : index;
  switch (wrap) {
    case Wrap::Repeat: return (index % size + size) % size;
    case Wrap::Mirror: return mirrored / size % 2 ? size - 1 - mirrored % size : mirrored % size;
    case Wrap::Clamp: return std::clamp(index, 0, size - 1);
    case Wrap::MirrorOnce: return std::min(mirrored, size - 1);
    case Wrap::MirrorOnceBorder: return mirrored < size ? mirrored : -1;
    case Wrap::Border: break;
  }
  return -1;
}

/// Combines weighted texels. A lone texel passes unchanged, so integers and NaNs keep their bits.
class Accumulator {
 public:
  explicit Accumulator(Reduction reduction) : reduction_(reduction) {}

  void add(const Texel& texel, float weight) {
    const auto color = std::bit_cast<Color>(texel);
    if (count_++ == 0) first_ = texel;
    for (unsigned i = 0; i < 4; ++i) {
      if (reduction_ == Reduction::Blend)
        total_[i] += double(color[i]) * weight;
      else if (count_ == 1 || (reduction_ == Reduction::Min ? color[i] < total_[i] : color[i] > total_[i]))
        total_[i] = color[i];
    }
  }

  Texel result() const {
    if (count_ == 1) return first_;
    return std::bit_cast<Texel>(Color{float(total_[0]), float(total_[1]), float(total_[2]), float(total_[3])});
  }

 private:
  Reduction reduction_;
  unsigned count_ = 0;
  Texel first_ = {};
  std::array<double, 4> total_ = {};
};

unsigned axis_count(ImageDim type) {
  if (type == ImageDim::D1 || type == ImageDim::D1Array) return 1;
  return type == ImageDim::D3 ? 3 : 2;
}

std::array<int32_t, 3> size_of(const LevelLayout& level) {
  return {int32_t(level.width), int32_t(level.height), int32_t(level.depth)};
}

}  // namespace

Texel read_texel(const ImageView& view, const TexelPosition& at, TexelMemory& memory, unsigned lane) {
  if (!view.contains(at)) return {};
  std::array<uint8_t, kMaxTexelBytes> bytes;
  memory.read(lane, view.texel_address(at), {bytes.data(), view.format->bytes});
  return decode_block(*view.format, bytes.data(), at.x, at.y);
}

TextureFilter::TextureFilter(const ImageView& view, const Sampler& sampler, TexelMemory& memory, unsigned lane,
                             const SamplePoint& point)
    : view_(view), sampler_(sampler), memory_(memory), lane_(lane), point_(point) {
  unclamped_lod_ = point.lod + sampler.lod_bias;
  if (sampler.max_anisotropy > 1 && point.squared_elongation > 1) {
    const float ratio = std::min(std::sqrt(point.squared_elongation), sampler.max_anisotropy);
    unclamped_lod_ -= std::log2(ratio);
    probes_ = unsigned(std::ceil(to_fixed_point(ratio)));
  }
  // The order of the operands makes a NaN yield the limit.
  const float lowest = std::max(sampler.min_lod, point.min_lod);
  const auto lod = float(to_fixed_point(std::min(sampler.max_lod, std::max(lowest, unclamped_lod_))));
  const auto level_of = [&](float clamped) {
    const float level = sampler.mip_filter == Filter::None ? 0 : std::min(clamped, float(view.level_count - 1));
    return sampler.mip_filter == Filter::Point ? std::ceil(level + 0.5f) - 1 : level;
  };
  magnified_ = std::max(lod, view.min_lod) <= 0;
  level_ = level_of(std::max(lod, view.min_lod));
  gathered_level_ = level_of(lod);
}

Texel TextureFilter::sample() const {
  const Filter filter = magnified_ ? sampler_.magnify : sampler_.minify;
  const Filter depth_filter = sampler_.depth_filter == Filter::None ? filter : sampler_.depth_filter;
  const unsigned probes = view_.format->is_integer() ? 1 : probes_;
  Accumulator accumulator(sampler_.reduction);
  const auto add = [&](uint32_t level, const Footprint& area, float share) {
    const auto& [first, fraction] = area;
    const auto weight = [&](unsigned axis, int32_t step) {
      return step ? area.fraction[axis] : 1 - area.fraction[axis];
    };
    for (int32_t z = 0; z <= (fraction[2] > 0); ++z)
      for (int32_t y = 0; y <= (fraction[1] > 0); ++y)
        for (int32_t x = 0; x <= (fraction[0] > 0); ++x)
          accumulator.add(fetch(level, {first[0] + x, first[1] + y, first[2] + z}),
                          share * weight(0, x) * weight(1, y) * weight(2, z));
  };
  for (auto level = uint32_t(level_); float(level) < level_ + 1; ++level) {
    const float share = (1 - std::fabs(float(level) - level_)) / float(probes);
    for (unsigned probe = 1; probe <= probes; ++probe)
      add(level, footprint(level, filter, depth_filter, float(probe) / float(probes + 1) - 0.5f), share);
  }
  return apply_swizzle(*view_.format, view_.swizzle, accumulator.result());
}

Texel TextureFilter::gather(unsigned channel) const {
  constexpr int32_t kCorners[4][2] = {{0, 1}, {1, 1}, {1, 0}, {0, 0}};
  const auto level = uint32_t(gathered_level_);
  const Index first = footprint(level, Filter::Linear, Filter::Point).first;
  Texel result;
  for (unsigned i = 0; i < 4; ++i) {
    const Texel texel = fetch(level, {first[0] + kCorners[i][0], first[1] + kCorners[i][1], first[2]});
    result[i] = apply_swizzle(*view_.format, view_.swizzle, texel)[channel];
  }
  return result;
}

Texel TextureFilter::query_lod() const {
  constexpr float kLimit = 128;
  // For derivatives of zero, RADV does not trust the chip's answer and puts the lowest float in its place. What that
  // answer is has not been published; 0 here makes code that trusts it visibly wrong.
  const bool has_no_width = std::isinf(point_.lod) && point_.lod < 0;
  const float lod = has_no_width ? 0 : std::min(kLimit, std::max(-kLimit, unclamped_lod_));
  return std::bit_cast<Texel>(Color{level_, float(to_fixed_point(lod)), 0, 0});
}

TextureFilter::Footprint TextureFilter::footprint(uint32_t level, Filter filter, Filter depth_filter,
                                                  float along) const {
  constexpr double kLimit = 1 << 30;
  const Index size = size_of(view_.levels[level]);
  Footprint result;
  for (unsigned axis = 0; axis < axis_count(view_.type); ++axis) {
    const bool linear = (axis == 2 ? depth_filter : filter) == Filter::Linear;
    float coordinate = point_.coordinates[axis];
    if (along != 0) {
      coordinate += along * point_.long_gradient[axis];
      if (view_.type == ImageDim::Cube) coordinate = std::clamp(coordinate, 0.0f, 1.0f);
    }
    double position = coordinate * (sampler_.unnormalized ? 1 : float(size[axis]));
    position = std::isnan(position) ? 0 : std::clamp(position, -kLimit, kLimit);
    if (linear || !sampler_.truncate) position = to_fixed_point(position);
    if (linear) position -= 0.5;
    const double whole = std::floor(position);
    result.first[axis] = int32_t(whole) + point_.offset[axis];
    if (linear)
      result.fraction[axis] = float(position - whole);
    else if (view_.type == ImageDim::Cube)
      result.first[axis] = std::clamp(result.first[axis], 0, size[axis] - 1);
  }
  return result;
}

Texel TextureFilter::fetch(uint32_t level, const Index& index) const {
  if (view_.type == ImageDim::Cube && sampler_.seamless) return fetch_seamless(level, index);
  const Index size = size_of(view_.levels[level]);
  std::array<uint32_t, 3> wrapped = {};
  for (unsigned axis = 0; axis < axis_count(view_.type); ++axis) {
    const int32_t inside = wrap_index(sampler_.wrap[axis], index[axis], size[axis]);
    if (inside < 0) return compared(border());
    wrapped[axis] = uint32_t(inside);
  }
  return fetch_inside({wrapped[0], wrapped[1], wrapped[2], point_.layer + point_.face, level});
}

Texel TextureFilter::fetch_seamless(uint32_t level, const Index& index) const {
  const auto size = int32_t(view_.levels[level].width);
  const int32_t x = std::clamp(index[0], 0, size - 1), y = std::clamp(index[1], 0, size - 1);
  if (x != index[0] && y != index[1]) {
    // Beyond a corner there is no texel: take the mean of the three that meet there.
    if (view_.format->is_integer()) return fetch_seamless(level, {x, y});
    Accumulator mean(Reduction::Blend);
    for (const Index& neighbour : {Index{x, y}, Index{index[0], y}, Index{x, index[1]}})
      mean.add(fetch_seamless(level, neighbour), 1.0f / 3);
    return mean.result();
  }
  FaceTexel texel = {point_.face, index[0], index[1]};
  if (x != index[0] || y != index[1]) texel = cross_edge(texel, size);
  return fetch_inside({uint32_t(texel.x), uint32_t(texel.y), 0, point_.layer + texel.face, level});
}

Texel TextureFilter::fetch_inside(const TexelPosition& at) const {
  return compared(read_texel(view_, at, memory_, lane_));
}

Texel TextureFilter::border() const {
  const uint32_t color = sampler_.border == BorderColor::OpaqueWhite ? view_.format->one() : 0;
  const uint32_t alpha = sampler_.border == BorderColor::TransparentBlack ? 0 : view_.format->one();
  return apply_swizzle(*view_.format, view_.border_swizzle, {color, color, color, alpha});
}

Texel TextureFilter::compared(Texel texel) const {
  if (!point_.reference) return texel;
  const float reference = view_.clamps_reference ? std::clamp(*point_.reference, 0.0f, 1.0f) : *point_.reference;
  const bool passed = passes(sampler_.compare, reference, std::bit_cast<float>(texel[0]));
  texel[0] = std::bit_cast<uint32_t>(passed ? 1.0f : 0.0f);
  return texel;
}

}  // namespace kiln::sim
