#include "sim/texture/filter.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "sim/texture/cube.h"

namespace kiln::sim {
namespace {

constexpr double kFractionSteps = 256;

double to_fixed_point(double value) { return std::floor(value * kFractionSteps + 0.5) / kFractionSteps; }

/// For an index outside 0..size-1: the one within, or -1 for the border.
int32_t wrap_index(Wrap wrap, int32_t index, int32_t size) {
  const int32_t mirrored = index < 0 ? -1 - index : index;
  switch (wrap) {
    case Wrap::Repeat: return index < 0 ? size - 1 - mirrored % size : mirrored % size;
    case Wrap::Mirror: return mirrored / size % 2 ? size - 1 - mirrored % size : mirrored % size;
    case Wrap::Clamp: return std::clamp(index, 0, size - 1);
    case Wrap::MirrorOnce: return std::min(mirrored, size - 1);
    case Wrap::MirrorOnceBorder: return mirrored < size ? mirrored : -1;
    case Wrap::Border: break;
  }
  return -1;
}

/// Gives the lanes that fall on the border.
LaneMask wrap_indices(Wrap wrap, uint32_t size, LaneMask lanes, LaneValues& indices) {
  LaneMask border = 0;
  for_each_lane(lanes_where(lanes, [&](size_t lane) { return indices[lane] >= size; }), [&](unsigned lane) {
    const int32_t inside = wrap_index(wrap, int32_t(indices[lane]), int32_t(size));
    indices[lane] = uint32_t(inside);
    border |= LaneMask{inside < 0} << lane;
  });
  return border;
}

unsigned axis_count(ImageDim type) {
  if (type == ImageDim::D1 || type == ImageDim::D1Array) return 1;
  return type == ImageDim::D3 ? 3 : 2;
}

/// The level, perhaps with a fraction, that a clamped level of detail selects.
Lanes<float> select_levels(const ImageView& view, Filter mip_filter, const Lanes<float>& lods, float least,
                           LaneMask lanes) {
  const float last = mip_filter == Filter::None ? 0 : float(view.level_count - 1);
  Lanes<float> levels = {};
  for_whole_halves(lanes, [&](size_t lane) { levels[lane] = lesser(greater(lods[lane], least), last); });
  if (mip_filter == Filter::Point)
    for_whole_halves(lanes, [&](size_t lane) { levels[lane] = std::ceil(levels[lane] + 0.5f) - 1; });
  return levels;
}

/// Visits each level that these lanes lie on or next to, from the largest on, with the lanes that do.
void for_each_level(const Lanes<float>& levels, LaneMask lanes, auto visit) {
  for (uint32_t level = 0; lanes != 0; ++level) {
    const auto here = float(level);
    if (const LaneMask users = lanes_where(lanes, [&](size_t lane) { return levels[lane] < here + 1; })) {
      visit(level, users);
      lanes = lanes_where(lanes, [&](size_t lane) { return levels[lane] > here; });
    }
  }
}

}  // namespace

/// Combines weighted texels. A lone texel passes unchanged, so integers and NaNs keep their bits.
class TextureFilter::Accumulator {
 public:
  explicit Accumulator(Reduction reduction) : reduction_(reduction) {}

  /// For lanes that get no other texel.
  void set(const TexelRows& texels, LaneMask lanes) {
    for (size_t i = 0; i < texels.size(); ++i) copy_lanes(first_[i].data(), texels[i].data(), lanes);
  }

  /// The other lanes of `texels` are as read_texels leaves them, and their weights are finite.
  void add(const TexelRows& texels, const Lanes<float>& weights, LaneMask lanes) {
    if (has_one_ == 0) total_ = {};
    set(texels, lanes & ~has_one_);
    for (size_t channel = 0; channel < texels.size(); ++channel) {
      const LaneValues& values = texels[channel];
      Lanes<double>& total = total_[channel];
      if (reduction_ == Reduction::Blend) {
        for_whole_halves(
            lanes, [&](size_t lane) { total[lane] += double(std::bit_cast<float>(values[lane])) * weights[lane]; });
        continue;
      }
      for_each_lane(lanes, [&](unsigned lane) {
        const auto value = std::bit_cast<float>(values[lane]);
        const bool wins = reduction_ == Reduction::Min ? value < total[lane] : value > total[lane];
        if (wins || !(has_one_ >> lane & 1)) total[lane] = value;
      });
    }
    has_several_ |= has_one_ & lanes;
    has_one_ |= lanes;
  }

  const TexelRows& finish() {
    for (size_t channel = 0; channel < first_.size(); ++channel) {
      LaneValues rounded;
      for_whole_halves(has_several_,
                       [&](size_t lane) { rounded[lane] = std::bit_cast<uint32_t>(float(total_[channel][lane])); });
      copy_lanes(first_[channel].data(), rounded.data(), has_several_);
    }
    return first_;
  }

