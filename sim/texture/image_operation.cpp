#include "sim/texture/image_operation.h"

#include <bit>
#include <string>

#include "sim/fault.h"
#include "sim/texture/descriptors.h"

namespace kiln::sim {
namespace {

/// The operands that an opcode takes besides its coordinates.
struct Variant {
  ImageKind kind = ImageKind::Load;
  LodSource lod_source = LodSource::Zero;
  bool bias = false, min_lod = false, reference = false, offset = false, half_gradients = false;
};

// Sample and gather opcodes are regular: bits 2:0 pick one of these, bit 3 adds _c, bit 4 _o and bit 7 _g16.
constexpr Variant kSampleVariants[8] = {
    {.lod_source = LodSource::Quad},
    {.lod_source = LodSource::Quad, .min_lod = true},
    {.lod_source = LodSource::Gradients},
    {.lod_source = LodSource::Gradients, .min_lod = true},
    {.lod_source = LodSource::Operand},
    {.lod_source = LodSource::Quad, .bias = true},
    {.lod_source = LodSource::Quad, .bias = true, .min_lod = true},
    {.lod_source = LodSource::Zero},
};

struct OpcodeRange {
  uint8_t first, last;
  ImageKind kind;
  LodSource lod_source = LodSource::Zero;
};

constexpr OpcodeRange kOpcodes[] = {
    {0, 0, ImageKind::Load},
    {1, 1, ImageKind::Load, LodSource::Operand},
    {8, 8, ImageKind::Store},
    {9, 9, ImageKind::Store, LodSource::Operand},
    {14, 14, ImageKind::GetSize, LodSource::Operand},
    {15, 31, ImageKind::Atomic},
    {32, 63, ImageKind::Sample},
    {64, 95, ImageKind::Gather},
    {96, 96, ImageKind::GetLod, LodSource::Quad},
    {128, 128, ImageKind::LoadSamples},
    {160, 191, ImageKind::Sample},
};

Variant find_variant(uint8_t opcode) {
  for (const OpcodeRange& range : kOpcodes) {
    if (opcode < range.first || opcode > range.last) continue;
    if (range.kind != ImageKind::Sample && range.kind != ImageKind::Gather) return {range.kind, range.lod_source};
    Variant variant = kSampleVariants[opcode & 7];
    variant.kind = range.kind;
    variant.reference = opcode & 8;
    variant.offset = opcode & 16;
    variant.half_gradients = opcode & 128;
    return variant;
  }
  throw Fault("image opcode " + std::to_string(opcode) + " is not simulated");
}

struct DimOperands {
  uint8_t axes;
  bool layer, sample;
};

constexpr DimOperands kDims[8] = {{1, false, false}, {2, false, false}, {3, false, false}, {2, true, false},
                                  {1, true, false},  {2, true, false},  {2, false, true},  {2, true, true}};

/// Hands out address operands in order. Halves pair up only within a group.
class SlotAllocator {
 public:
  void start_group(bool halves) {
    halves_ = halves;
    high_is_free_ = false;
  }

  AddressSlot next() {
    if (!halves_) return {AddressSlot::Part::Whole, registers_++};
    high_is_free_ = !high_is_free_;
    if (high_is_free_) return {AddressSlot::Part::Low, registers_++};
    return {AddressSlot::Part::High, uint8_t(registers_ - 1)};
  }

  AddressSlot alone(bool half) {
    start_group(half);
    return next();
  }

  uint8_t registers() const { return registers_; }

 private:
  uint8_t registers_ = 0;
  bool halves_ = false, high_is_free_ = false;
};

ImageAccess access_of(ImageKind kind) {
  switch (kind) {
    case ImageKind::Load:
    case ImageKind::LoadSamples: return ImageAccess::Load;
    case ImageKind::Store: return ImageAccess::Store;
    case ImageKind::Atomic: return ImageAccess::Atomic;
    case ImageKind::Sample:
    case ImageKind::Gather: return ImageAccess::Sample;
    case ImageKind::GetSize:
    case ImageKind::GetLod: break;
  }
  return ImageAccess::Query;
}

}  // namespace

ImageOperation decode_image_operation(const ImageInstruction& instruction) {
  const Variant variant = find_variant(instruction.opcode);
  const DimOperands dim = variant.kind == ImageKind::GetSize ? DimOperands{} : kDims[instruction.dim & 7];
  ImageOperation operation = {.kind = variant.kind, .lod_source = variant.lod_source};
  SlotAllocator slots;
  if (variant.offset) operation.offset = slots.alone(false);
  if (variant.bias) operation.bias = slots.alone(instruction.a16);
  if (variant.reference) operation.reference = slots.alone(false);
  if (variant.lod_source == LodSource::Gradients) {
    for (auto& gradient : operation.gradients) {
      slots.start_group(variant.half_gradients);
      for (unsigned axis = 0; axis < dim.axes; ++axis) gradient[axis] = slots.next();
    }
  }
  slots.start_group(instruction.a16);
  for (unsigned axis = 0; axis < dim.axes; ++axis) operation.coordinates[axis] = slots.next();
  // The level of detail does not depend on an array's layer, so its query takes none.
  const bool is_cube = ImageDim(instruction.dim) == ImageDim::Cube;
  if (dim.layer && (variant.kind != ImageKind::GetLod || is_cube)) operation.layer = slots.next();
  if (dim.sample) operation.sample = slots.next();
  if (variant.lod_source == LodSource::Operand) operation.lod = slots.next();
  if (variant.min_lod) operation.min_lod = slots.next();
  operation.address_registers = slots.registers();
  return operation;
}

ImageShape image_shape(const ImageInstruction& instruction) {
  return image_shape(instruction, decode_image_operation(instruction));
}

ImageShape image_shape(const ImageInstruction& instruction, const ImageOperation& operation) {
  const ImageAccess access = access_of(operation.kind);
  const bool uses_sampler = access == ImageAccess::Sample || operation.kind == ImageKind::GetLod;
  const bool one_channel = operation.kind == ImageKind::Gather || operation.kind == ImageKind::LoadSamples;
  const unsigned enabled = std::popcount(instruction.dmask);

  if (enabled == 0) throw Fault("an image instruction's dmask must not be 0");
  if (one_channel && enabled != 1) throw Fault("a gather's dmask must select exactly one channel");
  if (access == ImageAccess::Atomic && instruction.dmask != 1 && instruction.dmask != 3 && instruction.dmask != 15)
    throw Fault("an image atomic's dmask must be 0x1, 0x3 or 0xf");
  if (instruction.d16 && (access == ImageAccess::Atomic || access == ImageAccess::Query))
    throw Fault("d16 is not allowed on image atomics and queries");
  if (uses_sampler && operation.sample) throw Fault("a multisampled image cannot be sampled");

  const unsigned channels = one_channel ? 4 : enabled;
  const unsigned registers = (instruction.d16 ? (channels + 1) / 2 : channels) + instruction.tfe;
  return {access, uses_sampler, operation.lod_source == LodSource::Quad, operation.address_registers,
          uint8_t(registers)};
}

}  // namespace kiln::sim
