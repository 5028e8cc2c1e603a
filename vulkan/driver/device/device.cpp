// Devices, and the commands of simulation_ext.h.
#include "vulkan/driver/device/device.h"

#include <cstdlib>

#include "vulkan/driver/device/extensions.h"
#include "vulkan/driver/device/profile.h"
#include "vulkan/driver/pipelines/pipeline.h"
#include "vulkan/shared/compiler_pool.h"

namespace kiln::vk {
namespace {

void destroy_device(VkDevice device, const VkAllocationCallbacks*) { delete device; }
void get_queue(VkDevice device, uint32_t family, uint32_t index, VkQueue* out) {
  *out = &device->queues[family + index];
}
void get_queue2(VkDevice device, const VkDeviceQueueInfo2* info, VkQueue* out) {
  get_queue(device, info->queueFamilyIndex, info->queueIndex, out);
}

/// A group has one device, whose only peer is itself.
void get_peer_features(VkDevice, uint32_t, uint32_t, uint32_t, VkPeerMemoryFeatureFlags* out) {
  *out = VK_PEER_MEMORY_FEATURE_COPY_SRC_BIT | VK_PEER_MEMORY_FEATURE_COPY_DST_BIT |
         VK_PEER_MEMORY_FEATURE_GENERIC_SRC_BIT | VK_PEER_MEMORY_FEATURE_GENERIC_DST_BIT;
}

// Every core command must be found, even one that may only be called with a feature that is not offered.
constexpr auto kNotOffered = [](auto...) { return VK_ERROR_FEATURE_NOT_PRESENT; };
constexpr auto kNoCaptureAddress = [](auto...) { return uint64_t{0}; };

void set_options(VkDevice device, const VkSimulationOptionsKILN* options) { device->gpu.set_options(*options); }
void get_report(VkDevice device, VkSimulationReportKILN* out) { *out = device->gpu.take_report(); }
void get_profile(VkDevice device, VkPipeline pipeline, VkSimulationProfileKILN* out) {
  device->profile = std::make_unique<PipelineProfile>(device->gpu, *pipeline);
  *out = device->profile->view();
}

}  // namespace

std::string compiler_options() {
  const char* text = std::getenv("KILN_OPTIONS");
  return text ? text : "";
}

const enc::Chip& simulated_chip() {
  const OwnedCompiler compiler(kiln_compiler_create());
  KilnOptions* options = nullptr;
  // Bad options are reported when a device is made.
  if (kiln_options_parse(compiler.get(), compiler_options().c_str(), &options) != KILN_SUCCESS) return enc::kGfx1030;
  const Owned<KilnOptions, kiln_options_destroy> owner(options);
  return *enc::find_chip(options->target);
}

Device::Device(PhysicalDevice& physical, const VkDeviceCreateInfo& info) : gpu(simulated_chip()) {
  check_extensions(info);
  check_features(info);
  for (const std::string_view name : std::span(info.ppEnabledExtensionNames, info.enabledExtensionCount)) {
    unrestricted_depth |= name == VK_EXT_DEPTH_RANGE_UNRESTRICTED_EXTENSION_NAME;
    if (name == "VK_KHR_maintenance5") command_version = physical.program_version;
  }
  robustness = Robustness::of(info);
  options = compiler_options();
  try {
    compiler = std::make_unique<Compiler>(options);
  } catch (const Failure& failure) {
    throw gpu.report(Failure(VK_ERROR_INITIALIZATION_FAILED, failure.what()));
  }
}

Device::~Device() = default;

CommandTable device_commands() {
  return {
      KILN_COMMAND(vkCreateDevice, kCreate),
      KILN_COMMAND(vkDestroyDevice, destroy_device),
      KILN_COMMAND(vkGetDeviceQueue, get_queue),
      KILN_COMMAND(vkGetDeviceQueue2, get_queue2),
      KILN_COMMAND(vkGetDeviceGroupPeerMemoryFeatures, get_peer_features),
      KILN_COMMAND(vkQueueBindSparse, kNotOffered),
      KILN_COMMAND(vkCreateSamplerYcbcrConversion, kNotOffered),
      KILN_COMMAND(vkDestroySamplerYcbcrConversion, kAlreadySo),
      KILN_COMMAND(vkGetBufferOpaqueCaptureAddress, kNoCaptureAddress),
      KILN_COMMAND(vkGetDeviceMemoryOpaqueCaptureAddress, kNoCaptureAddress),
      KILN_COMMAND(vkSetSimulationOptionsKILN, set_options),
      KILN_COMMAND(vkGetSimulationReportKILN, get_report),
      KILN_COMMAND(vkGetSimulationProfileKILN, get_profile),
  };
}

}  // namespace kiln::vk