 private:
  Reduction reduction_;
  LaneMask has_one_ = 0, has_several_ = 0;
  TexelRows first_ = {};
  std::array<Lanes<double>, 4> total_;  // Cleared by the first add().
};

[[gnu::flatten]] TextureFilter::TextureFilter(const ImageView& view, const Sampler& sampler, TexelMemory& memory,
                                              LaneMask lanes, const SamplePoints& points)
    : view_(view),
      sampler_(sampler),
      memory_(memory),
      lanes_(lanes),
      points_(points),
      axis_count_(axis_count(view.type)) {
  if (!points.has_lod) {
    magnified_ = 0;
    for_whole_halves(lanes, [&](size_t lane) {
      level_[lane] = clamped_lod_[lane] = 0;
      probes_[lane] = 1;
    });
    return;
  }
  const float bias = sampler.lod_bias, min_lod = sampler.min_lod, max_lod = sampler.max_lod;
  for_whole_halves(lanes, [&](size_t lane) { unclamped_lod_[lane] = points.lod[lane] + bias; });
  probes_.fill(1);
  if (sampler.max_anisotropy > 1) spread_probes();
  // The order of the operands makes a NaN yield the limit.
  for_whole_halves(lanes, [&](size_t lane) {
    const float lowest = greater(min_lod, points.min_lod[lane]);
    clamped_lod_[lane] = float(to_fixed_point(lesser(max_lod, greater(lowest, unclamped_lod_[lane]))));
  });
  magnified_ = view.min_lod > 0 ? 0 : lanes_where(lanes, [&](size_t lane) { return clamped_lod_[lane] <= 0; });
  level_ = select_levels(view, sampler.mip_filter, clamped_lod_, view.min_lod, lanes);
}

[[gnu::noinline]] void TextureFilter::spread_probes() {
  for_each_lane(lanes_, [&](unsigned lane) {
    if (!(points_.squared_elongation[lane] > 1)) return;
    const float ratio = std::min(std::sqrt(points_.squared_elongation[lane]), sampler_.max_anisotropy);
    unclamped_lod_[lane] -= std::log2(ratio);
    if (!view_.format->is_integer()) probes_[lane] = int32_t(std::ceil(to_fixed_point(ratio)));
    most_probes_ = std::max(most_probes_, probes_[lane]);
  });
}

Lanes<float> TextureFilter::probe_coordinates(unsigned axis, unsigned probe, LaneMask lanes) const {
  Lanes<float> coordinates = points_.coordinates[axis];
  for_each_lane(most_probes_ > 1 ? lanes : 0, [&](unsigned lane) {
    const float along = float(probe) / float(probes_[lane] + 1) - 0.5f;
    if (along == 0) return;
    coordinates[lane] += along * points_.long_gradient[axis][lane];
    if (view_.type == ImageDim::Cube) coordinates[lane] = std::clamp(coordinates[lane], 0.0f, 1.0f);
  });
  return coordinates;
}

TexelRows TextureFilter::nearest(uint32_t level, LaneMask lanes) const {
  Footprint area;
  area.level = level;
  for (unsigned axis = 0; axis < axis_count_; ++axis) place(axis, points_.coordinates[axis], 0, lanes, area);
  TexelRows texels;
  fetch(area, {}, lanes, texels);
  return texels;
}

TexelRows TextureFilter::sample() const {
  const LaneMask linear =
      (sampler_.magnify == Filter::Linear ? magnified_ : 0) | (sampler_.minify == Filter::Linear ? ~magnified_ : 0);
  const LaneMask linear_in_depth = sampler_.depth_filter == Filter::None     ? linear
                                   : sampler_.depth_filter == Filter::Linear ? lanes_
                                                                             : 0;
  const bool reads_one_texel = ((linear | linear_in_depth) & lanes_) == 0 && most_probes_ == 1 &&
                               (sampler_.mip_filter != Filter::Linear || view_.level_count == 1);
  if (reads_one_texel && view_.level_count == 1)
    return apply_swizzles(*view_.format, view_.swizzle, nearest(0, lanes_));
  Accumulator total(sampler_.reduction);
  for_each_level(level_, lanes_, [&](uint32_t level, LaneMask users) {
    if (reads_one_texel) return total.set(nearest(level, users), users);
    Lanes<float> share;
    for_whole_halves(
        users, [&](size_t lane) { share[lane] = (1 - std::fabs(float(level) - level_[lane])) / float(probes_[lane]); });
    for (int32_t probe = 1; users != 0; ++probe) {
      Footprint area;
      area.level = level;
      for (unsigned axis = 0; axis < axis_count_; ++axis)
        place(axis, probe_coordinates(axis, probe, users), axis == 2 ? linear_in_depth : linear, users, area);
      add_corners(area, share, users, total);
      users = lanes_where(users, [&](size_t lane) { return probes_[lane] > probe; });
    }
  });
  return apply_swizzles(*view_.format, view_.swizzle, total.finish());
}

void TextureFilter::add_corners(const Footprint& area, const Lanes<float>& share, LaneMask lanes,
                                Accumulator& total) const {
  for (unsigned number = 0; number < 1u << axis_count_; ++number) {
    const Corner corner = {number & 1, number >> 1 & 1, number >> 2};
    LaneMask users = lanes;
    for (unsigned axis = 0; axis < axis_count_; ++axis) users &= corner[axis] ? area.axes[axis].has_fraction : users;
    if (users == 0) continue;
    Lanes<float> weights = share;
    for (unsigned axis = 0; axis < axis_count_; ++axis) {
      const Lanes<float>& fraction = area.axes[axis].fraction;
      if (corner[axis])
        for_whole_halves(users, [&](size_t lane) { weights[lane] *= fraction[lane]; });
      else
        for_whole_halves(users, [&](size_t lane) { weights[lane] *= 1 - fraction[lane]; });
    }
    TexelRows texels;
    fetch(area, corner, users, texels);
    total.add(texels, weights, users);
  }
}

// A gather does not move up to the view's least level of detail.
TexelRows TextureFilter::gather(unsigned channel) const {
  constexpr Corner kCorners[] = {{0, 1}, {1, 1}, {1, 0}, {0, 0}};
  Lanes<float> levels = select_levels(view_, sampler_.mip_filter, clamped_lod_, 0, lanes_);
  for (float& level : levels) level = std::floor(level);
  TexelRows result = {};
  for_each_level(levels, lanes_, [&](uint32_t level, LaneMask users) {
    Footprint area;
    area.level = level;
    for (unsigned axis = 0; axis < axis_count_; ++axis)
      place(axis, points_.coordinates[axis], axis < 2 ? users : 0, users, area);
    for (size_t i = 0; i < result.size(); ++i) {
      TexelRows texels;
      fetch(area, kCorners[i], users, texels);
      copy_lanes(result[i].data(), apply_swizzles(*view_.format, view_.swizzle, texels)[channel].data(), users);
    }
  });
  return result;
}

TexelRows TextureFilter::query_lod() const {
  constexpr float kLimit = 128;
  TexelRows result = {};
  for_each_lane(lanes_, [&](unsigned lane) {
    // For derivatives of zero, RADV does not trust the chip's answer and puts the lowest float in its place. What that
    // answer is has not been published; 0 here makes code that trusts it visibly wrong.
    const bool has_no_width = std::isinf(points_.lod[lane]) && points_.lod[lane] < 0;
    const float lod = has_no_width ? 0 : std::min(kLimit, std::max(-kLimit, unclamped_lod_[lane]));
    result[0][lane] = std::bit_cast<uint32_t>(level_[lane]);
    result[1][lane] = std::bit_cast<uint32_t>(float(to_fixed_point(lod)));
  });
  return result;
}

// A position is rounded to 1/256 of a texel, unless a point filter truncates. A linear filter starts half a texel
// before it. The whole texels are split off first, so that each step is exact in a float.
void TextureFilter::place(unsigned axis, const Lanes<float>& coordinates, LaneMask linear, LaneMask lanes,
                          Footprint& area) const {
  constexpr float kLimit = 1 << 30;
  const LevelLayout& level = view_.levels[area.level];
  const uint32_t size = std::array{level.width, level.height, level.depth}[axis];
  const float scale = sampler_.unnormalized ? 1 : float(size);
  const int32_t always_rounds = !sampler_.truncate;
  LaneValues is_linear;
  expand_mask(linear, is_linear);
  Extent& extent = area.axes[axis];
  LaneValues &first = extent.index[0], &second = extent.index[1];
  const LaneValues& offsets = points_.offsets;
  for_whole_halves(lanes, [&](size_t lane) {
    const float scaled = coordinates[lane] * scale;
    const float position = std::isnan(scaled) ? 0.0f : lesser(greater(scaled, -kLimit), kLimit);
    const float whole = std::trunc(position);
    const auto if_linear = int32_t(is_linear[lane]), half_steps = int32_t(std::floor((position - whole) * 512));
    const int32_t steps = ((half_steps + (always_rounds | if_linear)) >> 1) - 128 * if_linear;
    const int32_t offset = int32_t(offsets[lane] >> 8 * axis << 26) >> 26;
    first[lane] = uint32_t(int32_t(whole) + (steps >> 8) + offset);
    second[lane] = first[lane] + 1;
    extent.fraction[lane] = float(steps & 255 * if_linear) / 256;
  });
  extent.has_fraction = lanes_where(lanes & linear, [&](size_t lane) { return extent.fraction[lane] > 0; });
  if (view_.type == ImageDim::Cube) wrap_indices(Wrap::Clamp, size, lanes & ~linear, first);
  if (is_seamless()) return;
  extent.border[0] = wrap_indices(sampler_.wrap[axis], size, lanes, first);
  extent.border[1] = lanes & linear ? wrap_indices(sampler_.wrap[axis], size, lanes & linear, second) : 0;
}

void TextureFilter::fetch(const Footprint& area, Corner corner, LaneMask lanes, TexelRows& texels) const {
  std::array<const LaneValues*, 3> index = {&kAllZero, &kAllZero, &kAllZero};
  LaneMask on_border = 0;
  for (unsigned axis = 0; axis < axis_count_; ++axis) {
    index[axis] = &area.axes[axis].index[corner[axis]];
    on_border |= area.axes[axis].border[corner[axis]] & lanes;
  }
  if (is_seamless()) return fetch_seamless(area.level, *index[0], *index[1], lanes, texels);
  // An index on the border is -1, so nothing is read there.
  LaneValues layer;
  for_whole_halves(lanes, [&](size_t lane) { layer[lane] = points_.layer[lane] + points_.face[lane]; });
  read_texels(view_, area.level, {index[0], index[1], index[2], &layer}, lanes, memory_, texels);
  if (on_border != 0)
    for_each_lane(on_border, [&, color = border()](unsigned lane) { set_texel(texels, lane, color); });
  compare(lanes, texels[0]);
}

void TextureFilter::fetch_seamless(uint32_t level, const LaneValues& x, const LaneValues& y, LaneMask lanes,
                                   TexelRows& texels) const {
  const uint32_t size = view_.levels[level].width;
  const LaneMask beyond_x = lanes_where(lanes, [&](size_t lane) { return x[lane] >= size; });
  const LaneMask beyond_y = lanes_where(lanes, [&](size_t lane) { return y[lane] >= size; });
  const LaneMask beyond_corner = beyond_x & beyond_y;
  LaneValues inner_x = x, inner_y = y, layer;
  for_whole_halves(lanes, [&](size_t lane) { layer[lane] = points_.layer[lane] + points_.face[lane]; });
  for_each_lane(beyond_x ^ beyond_y, [&](unsigned lane) {
    const FaceTexel across = cross_edge({points_.face[lane], int32_t(x[lane]), int32_t(y[lane])}, int32_t(size));
    inner_x[lane] = uint32_t(across.x);
    inner_y[lane] = uint32_t(across.y);
    layer[lane] = points_.layer[lane] + across.face;
  });
  wrap_indices(Wrap::Clamp, size, beyond_corner, inner_x);
  wrap_indices(Wrap::Clamp, size, beyond_corner, inner_y);
  read_texels(view_, level, {.x = &inner_x, .y = &inner_y, .layer = &layer}, lanes, memory_, texels);
  compare(lanes, texels[0]);
  if (beyond_corner == 0 || view_.format->is_integer()) return;

  // Beyond a corner there is no texel: take the mean of the three that meet there.
  Accumulator mean(Reduction::Blend);
  Lanes<float> third;
  third.fill(1.0f / 3);
  const std::pair<const LaneValues&, const LaneValues&> neighbours[] = {{inner_x, inner_y}, {x, inner_y}, {inner_x, y}};
  for (const auto& [neighbour_x, neighbour_y] : neighbours) {
    TexelRows neighbour;
    fetch_seamless(level, neighbour_x, neighbour_y, beyond_corner, neighbour);
    mean.add(neighbour, third, beyond_corner);
  }
  const TexelRows& means = mean.finish();
  for (size_t i = 0; i < texels.size(); ++i) copy_lanes(texels[i].data(), means[i].data(), beyond_corner);
}

Texel TextureFilter::border() const {
  const uint32_t color = sampler_.border == BorderColor::OpaqueWhite ? view_.format->one() : 0;
  const uint32_t alpha = sampler_.border == BorderColor::TransparentBlack ? 0 : view_.format->one();
  return apply_swizzle(*view_.format, view_.border_swizzle, {color, color, color, alpha});
}

void TextureFilter::compare(LaneMask lanes, LaneValues& depths) const {
  for_each_lane(points_.has_reference ? lanes : 0, [&](unsigned lane) {
    const float given = points_.reference[lane];
    const float reference = view_.clamps_reference ? std::clamp(given, 0.0f, 1.0f) : given;
    const bool passed = passes(sampler_.compare, reference, std::bit_cast<float>(depths[lane]));
    depths[lane] = std::bit_cast<uint32_t>(passed ? 1.0f : 0.0f);
  });
}

}  // namespace kiln::sim
