// The GPU addresses that a program has chosen for its buffers.
#pragma once

#include <map>

#include "sim/amdgpu/tiled_images.h"
#include "sim/memory.h"

namespace kiln::sim::amdgpu {

class AddressSpace {
 public:
  AddressSpace(Memory& memory, TiledImages& images) : memory_(memory), images_(images) {}

  /// Replaces whatever the range held.
  void map(uint64_t address, std::span<uint8_t> bytes, uint32_t buffer);
  /// The range may cover several mappings, and parts of them.
  void unmap(uint64_t address, uint64_t size);
  void unmap_buffer(uint32_t buffer);

 private:
  struct Mapping {
    std::span<uint8_t> bytes;
    uint32_t buffer;
  };

  void insert(uint64_t address, const Mapping& mapping);

  Memory& memory_;
  TiledImages& images_;
  std::map<uint64_t, Mapping> mappings_;
};

}  // namespace kiln::sim::amdgpu
