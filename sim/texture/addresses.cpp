#include "sim/texture/addresses.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "sim/format/small_float.h"
#include "sim/lanes.h"
#include "sim/texture/cube.h"

namespace kiln::sim {
namespace {

using Part = AddressSlot::Part;

/// Truncates, as the chip does with a layer: rounding to nearest is the shader's job.
uint32_t to_index(float value) { return value >= 0 ? uint32_t(std::min(value, 0x1p30f)) : 0; }

}  // namespace

uint64_t ImageAddresses::undefined(AddressSlot slot) const {
  if (!slot) return 0;
  const ImageOperand& operand = operands_.address[slot.index];
  return (slot.part != Part::High ? operand.undefined_low : 0) | (slot.part != Part::Low ? operand.undefined_high : 0);
}

uint64_t ImageAddresses::undefined_lanes() const {
  const ImageOperation& op = operation_;
  uint64_t lanes = view_.type == ImageDim::Cube ? undefined(op.layer) : 0;
  for (AddressSlot slot : op.coordinates) lanes |= undefined(slot);
  if (op.lod_source == LodSource::Quad) lanes = whole_quads(lanes);
  for (AddressSlot slot : {op.offset, op.bias, op.reference, op.layer, op.sample, op.lod, op.min_lod})
    lanes |= undefined(slot);
  for (const auto& gradient : op.gradients)
    for (AddressSlot slot : gradient) lanes |= undefined(slot);
  return lanes;
}

uint32_t ImageAddresses::integer(AddressSlot slot, unsigned lane) const {
  if (!slot) return 0;
  const uint32_t value = operands_.address[slot.index].lanes[lane];
  if (slot.part == Part::Whole) return value;
  return slot.part == Part::Low ? value & 0xffff : value >> 16;
}

float ImageAddresses::real(AddressSlot slot, unsigned lane) const {
  const uint32_t bits = integer(slot, lane);
  return !slot || slot.part == Part::Whole ? std::bit_cast<float>(bits) : decode_small_float(bits, 16);
}

ImageAddresses::Vector ImageAddresses::vector(const std::array<AddressSlot, 3>& slots, unsigned lane) const {
  return {real(slots[0], lane), real(slots[1], lane), real(slots[2], lane)};
}

TexelPosition ImageAddresses::position(unsigned lane) const {
  const ImageOperation& op = operation_;
  TexelPosition at = {.x = integer(op.coordinates[0], lane),
                      .y = integer(op.coordinates[1], lane),
                      .level = integer(op.lod, lane),
                      .sample = integer(op.sample, lane)};
  (view_.type == ImageDim::D3 ? at.z : at.layer) = integer(op.layer ? op.layer : op.coordinates[2], lane);
  return at;
}

SamplePoint ImageAddresses::place(unsigned lane) const {
  SamplePoint point = {.coordinates = vector(operation_.coordinates, lane)};
  const uint32_t layer = to_index(real(operation_.layer, lane));
  if (view_.type != ImageDim::Cube) {
    point.layer = std::min(layer, view_.layer_count - 1);
    return point;
  }
  // The shader has projected the direction onto a face, into 1..2, and passes 8 * cube + face.
  for (unsigned axis = 0; axis < 2; ++axis) point.coordinates[axis] -= 1;
  // The chip clamps the cube alone, so one below 0 keeps its face.
  const float slice = real(operation_.layer, lane);
  point.face = std::min(slice < 0 ? to_index(slice - 8 * std::floor(slice / 8)) : layer % 8, 5u);
  point.layer = 6 * std::min(layer / 8, (view_.layer_count - 1) / 6);
  return point;
}

ImageAddresses::Vector ImageAddresses::coordinates_on_face(unsigned lane, uint32_t face) const {
  if (view_.type != ImageDim::Cube) return vector(operation_.coordinates, lane);
  const SamplePoint point = place(lane);
  const FacePoint projected =
      project_onto_face({point.face, 2 * point.coordinates[0] - 1, 2 * point.coordinates[1] - 1}, face);
  return {(projected.s + 1) / 2, (projected.t + 1) / 2, 0};
}

std::array<ImageAddresses::Vector, 2> ImageAddresses::quad_gradients(unsigned lane, uint32_t face) const {
  const unsigned first = lane & ~3u;
  const Vector origin = coordinates_on_face(first, face);
  std::array<Vector, 2> gradients = {coordinates_on_face(first + 1, face), coordinates_on_face(first + 2, face)};
  for (Vector& gradient : gradients)
    for (unsigned axis = 0; axis < 3; ++axis) gradient[axis] -= origin[axis];
  return gradients;
}

void ImageAddresses::set_gradients(SamplePoint& point, const std::array<Vector, 2>& gradients) const {
  const LevelLayout& base = view_.levels[0];
  const auto length_squared = [&](const Vector& gradient) {
    const float x = gradient[0] * float(base.width), y = gradient[1] * float(base.height);
    const float z = gradient[2] * float(base.depth);
    return x * x + y * y + z * z;
  };
  const std::array lengths = {length_squared(gradients[0]), length_squared(gradients[1])};
  const bool longer = lengths[0] < lengths[1];
  point.lod = std::log2(lengths[longer]) / 2;
  point.long_gradient = gradients[longer];
  point.squared_elongation = lengths[longer] / lengths[!longer];
}

SamplePoint ImageAddresses::sample_point(unsigned lane) const {
  const ImageOperation& op = operation_;
  SamplePoint point = place(lane);
  switch (op.lod_source) {
    case LodSource::Zero: break;
    case LodSource::Operand: point.lod = real(op.lod, lane); break;
    case LodSource::Quad:
      set_gradients(point, quad_gradients(lane, point.face));
      point.lod += real(op.bias, lane);
      break;
    case LodSource::Gradients:
      set_gradients(point, {vector(op.gradients[0], lane), vector(op.gradients[1], lane)});
      break;
  }
  point.min_lod = real(op.min_lod, lane);
  if (op.reference) point.reference = real(op.reference, lane);
  const uint32_t offsets = integer(op.offset, lane);
  for (unsigned axis = 0; axis < 3; ++axis) point.offset[axis] = int32_t(offsets >> 8 * axis << 26) >> 26;
  return point;
}

}  // namespace kiln::sim
