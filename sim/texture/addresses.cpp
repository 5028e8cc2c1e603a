#include "sim/texture/addresses.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <span>

#include "sim/texture/cube.h"

namespace kiln::sim {
namespace {

using Part = AddressSlot::Part;

/// Truncates, as the chip does with a layer: rounding to nearest is the shader's job.
uint32_t to_index(float value) { return uint32_t(int32_t(lesser(greater(0.0f, value), 0x1p30f))); }

using Vector = std::array<float, 3>;

Vector vector_of(const std::array<Lanes<float>, 3>& rows, unsigned lane) {
  return {rows[0][lane], rows[1][lane], rows[2][lane]};
}

/// What two gradients say of a pixel's footprint, as the fields of SamplePoints with the same names.
struct Stretching {
  Stretching(const LevelLayout& base, const std::array<Vector, 2>& gradients) {
    const auto length_squared = [&](const Vector& gradient) {
      const float x = gradient[0] * float(base.width), y = gradient[1] * float(base.height);
      const float z = gradient[2] * float(base.depth);
      return x * x + y * y + z * z;
    };
    const std::array lengths = {length_squared(gradients[0]), length_squared(gradients[1])};
    const bool longer = lengths[0] < lengths[1];
    lod = std::log2(lengths[longer]) / 2;
    long_gradient = gradients[longer];
    squared_elongation = lengths[longer] / lengths[!longer];
  }

  void give_to(SamplePoints& points, unsigned first, unsigned count) const {
    std::fill_n(&points.lod[first], count, lod);
    for (unsigned axis = 0; axis < 3; ++axis)
      std::fill_n(&points.long_gradient[axis][first], count, long_gradient[axis]);
    std::fill_n(&points.squared_elongation[first], count, squared_elongation);
  }

