#include "sim/amdgpu/ring_redirection.h"

#include <cstring>

namespace kiln::sim::amdgpu {
namespace {

/// RADV's table, to which s[0:1] of every graphics stage points. The positions of samples follow its descriptors.
using RingTable = std::array<reg::BufferDescriptor, 19>;
static_assert(sizeof(RingTable) <= Device::kRingTableBytes);

constexpr size_t kScratchEntry = 0, kFactorEntry = 5, kAttributeEntry = 10;
constexpr std::pair<size_t, uint64_t> kRingEntries[] = {{3, kGeometryRing},
                                                        {4, kGeometryRing},
                                                        {kFactorEntry, kFactorRing},
                                                        {6, kOffchipRing},
                                                        {kAttributeEntry, kAttributeRing}};

uint64_t base_of(const reg::BufferDescriptor& words) {
  return uint64_t{reg::buffer::kBaseAddressHi.get(words)} << 32 | reg::buffer::kBaseAddress.get(words);
}

void set_base(reg::BufferDescriptor& words, uint64_t base) {
  reg::buffer::kBaseAddress.set(words, base);
  reg::buffer::kBaseAddressHi.set(words, base >> 32);
}

uint64_t pointer_at(const RegisterFile& registers, uint32_t address) {
  return uint64_t{registers.get(address + 4)} << 32 | registers.get(address);
}

void set_pointer(RegisterFile& registers, uint32_t address, uint64_t pointer) {
  registers.set(address, static_cast<uint32_t>(pointer));
  registers.set(address + 4, static_cast<uint32_t>(pointer >> 32));
}

// The fixed function reads two of the rings, and must look where the shaders write.
void check_ring_registers(const Device& device, const RingTable& table) {
  constexpr RegisterField kAttributeRingBase{0x31118};
  const RegisterFile& registers = device.gpu.registers;
  if (device.family.factor_ring.get(registers) != base_of(table[kFactorEntry]))
    throw Fault("VGT_TF_MEMORY_BASE is not where shaders write tessellation factors");
  if ((uint64_t{kAttributeRingBase.get(registers)} << 16) != base_of(table[kAttributeEntry]))
    throw Fault("SPI_ATTRIBUTE_RING_BASE is not where shaders write attributes");
}

}  // namespace

void redirect_compute_scratch(Gpu& gpu) {
  const bool uses_scratch = reg::rsrc2::kScratchEn.get(gpu.registers.get(reg::kComputePgmRsrc2));
  if (!uses_scratch || gpu.hardware.has(Trait::ScratchBaseAtLaunch)) return;
  const uint64_t given = pointer_at(gpu.registers, reg::kComputeUserData0);
  gpu.memory.at(given, 1);
  set_pointer(gpu.registers, reg::kComputeUserData0, (given & ~kAddressMask) | kScratchRing);
}

void redirect_graphics_rings(Device& device) {
  Gpu& gpu = device.gpu;
  const reg::ChipLayout& layout = gpu.layout;
  // This register pair never holds anything else, as the first user SGPRs of the other stages may.
  const uint64_t given = pointer_at(gpu.registers, layout.hull.user_address);
  if (given == 0) return;

  RingTable table;
  std::memcpy(&table, gpu.memory.at(given, sizeof table), sizeof table);
  check_ring_registers(device, table);
  if (base_of(table[kScratchEntry]) != 0) set_base(table[kScratchEntry], kScratchRing);
  for (const auto& [entry, ring] : kRingEntries) {
    if (base_of(table[entry]) == 0) continue;
    set_base(table[entry], ring);
    if (reg::buffer::kNumRecords.get(table[entry]) != 0) reg::buffer::kNumRecords.set(table[entry], kRingBytes);
  }
  std::memcpy(device.ring_table.bytes.data(), &table, sizeof table);

  for (const uint32_t address :
       {layout.hull.user_address, layout.geometry.user_address, layout.vertex.user_data, layout.pixel.user_data}) {
    if (pointer_at(gpu.registers, address) == given) set_pointer(gpu.registers, address, device.ring_table.address);
  }
}

}  // namespace kiln::sim::amdgpu
