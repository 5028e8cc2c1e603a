// What an image opcode does, and where its address operands lie in its registers.
#pragma once

#include <array>
#include <cstdint>

#include "sim/texture/texture_unit.h"

namespace kiln::sim {

enum class ImageKind : uint8_t { Load, LoadSamples, Store, Atomic, GetSize, Sample, Gather, GetLod };
enum class LodSource : uint8_t { Zero, Operand, Quad, Gradients };

/// An address operand: a whole register or one half of it.
struct AddressSlot {
  enum class Part : uint8_t { Absent, Whole, Low, High };
  Part part = Part::Absent;
  uint8_t index = 0;

  explicit operator bool() const { return part != Part::Absent; }
};

struct ImageOperation {
  ImageKind kind = ImageKind::Load;
  LodSource lod_source = LodSource::Zero;
  uint8_t address_registers = 0;

  AddressSlot offset, bias, reference;
  std::array<std::array<AddressSlot, 3>, 2> gradients;  // Along the screen's x, then along its y.
  std::array<AddressSlot, 3> coordinates;
  AddressSlot layer;  // On a cube, it holds the face too.
  AddressSlot sample, lod, min_lod;
};

/// Throws a Fault for an opcode that is not simulated.
ImageOperation decode_image_operation(const ImageInstruction& instruction);
ImageShape image_shape(const ImageInstruction& instruction, const ImageOperation& operation);

}  // namespace kiln::sim
