// Operand sizes that depend on an instruction's fields.
#include "isa/amd/encoding/instruction.h"

#include <algorithm>
#include <array>
#include <bit>

#include "isa/amd/encoding/check.h"

namespace kiln::enc {
namespace {

// By opcode. An opcode that accesses vector memory has the same format on every chip.
constexpr std::array<Format, kOpcodeCount> kUsualFormats = {
#define KILN_OPCODE(name, format, ...) Format::format,
#include "isa/amd/encoding/opcodes.inc"
#undef KILN_OPCODE
};

unsigned image_data_dwords(const Instruction& instruction) {
  const ImageFields& image = instruction.image;
  const unsigned channels = info(instruction.opcode).has(kGather) ? 4 : std::max(1, std::popcount(image.dmask));
  return image.d16 ? (channels + 1) / 2 : channels;
}

unsigned lane_mask_dwords(unsigned wave_size) { return wave_size / 32; }

}  // namespace

unsigned destination_dwords(const Instruction& instruction, unsigned index, unsigned wave_size) {
  if (instruction.dst[index].is_none()) return 0;
  const Opcode opcode = instruction.opcode;
  const OperandShape shape = info(opcode).destinations[index];
  if (shape.kind == OperandKind::LaneMask) return lane_mask_dwords(wave_size);
  if (shape.dwords != 0) return shape.dwords + instruction.memory.tfe;
  return image_data_dwords(instruction) / (is_image_compare_swap(opcode) ? 2 : 1) +
         (instruction.memory.tfe || instruction.image.lwe);
}

unsigned source_dwords(const Instruction& instruction, unsigned index, unsigned wave_size) {
  if (instruction.src[index].is_none()) return 0;
  const OperandShape shape = info(instruction.opcode).sources[index];
  if (shape.kind == OperandKind::LaneMask) return lane_mask_dwords(wave_size);
  if (shape.dwords != 0 || shape.kind == OperandKind::None) return shape.dwords;
  const Format format = kUsualFormats[static_cast<size_t>(instruction.opcode)];
  if (format == Format::Mubuf || format == Format::Mtbuf) return instruction.memory.idxen + instruction.memory.offen;
  if (format == Format::Mimg) return index == 0 ? 0 : image_data_dwords(instruction);
  // The scalar base of a global access makes its vector address a 32-bit offset.
  return format == Format::Scratch || (index == 0 && !instruction.src[1].is_none()) ? 1 : 2;
}

unsigned coordinate_count(ImageDim dim) {
  constexpr uint8_t kCounts[] = {1, 2, 3, 3, 2, 3, 3, 4};
  return kCounts[static_cast<unsigned>(dim) & 7];
}

unsigned derivative_count(ImageDim dim) {
  constexpr uint8_t kCounts[] = {1, 2, 3, 2, 1, 2, 2, 2};
  return kCounts[static_cast<unsigned>(dim) & 7];
}

unsigned image_address_count(Opcode opcode, ImageDim dim, bool a16) {
  const OpcodeInfo& op = info(opcode);
  auto packed = [](unsigned values, bool halves) { return halves ? (values + 1) / 2 : values; };
  const unsigned derivatives = op.has(kDerivatives) ? 2 * packed(derivative_count(dim), op.has(kDerivatives16)) : 0;
  const unsigned body = (op.has(kNoCoordinates) ? 0 : coordinate_count(dim)) + op.has(kLod | kLodClamp);
  return op.has(kTexelOffset) + op.has(kBias) + op.has(kCompare) + derivatives + packed(body, a16);
}

}  // namespace kiln::enc
