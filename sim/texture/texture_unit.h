// The texture unit: what an image (MIMG) instruction computes from its descriptors and operands. It knows no wave: the
// caller gathers the registers, checks its waits and caches, and writes the result back.
#pragma once

#include <array>
#include <cstdint>

#include "isa/amd/registers/chip_layout.h"
#include "sim/format/texel_rows.h"

namespace kiln::sim {

/// The fields of an MIMG instruction, as gfx1030 encodes them.
struct ImageInstruction {
  uint8_t opcode = 0;
  uint8_t dim = 0;
  uint8_t dmask = 0;
  bool unorm = false;
  bool a16 = false;
  bool d16 = false;
  bool tfe = false;  // TFE or LWE: one more result register, which reports that the texels were resident.
};

enum class ImageAccess : uint8_t { Load, Store, Atomic, Sample, Query };

/// How many registers an instruction reads and writes.
struct ImageShape {
  ImageAccess access = ImageAccess::Load;
  bool uses_sampler = false;
  bool reads_quad = false;  // Addresses are also read in the inactive lanes of a quad that has an active one.
  uint8_t address_registers = 0;
  uint8_t data_registers = 0;  // Read by a store or an atomic, otherwise written.
};

/// Throws a Fault for an opcode or a combination of fields that is illegal or not simulated.
ImageShape image_shape(const ImageInstruction& instruction);

inline constexpr unsigned kMaxImageAddressRegisters = 13;
inline constexpr unsigned kMaxImageDataRegisters = 5;

/// A VGPR: a value for each of 64 lanes, and the lanes in which each half of it is undefined.
struct ImageOperand {
  const uint32_t* lanes = nullptr;
  uint64_t undefined_low = 0;
  uint64_t undefined_high = 0;
};

struct ImageOperands {
  const reg::ChipLayout* layout = &reg::kRdna2Layout;
  std::array<uint32_t, 8> resource = {};  // With R128, the last four are 0.
  std::array<uint32_t, 4> sampler = {};
  uint64_t exec = 0;
  std::array<ImageOperand, kMaxImageAddressRegisters> address;
  std::array<ImageOperand, 4> data;  // Of a store.
};

/// Only the active lanes of the first `data_registers` registers are set. An odd count of D16 channels leaves 0 in the
/// last high half.
struct ImageResult {
  std::array<LaneValues, kMaxImageDataRegisters> registers;
  uint64_t undefined = 0;  // The lanes whose result depends on an undefined address, in their own lane or their quad.
};

/// Memory as the texture unit reaches it: a texel of that many bytes for each of these lanes, as dwords.
class TexelMemory {
 public:
  virtual void read(const LaneAddresses& addresses, LaneMask lanes, unsigned bytes, TexelRows& words) = 0;
  virtual void write(const LaneAddresses& addresses, LaneMask lanes, unsigned bytes, const TexelRows& words) = 0;

 protected:
  ~TexelMemory() = default;
};

/// Executes all but atomics. A store throws a Fault for an undefined address, and sets `result.undefined` to the
/// lanes that stored an undefined channel.
void execute_image(const ImageInstruction& instruction, const ImageOperands& operands, TexelMemory& memory,
                   ImageResult& result);

/// The texel on which each active lane's atomic acts, as a buffer atomic would. Out of bounds it returns 0.
void locate_image_atomic(const ImageInstruction& instruction, const ImageOperands& operands, LaneAddresses& addresses);

}  // namespace kiln::sim
