// Where each lane of a buffer, global, flat or scratch instruction goes. Each class has
//   std::optional<uint64_t> address(lane, byte, size)
// for the `size` bytes that lie `byte` bytes into the lane's access; there is none if they are out of bounds.
#pragma once

#include <optional>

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
    const reg::BufferFields& fields = wave.gpu.layout.buffer;
    if (kNumRecords.get(descriptor_) != 0 &&
        (kType.get(descriptor_) != 0 || fields.resource_level.lacks(descriptor_))) {
      throw Fault("this is no buffer descriptor: TYPE must be 0 and RESOURCE_LEVEL 1");
    }
    if (kNumRecords.get(descriptor_) == 0 && Rings::contain(buffer_base(descriptor_)))
      throw Fault("this ring's descriptor has NUM_RECORDS 0, so every access is dropped: the shader must set it");
    if (const uint32_t swizzle = fields.swizzle.get(descriptor_)) element_ = 2u << swizzle;
    check_ = fields.oob_select.bits.width != 0             ? static_cast<OobSelect>(fields.oob_select.get(descriptor_))
             : kAddTidEnable.get(descriptor_) && !indices_ ? OobSelect::Disabled
             : indices_ && kStride.get(descriptor_) != 0   ? OobSelect::Structured
                                                           : OobSelect::Raw;
  }

  const reg::BufferDescriptor& descriptor() const { return descriptor_; }

  std::optional<uint64_t> address(unsigned lane, uint32_t byte, uint32_t size) const {
    using namespace reg::buffer;
    const uint32_t index = (indices_ ? indices_[lane] : 0) + (kAddTidEnable.get(descriptor_) ? lane : 0);
    const uint32_t offset = (offsets_ ? offsets_[lane] : 0) + offset_ + byte;
    const uint64_t stride = kStride.get(descriptor_), records = kNumRecords.get(descriptor_);
    uint64_t position = index * stride + offset;
    if (element_ != 0) {
      const uint64_t interleaved = 8u << kIndexStride.get(descriptor_);
      position = (index / interleaved * stride + offset - offset % element_) * interleaved +
                 index % interleaved * element_ + offset % element_;
    }
    position += scalar_offset_;

    const bool in_bounds = check_ == OobSelect::Raw ? position + size <= records
                           : check_ == OobSelect::Disabled
                               ? records != 0
                               : index < records && (check_ == OobSelect::Structured || offset < stride);
    return in_bounds ? std::optional(buffer_base(descriptor_) + position) : std::nullopt;
  }

 private:
  reg::BufferDescriptor descriptor_;
  uint64_t scalar_offset_;
  uint32_t offset_;
  uint32_t element_ = 0;  // The bytes that stay together in a swizzled buffer.
  reg::buffer::OobSelect check_;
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
      : base_(require_defined(wave.gpu.hardware.has(Trait::FlatScratchSgprs)
                                  ? wave.read_pair(enc::code::kFlatScratch)
                                  : join(wave.flat_scratch[0], wave.flat_scratch[1]),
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
