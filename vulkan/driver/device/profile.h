// The simulator's profile, which is by address, as simulation_ext.h gives it for one pipeline.
#pragma once

#include <memory>
#include <vector>

#include "vulkan/driver/device/gpu.h"

namespace kiln::vk {

struct Pipeline;

class PipelineProfile {
 public:
  PipelineProfile(Gpu& gpu, const Pipeline& pipeline);

  /// It points into this object.
  VkSimulationProfileKILN view() const;

 private:
  void add_executable(const object::Executable& executable, uint64_t entry, const sim::Profile* profile,
                      const sim::Fault& fault);

  std::shared_ptr<const KilnPipelineState> state_;
  std::vector<VkExecutableProfileKILN> executables_;
  std::vector<std::vector<VkInstructionProfileKILN>> instructions_;  // By executable.
  VkExtent3D heat_extent_ = {};
  std::vector<uint64_t> heat_;
};

}  // namespace kiln::vk
