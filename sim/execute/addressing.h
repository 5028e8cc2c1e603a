// Where each lane of a buffer, global, flat or scratch instruction goes. Each class has
//   void locate(lanes, byte, size, addresses)
// for the `size` bytes that lie `byte` bytes into each lane's access, and
//   std::optional<uint64_t> common_address(lanes, byte, size)
// which gives the same for some cases in which all lanes agree.
#pragma once

#include <optional>

#include "sim/execute/step.h"

namespace kiln::sim {

inline uint64_t buffer_base(const reg::BufferDescriptor& descriptor) {
  return reg::buffer::kBaseAddress.get(descriptor) | uint64_t{reg::buffer::kBaseAddressHi.get(descriptor)} << 32;
}

inline constexpr LaneValues kZeroInEachLane{};

inline bool rows_agree(const uint32_t* values, LaneMask lanes) {
  return values == kZeroInEachLane.data() || std::has_single_bit(lanes) || lanes_agree(values, lanes);
}

// The values of a VGPR that holds part of an address.
inline const uint32_t* address_row(const Wave& wave, enc::Operand operand, unsigned dword = 0) {
  return require_defined(wave.vgprs[operand.vgpr_index() + dword], wave.exec(), "an address").values.data();
}

// The sum of a lane's offset and the instruction's wraps at 2^32. The later dwords of a wide access do not: they lie
// beyond any buffer, and not at its start.
class BufferAddressing {
 public:
  BufferAddressing(const Wave& wave, const enc::Instruction& instruction)
      : offset_(instruction.memory.offset), has_index_(instruction.memory.idxen) {
    // In place, since the host stalls on copying a whole descriptor that it has just stored word by word.
#pragma GCC unroll 4
    for (size_t i = 0; i < descriptor_.size(); ++i)
      descriptor_[i] = require_defined(wave.scalars[instruction.src[1].code + i], "a descriptor");
    scalar_offset_ = require_defined(read_scalar(wave, instruction.src[2]), "an address");
    if (has_index_) indices_ = address_row(wave, instruction.src[0]);
    if (instruction.memory.offen) offsets_ = address_row(wave, instruction.src[0], instruction.memory.idxen);
    using namespace reg::buffer;
    const reg::BufferFields& fields = wave.gpu.layout.buffer;
    if (kNumRecords.get(descriptor_) != 0 &&
        (kType.get(descriptor_) != 0 || fields.resource_level.lacks(descriptor_))) {
      throw Fault("this is no buffer descriptor: TYPE must be 0 and RESOURCE_LEVEL 1");
    }
    if (kNumRecords.get(descriptor_) == 0 && Rings::contain(buffer_base(descriptor_)))
      throw Fault("this ring's descriptor has NUM_RECORDS 0, so every access is dropped: the shader must set it");
    // ACO reads constants through a descriptor whose swizzle and stride are the sign bits of the program counter.
    const uint32_t swizzle = has_index_ || kAddTidEnable.get(descriptor_) ? fields.swizzle.get(descriptor_) : 0;
    if (swizzle != 0) element_ = 2u << swizzle;
    constexpr uint32_t kStrideScales[] = {1, 4, 8, 32};
    stride_ = kStride.get(descriptor_) * kStrideScales[fields.stride_scale.get(descriptor_)];
    check_ = fields.oob_select.bits.width != 0 ? static_cast<OobSelect>(fields.oob_select.get(descriptor_))
             : kAddTidEnable.get(descriptor_) && !has_index_ ? OobSelect::Disabled
             : has_index_ && stride_ != 0                    ? OobSelect::Structured
                                                             : OobSelect::Raw;
  }

  const reg::BufferDescriptor& descriptor() const { return descriptor_; }

  void locate(LaneMask lanes, uint32_t byte, uint32_t size, LaneAddresses& addresses) const {
    if (!is_raw()) {
      return locate_records(lanes, byte, size, [&](unsigned lane, uint64_t address) { addresses[lane] = address; });
    }
    const auto address_of = raw_addresses(byte, size);
    for_whole_halves(lanes, [&](size_t lane) { addresses[lane] = address_of(lane); });
  }

  std::optional<uint64_t> common_address(LaneMask lanes, uint32_t byte, uint32_t size) const {
    if (!is_raw() || !rows_agree(offsets_, lanes)) return std::nullopt;
    return raw_addresses(byte, size)(std::countr_zero(lanes));
  }

  // The same for a formatted element, which mostly has an index.
  std::optional<uint64_t> common_element(LaneMask lanes, uint32_t size) const {
    if (is_raw()) return common_address(lanes, 0, size);
    if (reg::buffer::kAddTidEnable.get(descriptor_) || !rows_agree(indices_, lanes) || !rows_agree(offsets_, lanes))
      return std::nullopt;
    uint64_t common = kOutOfBounds;
    locate_records(lane_bit(std::countr_zero(lanes)), 0, size, [&](unsigned, uint64_t address) { common = address; });
    return common;
  }

