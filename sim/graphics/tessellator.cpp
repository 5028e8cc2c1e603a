// Triangles and quads are made of rings. A ring's sides run so that the area that Vulkan defines for the winding is
// positive, which is clockwise with the origin at the upper left.
#include "sim/graphics/tessellator.h"

#include <algorithm>
#include <cmath>

#include "sim/fault.h"

namespace kiln::sim {
namespace {

using reg::tf_param::Partitioning;
using reg::tf_param::Type;
using Output = reg::tf_param::Topology;

constexpr double kMaxLevel = 64;
constexpr double kGrid = 1 << 16;
/// What an inner level of 1 becomes in a patch that is divided at all. With odd spacing, its short segments must round
/// to nothing: an undivided patch has no inner triangles, and outer levels may not change the set of those.
constexpr double kJustAboveOne = 1 + 0.25 / kGrid;

double snap(double coordinate) { return std::rint(coordinate * kGrid) / kGrid; }

/// Where an edge is cut, from 0 to 1.
using Cuts = std::vector<double>;

/// Fractional spacing has two short segments, which lie as near the middle as they can.
Cuts cut_edge(double level, Partitioning spacing) {
  const bool odd = spacing == Partitioning::FractionalOdd, even = spacing == Partitioning::FractionalEven;
  level = std::min(std::fmax(level, even ? 2 : 1), kMaxLevel - odd);
  auto segments = unsigned(std::ceil(level));
  if (!odd && !even) level = segments;
  if (segments % 2 ? even : odd) ++segments;

  Cuts cuts(segments + 1);
  for (unsigned i = 0; i <= segments / 2; ++i) {
    cuts[i] = snap(i < segments / 2 ? i / level : segments % 2 ? 0.5 - 0.5 / level : 0.5);
    cuts[segments - i] = 1 - cuts[i];
  }
  return cuts;
}

/// Points in a row, by their numbers.
using Side = std::vector<uint32_t>;

class PatchBuilder {
 public:
  PatchBuilder(const TessellatorMode& mode, const TessellationLevels& levels) : mode_(mode), levels_(levels) {}

  TessellatedPatch build() && {
    if (mode_.domain == Type::Isoline) add_isolines();
    if (mode_.domain == Type::Triangle) add_triangle_domain();
    if (mode_.domain == Type::Quad) add_quad_domain();
    if (mode_.output == Output::Point) {
      patch_.primitives.clear();
      for (uint32_t point = 0; point < patch_.points.size(); ++point) patch_.primitives.push_back({point});
    }
    return std::move(patch_);
  }

 private:
  uint32_t add_point(double u, double v) {
    patch_.points.push_back({float(snap(u)), float(snap(v))});
    return uint32_t(patch_.points.size() - 1);
  }

  void add_triangle(uint32_t a, uint32_t b, uint32_t c) {
    if (mode_.output == Output::TriangleCcw) std::swap(b, c);
    patch_.primitives.push_back({a, b, c});
  }

  void add_cell(uint32_t a, uint32_t b, uint32_t c, uint32_t d) {
    add_triangle(a, b, c);
    add_triangle(a, c, d);
  }

  Cuts outer_cuts(unsigned edge) const { return cut_edge(levels_.outer[edge], mode_.spacing); }
  Cuts inner_cuts(unsigned axis) const {
    return cut_edge(std::fmax(levels_.inner[axis], kJustAboveOne), mode_.spacing);
  }

  bool is_undivided() const {
    const auto whole = [&](float level) { return cut_edge(level, mode_.spacing).size() == 2; };
    return std::all_of(levels_.outer.begin(), levels_.outer.begin() + mode_.outer_levels(), whole) &&
           std::all_of(levels_.inner.begin(), levels_.inner.begin() + mode_.inner_levels(), whole);
  }

  /// Ends each side with the first point of the next.
  static std::vector<Side> closed(std::vector<Side> ring) {
    for (size_t i = 0; i < ring.size(); ++i) ring[i].push_back(ring[(i + 1) % ring.size()].front());
    return ring;
  }

  /// Side i starts at corner i, and has the outer level after i's: in both domains, level 1 is the edge with v = 0.
  std::vector<Side> add_outer_ring(std::span<const DomainPoint> corners) {
    std::vector<Side> ring(corners.size());
    for (unsigned i = 0; i < ring.size(); ++i) {
      const unsigned next = (i + 1) % ring.size();
      const Cuts cuts = outer_cuts(next);
      for (const double t : std::span(cuts).first(cuts.size() - 1))
        ring[i].push_back(
            add_point(std::lerp(corners[i].u, corners[next].u, t), std::lerp(corners[i].v, corners[next].v, t)));
    }
    return closed(std::move(ring));
  }

  /// Fills the space between two rings, always advancing along the side that lags.
  void stitch(const std::vector<Side>& outer_ring, const std::vector<Side>& inner_ring) {
    for (size_t side = 0; side < outer_ring.size(); ++side) {
      const Side &outer = outer_ring[side], &inner = inner_ring[side];
      const size_t outer_end = outer.size() - 1, inner_end = inner.size() - 1;
      for (size_t o = 0, i = 0; o < outer_end || i < inner_end;) {
        if (i == inner_end || (o < outer_end && (2 * o + 1) * (inner_end + 2) <= (2 * i + 3) * outer_end)) {
          add_triangle(outer[o], outer[o + 1], inner[i]);
          ++o;
        } else {
          add_triangle(outer[o], inner[i + 1], inner[i]);
          ++i;
        }
      }
    }
  }

