// Where each lane of a buffer, global, flat or scratch instruction goes. Each class has
//   std::optional<uint64_t> address(lane, byte, size)
// for the `size` bytes that lie `byte` bytes into the lane's access; there is none if they are out of bounds.
#pragma once

#include <optional>

#include "isa/object/descriptors.h"
#include "sim/execute/step.h"

namespace kiln::sim {

inline uint64_t buffer_base(const reg::BufferDescriptor& descriptor) {
  return reg::buffer::kBaseAddress.get(descriptor) | uint64_t{reg::buffer::kBaseAddressHi.get(descriptor)} << 32;
}

// The values of a VGPR that holds part of an address.
inline const uint32_t* address_row(const Wave& wave, enc::Operand operand, unsigned dword = 0) {
  return require_defined(wave.vgprs[operand.vgpr_index() + dword], wave.exec(), "an address").values.data();
}

class BufferAddressing {
 public:
  BufferAddressing(const Wave& wave, const enc::Instruction& instruction)
      : descriptor_(read_descriptor<4>(wave, instruction.src[1])),
        scalar_offset_(require_defined(read_scalar(wave, instruction.src[2]), "an address")),
        offset_(instruction.memory.offset) {
    if (instruction.memory.idxen) indices_ = address_row(wave, instruction.src[0]);
    if (instruction.memory.offen) offsets_ = address_row(wave, instruction.src[0], instruction.memory.idxen);
    using namespace reg::buffer;
    if (kNumRecords.get(descriptor_) != 0 && (kType.get(descriptor_) != 0 || kResourceLevel.get(descriptor_) != 1)) {
      throw Fault("this is no buffer descriptor: TYPE must be 0 and RESOURCE_LEVEL 1");
    }
  }

  const reg::BufferDescriptor& descriptor() const { return descriptor_; }

  std::optional<uint64_t> address(unsigned lane, uint32_t byte, uint32_t size) const {
    using namespace reg::buffer;
    const uint32_t index = (indices_ ? indices_[lane] : 0) + (kAddTidEnable.get(descriptor_) ? lane : 0);
    const uint32_t offset = (offsets_ ? offsets_[lane] : 0) + offset_ + byte;
    const uint64_t stride = kStride.get(descriptor_), records = kNumRecords.get(descriptor_);
    uint64_t position = index * stride + offset;
    if (kSwizzleEnable.get(descriptor_)) {
      const uint64_t interleaved = 8u << kIndexStride.get(descriptor_);
      position = (index / interleaved * stride + offset / 4 * 4) * interleaved + index % interleaved * 4 + offset % 4;
    }
    position += scalar_offset_;

    const auto check = static_cast<OobSelect>(kOobSelect.get(descriptor_));
    const bool in_bounds = check == OobSelect::Raw ? position + size <= records
                           : check == OobSelect::Disabled
                               ? records != 0
                               : index < records && (check == OobSelect::Structured || offset < stride);
    return in_bounds ? std::optional(buffer_base(descriptor_) + position) : std::nullopt;
  }

 private:
  reg::BufferDescriptor descriptor_;
  uint64_t scalar_offset_;
  uint32_t offset_;
  const uint32_t* indices_ = nullptr;
  const uint32_t* offsets_ = nullptr;
};

// Flat addresses are taken as global ones: no aperture leads to LDS or scratch.
class GlobalAddressing {
 public:
  GlobalAddressing(const Wave& wave, const enc::Instruction& instruction)
      : base_(require_defined(read_scalar(wave, instruction.src[1], {.dwords = 2}), "an address") +
              instruction.memory.offset),
        low_(address_row(wave, instruction.src[0])),
        high_(instruction.src[1].is_none() ? address_row(wave, instruction.src[0], 1) : nullptr) {}

  std::optional<uint64_t> address(unsigned lane, uint32_t byte, uint32_t) const {
    return base_ + low_[lane] + (high_ ? uint64_t{high_[lane]} << 32 : 0) + byte;
  }

 private:
  uint64_t base_;
  const uint32_t* low_;
  const uint32_t* high_;
};

class ScratchAddressing {
 public:
  ScratchAddressing(const Wave& wave, const enc::Instruction& instruction)
      : base_(require_defined(join(wave.flat_scratch[0], wave.flat_scratch[1]),
                              "an address: FLAT_SCRATCH was never set")),
        offset_(require_defined(read_scalar(wave, instruction.src[1]), "an address") + instruction.memory.offset),
        offsets_(instruction.src[0].is_none() ? nullptr : address_row(wave, instruction.src[0])),
        wave_size_(wave.size) {}

  // The lanes' dwords are interleaved.
  std::optional<uint64_t> address(unsigned lane, uint32_t byte, uint32_t) const {
    const uint32_t offset = offset_ + (offsets_ ? offsets_[lane] : 0) + byte;
    return base_ + uint64_t{offset & ~3u} * wave_size_ + 4 * lane + offset % 4;
  }

 private:
  uint64_t base_;
  uint32_t offset_;
  const uint32_t* offsets_;
  unsigned wave_size_;
};

}  // namespace kiln::sim
