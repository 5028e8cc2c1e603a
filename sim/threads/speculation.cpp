#include "sim/threads/speculation.h"

#include <algorithm>
#include <future>
#include <utility>
#include <vector>

namespace kiln::sim {

unsigned count_helpers(const Gpu& gpu, uint64_t items) {
  const auto helpers = static_cast<unsigned>(std::min<uint64_t>(gpu.options.threads, items));
  // Guards compare addresses, and locate_image is not safe for threads.
  return helpers > 1 && !gpu.locate_image && gpu.memory.owns_all_bytes() ? helpers : 0;
}

bool share_out(unsigned helpers, uint64_t items, const HelperTask& task) {
  std::atomic<uint64_t> next = 0;
  std::atomic<bool> has_failed = false;
  const auto work = [&](unsigned helper) {
    try {
      for (uint64_t item = next++; item < items && !has_failed; item = next++) task(helper, item, has_failed);
    } catch (const Fault&) {
      has_failed = true;
    }
  };
  std::vector<std::future<void>> others;
  // Deferred only if the system has no thread to spare, and by then nothing is left to do.
  for (unsigned helper = 1; helper < helpers; ++helper)
    others.push_back(std::async(std::launch::async | std::launch::deferred, work, helper));
  work(0);
  for (std::future<void>& other : others) other.get();
  return !has_failed;
}

bool adopt_work(Shader& shader, std::span<Shader* const> copies) {
  Gpu& gpu = shader.gpu;
  uint64_t instructions = gpu.instructions_in_this_work();
  SgprAllocation sgprs = shader.sgprs();
  for (Shader* copy : copies) {
    instructions += copy->gpu.counters.instructions;
    if (!sgprs.add(copy->sgprs())) return false;
  }
  if (instructions > gpu.options.instruction_budget) return false;

  shader.sgprs() = sgprs;
  for (Shader* copy : copies) {
    Gpu& helper = copy->gpu;
    helper.counters.helped_instructions = helper.counters.instructions;
    gpu.counters += std::exchange(helper.counters, {});
    gpu.coherence.add_loads_of(helper.coherence);
    helper.coherence.reset();
    if (!gpu.profile) continue;
    for (auto& [address, counts] : helper.profile->instructions)
      gpu.profile->instructions[address] += std::exchange(counts, {});
  }
  return true;
}

}  // namespace kiln::sim
