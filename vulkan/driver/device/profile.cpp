#include "vulkan/driver/device/profile.h"

#include "sim/profile.h"
#include "vulkan/driver/pipelines/pipeline.h"

namespace kiln::vk {

PipelineProfile::PipelineProfile(Gpu& gpu, const Pipeline& pipeline) {
  const bool is_compute = pipeline.object.find(object::HardwareStage::Cs) != nullptr;
  state_ = compiler_state({{}, pipeline.layout, is_compute ? nullptr : &pipeline.graphics, pipeline.robustness});
  gpu.inspect([&](const sim::Gpu& simulator, const sim::Fault& fault) {
    const sim::Profile* const profile = simulator.profile.get();
    for (const object::Executable& executable : pipeline.object.executables)
      add_executable(executable, pipeline.entry_address(executable) & sim::kAddressMask, profile, fault);
    if (!profile) return;
    const auto [width, height, depth] = profile->heat.extent;
    heat_extent_ = {width, height, depth};
    heat_ = profile->heat.cells;
  });
}

void PipelineProfile::add_executable(const object::Executable& executable, uint64_t entry, const sim::Profile* profile,
                                     const sim::Fault& fault) {
  const auto words = static_cast<uint32_t>(executable.code.size());
  const auto word_at = [&](uint64_t address) {
    return (address - entry) / 4 < words ? static_cast<uint32_t>((address - entry) / 4) : UINT32_MAX;
  };
  std::vector<VkInstructionProfileKILN>& instructions = instructions_.emplace_back(words);
  VkExecutableProfileKILN& added = executables_.emplace_back();
  added = {.wordCount = words,
           .pCode = executable.code.data(),
           .pInstructions = instructions.data(),
           .faultWord = word_at(fault.address),
           .loopWord = word_at(fault.loop_start)};
  if (!profile) return;
  for (const auto& [address, counts] : profile->instructions) {
    const uint32_t word = word_at(address);
    if (word == UINT32_MAX) continue;
    instructions[word] = {counts.executions, counts.lanes, counts.cycles, counts.bytes_read, counts.bytes_written};
    added.waves += counts.waves_begun;
  }
}

VkSimulationProfileKILN PipelineProfile::view() const {
  return {.pState = state_.get(),
          .executableCount = static_cast<uint32_t>(executables_.size()),
          .pExecutables = executables_.data(),
          .heatExtent = heat_extent_,
          .heatCount = heat_.size(),
          .pHeat = heat_.data()};
}

}  // namespace kiln::vk
