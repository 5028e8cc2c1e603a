// A compute pipeline run from its ELF file alone, for tests and tools that have no driver.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "sim/gpu.h"

namespace kiln::sim {

// A uniform or storage buffer. The shader reads and writes the caller's bytes in place.
struct BufferBinding {
  uint32_t set = 0;
  uint32_t binding = 0;
  std::span<uint8_t> bytes;
  uint32_t array_element = 0;
};

template <class Element>
BufferBinding bind_buffer(uint32_t set, uint32_t binding, std::vector<Element>& elements) {
  return {set, binding, {reinterpret_cast<uint8_t*>(elements.data()), elements.size() * sizeof(Element)}};
}

struct ComputeJob {
  std::vector<BufferBinding> buffers;  // What the pipeline has but this lacks gets a null descriptor.
  std::vector<uint32_t> push_constants;
  std::array<uint32_t, 3> group_counts = {1, 1, 1};
  Options options;
};

struct ComputeResult {
  std::string error;  // Empty on success.
  Counters counters;
};

ComputeResult run_compute(std::span<const uint8_t> elf, const ComputeJob& job);

}  // namespace kiln::sim