  float lod;
  Vector long_gradient;
  float squared_elongation;
};

/// From the first three lanes of a quad.
std::array<Vector, 2> differences(unsigned first, auto coordinates_of) {
  const Vector origin = coordinates_of(first);
  const auto from_origin = [&](const Vector& to) {
    return Vector{to[0] - origin[0], to[1] - origin[1], to[2] - origin[2]};
  };
  return {from_origin(coordinates_of(first + 1)), from_origin(coordinates_of(first + 2))};
}

Vector coordinates_on_face(const SamplePoints& points, unsigned lane, uint32_t face) {
  const FacePoint own = {points.face[lane], 2 * points.coordinates[0][lane] - 1, 2 * points.coordinates[1][lane] - 1};
  const FacePoint projected = project_onto_face(own, face);
  return {(projected.s + 1) / 2, (projected.t + 1) / 2, 0};
}

}  // namespace

uint64_t ImageAddresses::undefined(AddressSlot slot) const {
  if (!slot) return 0;
  const ImageOperand& operand = operands_.address[slot.index];
  return (slot.part != Part::High ? operand.undefined_low : 0) | (slot.part != Part::Low ? operand.undefined_high : 0);
}

uint64_t ImageAddresses::undefined_lanes() const {
  const ImageOperation& op = operation_;
  const auto is_defined = [](const ImageOperand& operand) {
    return (operand.undefined_low | operand.undefined_high) == 0;
  };
  if (std::ranges::all_of(std::span(operands_.address).first(op.address_registers), is_defined)) return 0;
  uint64_t lanes = view_.type == ImageDim::Cube ? undefined(op.layer) : 0;
  for (AddressSlot slot : op.coordinates) lanes |= undefined(slot);
  if (op.lod_source == LodSource::Quad) lanes = whole_quads(lanes);
  for (AddressSlot slot : {op.offset, op.bias, op.reference, op.layer, op.sample, op.lod, op.min_lod})
    lanes |= undefined(slot);
  for (const auto& gradient : op.gradients)
    for (AddressSlot slot : gradient) lanes |= undefined(slot);
  return lanes;
}

bool ImageAddresses::agree(LaneMask lanes) const {
  if (std::has_single_bit(lanes)) return true;
  return std::ranges::all_of(std::span(operands_.address).first(operation_.address_registers),
                             [&](const ImageOperand& operand) { return lanes_agree(operand.lanes, lanes); });
}

LaneValues ImageAddresses::integers(AddressSlot slot) const {
  if (!slot) return {};
  LaneValues values;
  std::memcpy(values.data(), operands_.address[slot.index].lanes, sizeof values);
  if (slot.part == Part::Whole) return values;
  for (uint32_t& value : values) value = slot.part == Part::Low ? value & 0xffff : value >> 16;
  return values;
}

Lanes<float> ImageAddresses::reals(AddressSlot slot) const {
  if (!slot) return {};
  LaneValues bits = integers(slot);
  if (slot.part != Part::Whole) decode_channels(NumericKind::Float, 16, 0, bits, ~LaneMask{0}, bits);
  return std::bit_cast<Lanes<float>>(bits);
}

std::array<Lanes<float>, 3> ImageAddresses::vectors(const std::array<AddressSlot, 3>& slots) const {
  return {reals(slots[0]), reals(slots[1]), reals(slots[2])};
}

TexelAddresses ImageAddresses::texel_addresses() const {
  const ImageOperation& op = operation_;
  const AddressSlot third = op.layer ? op.layer : op.coordinates[2];
  const bool is_3d = view_.type == ImageDim::D3;
  return {.x = integers(op.coordinates[0]),
          .y = integers(op.coordinates[1]),
          .z = integers(is_3d ? third : AddressSlot{}),
          .layer = integers(is_3d ? AddressSlot{} : third),
          .level = integers(op.lod),
          .sample = integers(op.sample)};
}

void ImageAddresses::find_layers(SamplePoints& points) const {
  const Lanes<float> slices = reals(operation_.layer);
  const uint32_t last = view_.layer_count - 1;
  if (view_.type != ImageDim::Cube) {
    for_whole_halves(~LaneMask{0}, [&](size_t lane) { points.layer[lane] = lesser(to_index(slices[lane]), last); });
    return;
  }
  // The shader has projected the direction onto a face, into 1..2, and passes 8 * cube + face.
  for_whole_halves(~LaneMask{0}, [&](size_t lane) {
    points.coordinates[0][lane] -= 1;
    points.coordinates[1][lane] -= 1;
    // The chip clamps the cube alone, so one below 0 keeps its face.
    const float slice = slices[lane];
    const uint32_t layer = to_index(slice), below_zero = to_index(slice - 8 * std::floor(slice / 8));
    points.face[lane] = lesser(slice < 0 ? below_zero : layer % 8, 5u);
    points.layer[lane] = 6 * lesser(layer / 8, last / 6);
  });
}

// On a cube, each lane sees its quad's coordinates on its own face.
[[gnu::flatten, gnu::noinline]] void ImageAddresses::take_quad_gradients(LaneMask lanes, SamplePoints& points) const {
  const LevelLayout& base = view_.levels[0];
  for_each_lane(whole_quads(lanes) & 0x1111111111111111, [&](unsigned first) {
    if (view_.type != ImageDim::Cube) {
      const auto coordinates_of = [&](unsigned lane) { return vector_of(points.coordinates, lane); };
      return Stretching(base, differences(first, coordinates_of)).give_to(points, first, 4);
    }
    for (unsigned lane = first; lane < first + 4; ++lane) {
      if (lane > first && points.face[lane] == points.face[lane - 1]) continue;
      const auto coordinates_of = [&](unsigned other) { return coordinates_on_face(points, other, points.face[lane]); };
      Stretching(base, differences(first, coordinates_of)).give_to(points, lane, first + 4 - lane);
    }
  });
  const Lanes<float> bias = reals(operation_.bias);
  for_whole_halves(lanes, [&](size_t lane) { points.lod[lane] += bias[lane]; });
}

[[gnu::noinline]] void ImageAddresses::take_given_gradients(LaneMask lanes, SamplePoints& points) const {
  const auto along_x = vectors(operation_.gradients[0]), along_y = vectors(operation_.gradients[1]);
  for_each_lane(lanes, [&](unsigned lane) {
    Stretching(view_.levels[0], {vector_of(along_x, lane), vector_of(along_y, lane)}).give_to(points, lane, 1);
  });
}

[[gnu::flatten]] SamplePoints ImageAddresses::sample_points(LaneMask lanes, bool with_lod) const {
  const ImageOperation& op = operation_;
  SamplePoints points;
  for (size_t axis = 0; axis < 3; ++axis) {
    const AddressSlot slot = op.coordinates[axis];
    Lanes<float>& row = points.coordinates[axis];
    if (!slot)
      row = {};
    else if (slot.part == Part::Whole)
      std::memcpy(row.data(), operands_.address[slot.index].lanes, sizeof row);
    else
      row = reals(slot);
  }
  fill_lanes(points.offsets, 0);
  if (op.offset) points.offsets = integers(op.offset);
  fill_lanes(points.layer, 0);
  fill_lanes(points.face, 0);
  points.has_reference = bool(op.reference);
  if (points.has_reference) points.reference = reals(op.reference);
  if (op.layer || view_.type == ImageDim::Cube) find_layers(points);
  points.has_lod = with_lod;
  if (!with_lod) return points;
  points.lod = points.squared_elongation = {};
  points.min_lod = reals(op.min_lod);
  switch (op.lod_source) {
    case LodSource::Zero: break;
    case LodSource::Operand: points.lod = reals(op.lod); break;
    case LodSource::Quad: take_quad_gradients(lanes, points); break;
    case LodSource::Gradients: take_given_gradients(lanes, points); break;
  }
  return points;
}

}  // namespace kiln::sim
