// Reading fields from the values that packets have given to registers.
#pragma once

#include <bit>

#include "isa/amd/registers/registers.h"
#include "sim/gpu.h"

namespace kiln::sim::amdgpu {

/// Bits of the register at a byte address. The default is a field that the chip lacks, which reads as 0.
struct RegisterField {
  uint32_t address = 0;
  reg::Field bits = {0, 32};
  uint32_t stride = 4;  // To the same register of the next target or viewport.

  constexpr RegisterField operator[](uint32_t index) const { return {address ? address + index * stride : 0, bits}; }

  uint32_t get(const RegisterFile& registers) const { return bits.get(registers.get(address)); }
  float get_float(const RegisterFile& registers) const { return std::bit_cast<float>(get(registers)); }
};

/// An address in units of 256 bytes, split over two registers.
struct BaseAddress {
  RegisterField low, high;

  constexpr BaseAddress operator[](uint32_t index) const { return {low[index], high[index]}; }
  uint64_t get(const RegisterFile& registers) const {
    return (uint64_t{high.get(registers) & 0xff} << 32 | low.get(registers)) << 8;
  }
};

}  // namespace kiln::sim::amdgpu
