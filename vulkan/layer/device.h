// All that the layer keeps for one device.
#pragma once

#include <atomic>
#include <optional>

#include "vulkan/layer/fallback.h"
#include "vulkan/layer/next_device.h"
#include "vulkan/layer/output/log.h"
#include "vulkan/layer/program/objects.h"
#include "vulkan/layer/radv/probes.h"
#include "vulkan/layer/radv/workarounds.h"
#include "vulkan/layer/settings.h"
#include "vulkan/shared/capture.h"
#include "vulkan/shared/compiler_pool.h"

namespace kiln::layer {

/// What the layer makes of a device before it is created.
struct Verdict {
  DeviceNames names;
  const TestedDriver* driver = nullptr;  // Null if the layer only watches.
  std::optional<Fallback> obstacle;      // Why it does.
  VkPhysicalDeviceDescriptorBufferPropertiesEXT descriptor_sizes{};
  bool has_robust_buffers = false;
  uint64_t robustness = 0;                       // KilnRobustness bits.
  const char* storage_image_obstacle = nullptr;  // Why a pipeline that has one keeps RADV's code, if it must.
};

Verdict judge_device(PFN_vkGetPhysicalDeviceProperties2 get_properties, VkPhysicalDevice physical,
                     const VkDeviceCreateInfo& info, const ProgramNames& program, bool has_layer_beneath);

struct Device {
  Device(const NextDevice& next, Settings settings, Verdict verdict);

  const NextDevice next;
  const Settings settings;
  const Verdict verdict;
  Objects objects;
  std::optional<Probes> probes;
  vk::CompilerPool compilers;
  vk::Capture captured;
  vk::Capture refused;
  std::atomic_flag has_warned;
};

/// vkCreateComputePipelines and vkCreateGraphicsPipelines.
template <class Info>
VkResult create_pipelines(Device& device, VkPipelineCache cache, std::span<const Info> infos,
                          const VkAllocationCallbacks* allocator, std::span<VkPipeline> pipelines) noexcept;

}  // namespace kiln::layer