 private:
  // Where only the offset counts.
  struct RawAddresses {
    uint64_t base;
    int64_t last;
    uint32_t constant;
    const uint32_t* offsets;

    uint64_t operator()(size_t lane) const {
      const int64_t offset = offsets[lane] + constant;
      return offset <= last ? base + offset : kOutOfBounds;
    }
  };

  bool is_raw() const {
    using namespace reg::buffer;
    return check_ == OobSelect::Raw && !has_index_ && !kAddTidEnable.get(descriptor_) && element_ == 0;
  }
  RawAddresses raw_addresses(uint32_t byte, uint32_t size) const {
    const int64_t bytes = reg::buffer::kNumRecords.get(descriptor_);
    return {buffer_base(descriptor_) + scalar_offset_ + byte, bytes - size - scalar_offset_ - byte, offset_, offsets_};
  }

  void locate_records(LaneMask lanes, uint32_t byte, uint32_t size, auto visit) const {
    using namespace reg::buffer;
    const uint64_t base = buffer_base(descriptor_), stride = stride_, records = kNumRecords.get(descriptor_);
    const uint32_t lane_step = kAddTidEnable.get(descriptor_);
    // A swizzled buffer interleaves the elements of several records.
    const unsigned interleave_shift = element_ ? 3 + kIndexStride.get(descriptor_) : 0;
    const uint32_t within_group = (1u << interleave_shift) - 1, within_element = element_ ? element_ - 1 : 0;
    for_each_lane(lanes, [&](unsigned lane) {
      const uint32_t index = indices_[lane] + lane_step * lane, start = offsets_[lane] + offset_;
      const uint64_t offset = uint64_t{start} + byte;
      const uint64_t group = ((index >> interleave_shift) * stride + (offset & ~uint64_t{within_element}))
                             << interleave_shift;
      const uint64_t position =
          group + uint64_t{index & within_group} * element_ + (offset & within_element) + scalar_offset_;
      const bool in_bounds = check_ == OobSelect::Raw ? position + size <= records
                             : check_ == OobSelect::Disabled
                                 ? records != 0
                                 : index < records && (check_ == OobSelect::Structured || offset < stride);
      visit(lane, in_bounds ? base + position : kOutOfBounds);
    });
  }

  reg::BufferDescriptor descriptor_;
  uint32_t scalar_offset_;
  uint32_t offset_;
  bool has_index_;
  uint32_t stride_ = 0;
  uint32_t element_ = 0;  // The bytes that stay together in a swizzled buffer.
  reg::buffer::OobSelect check_;
  const uint32_t* indices_ = kZeroInEachLane.data();
  const uint32_t* offsets_ = kZeroInEachLane.data();
};

// Flat addresses are taken as global ones: no aperture leads to LDS or scratch.
class GlobalAddressing {
 public:
  GlobalAddressing(const Wave& wave, const enc::Instruction& instruction)
      : base_(require_defined(read_scalar(wave, instruction.src[1], {.dwords = 2}), "an address") +
              instruction.memory.offset),
        low_(address_row(wave, instruction.src[0])),
        high_(instruction.src[1].is_none() ? address_row(wave, instruction.src[0], 1) : kZeroInEachLane.data()) {}

  void locate(LaneMask lanes, uint32_t byte, uint32_t, LaneAddresses& addresses) const {
    for_whole_halves(lanes, [&, copy = *this](size_t lane) { addresses[lane] = copy.address(lane, byte); });
  }

  std::optional<uint64_t> common_address(LaneMask lanes, uint32_t byte, uint32_t) const {
    if (!rows_agree(low_, lanes) || !rows_agree(high_, lanes)) return std::nullopt;
    return address(std::countr_zero(lanes), byte);
  }

 private:
  uint64_t address(size_t lane, uint32_t byte) const {
    return (base_ + byte + (low_[lane] | uint64_t{high_[lane]} << 32)) & kAddressMask;
  }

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
        offsets_(instruction.src[0].is_none() ? kZeroInEachLane.data() : address_row(wave, instruction.src[0])),
        wave_shift_(std::countr_zero(wave.size)) {}

  // The lanes' dwords are interleaved.
  void locate(LaneMask lanes, uint32_t byte, uint32_t, LaneAddresses& addresses) const {
    const uint64_t base = base_;
    for_whole_halves(lanes, [&](size_t lane) {
      const uint32_t offset = offset_ + offsets_[lane] + byte;
      addresses[lane] = (base + (uint64_t{offset & ~3u} << wave_shift_) + 4 * lane + offset % 4) & kAddressMask;
    });
  }

  std::optional<uint64_t> common_address(LaneMask, uint32_t, uint32_t) const { return std::nullopt; }

 private:
  uint64_t base_;
  uint32_t offset_;
  const uint32_t* offsets_;
  unsigned wave_shift_;
};

}  // namespace kiln::sim