  /// The triangle `depth` steps in. Its points lie on the perpendiculars through the cuts of the domain's edges.
  std::vector<Side> add_inner_triangle(const Cuts& cuts, size_t depth) {
    const size_t end = cuts.size() - 1 - depth;
    if (depth == end) return std::vector(3, Side{add_point(1.0 / 3, 1.0 / 3)});
    const double inset = cuts[depth] / 3;
    std::vector<Side> ring(3);
    for (unsigned side = 0; side < 3; ++side) {
      for (size_t i = depth; i < end; ++i) {
        // The weights of the corner opposite, of the side's end and of its start.
        const double weights[] = {2 * inset, cuts[i] - inset, 1 - cuts[i] - inset};
        ring[side].push_back(add_point(weights[(side + 1) % 3], weights[side]));
      }
    }
    return closed(std::move(ring));
  }

  void add_triangle_domain() {
    constexpr DomainPoint kCorners[] = {{0, 0}, {1, 0}, {0, 1}};
    std::vector<Side> ring = add_outer_ring(kCorners);
    const Cuts cuts = inner_cuts(0);
    for (size_t depth = is_undivided() ? cuts.size() : 1; 2 * depth < cuts.size(); ++depth) {
      std::vector<Side> inner = add_inner_triangle(cuts, depth);
      stitch(ring, inner);
      ring = std::move(inner);
    }
    if (ring[0].size() == 2) add_triangle(ring[0][0], ring[1][0], ring[2][0]);
  }

  void add_quad_domain() {
    constexpr DomainPoint kCorners[] = {{0, 0}, {1, 0}, {1, 1}, {0, 1}};
    const std::vector<Side> outer = add_outer_ring(kCorners);
    if (is_undivided()) return add_cell(outer[0][0], outer[1][0], outer[2][0], outer[3][0]);

    const Cuts us = inner_cuts(0), vs = inner_cuts(1);
    const auto first = uint32_t(patch_.points.size()), columns = uint32_t(us.size() - 2),
               rows = uint32_t(vs.size() - 2);
    const auto at = [&](uint32_t column, uint32_t row) { return first + row * columns + column; };
    for (uint32_t row = 0; row < rows; ++row) {
      for (uint32_t column = 0; column < columns; ++column) {
        add_point(us[column + 1], vs[row + 1]);
        if (!row || !column) continue;
        // Diagonals point towards the centre, so that the triangles form concentric rings.
        std::array cell = {at(column - 1, row - 1), at(column, row - 1), at(column, row), at(column - 1, row)};
        if ((2 * column < columns) != (2 * row < rows)) std::rotate(cell.begin(), cell.begin() + 1, cell.end());
        add_cell(cell[0], cell[1], cell[2], cell[3]);
      }
    }
    std::vector<Side> inner(4);
    for (uint32_t i = 0; i < columns; ++i) {
      inner[0].push_back(at(i, 0));
      inner[2].push_back(at(columns - 1 - i, rows - 1));
    }
    for (uint32_t i = 0; i < rows; ++i) {
      inner[1].push_back(at(columns - 1, i));
      inner[3].push_back(at(0, rows - 1 - i));
    }
    stitch(outer, inner);
  }

  void add_isolines() {
    const Cuts vs = cut_edge(levels_.outer[0], Partitioning::Integer), us = outer_cuts(1);
    for (const double v : std::span(vs).first(vs.size() - 1)) {
      for (size_t i = 0; i < us.size(); ++i) {
        const uint32_t point = add_point(us[i], v);
        if (i > 0) patch_.primitives.push_back({point - 1, point});
      }
    }
  }

  const TessellatorMode& mode_;
  const TessellationLevels& levels_;
  TessellatedPatch patch_;
};

}  // namespace

TessellatorMode read_tessellator_mode(uint32_t tf_param) {
  using namespace reg::tf_param;
  const TessellatorMode mode = {Type(kType.get(tf_param)), Partitioning(kPartitioning.get(tf_param)),
                                Output(kTopology.get(tf_param))};
  if (mode.domain > Type::Quad || mode.spacing > Partitioning::FractionalEven || mode.output > Output::TriangleCcw)
    throw Fault("VGT_TF_PARAM has a reserved value");
  if (mode.spacing == Partitioning::Pow2) throw Fault("power-of-two partitioning is not simulated");
  if (mode.output != Output::Point && (mode.output == Output::Line) != (mode.domain == Type::Isoline))
    throw Fault("VGT_TF_PARAM must make lines or points of isolines, and triangles or points of the other domains");
  return mode;
}

TessellatedPatch tessellate(const TessellatorMode& mode, const TessellationLevels& levels) {
  if (std::any_of(levels.outer.begin(), levels.outer.begin() + mode.outer_levels(), discards_patch)) return {};
  return PatchBuilder(mode, levels).build();
}

}  // namespace kiln::sim
