// Instances, the queue families and the memory type.
#include "vulkan/driver/device/instance.h"

#include "vulkan/driver/device/extensions.h"
#include "vulkan/driver/device/limits.h"

namespace kiln::vk {
namespace {

constexpr VkQueueFamilyProperties kQueueFamilies[] = {
    {VK_QUEUE_GRAPHICS_BIT | VK_QUEUE_COMPUTE_BIT | VK_QUEUE_TRANSFER_BIT, 1, 64, {1, 1, 1}},
    {VK_QUEUE_COMPUTE_BIT | VK_QUEUE_TRANSFER_BIT, kComputeQueues, 64, {1, 1, 1}},
};

constexpr VkPhysicalDeviceMemoryProperties kMemory = {
    .memoryTypeCount = 1,
    .memoryTypes = {{VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT | VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT |
                     VK_MEMORY_PROPERTY_HOST_COHERENT_BIT | VK_MEMORY_PROPERTY_HOST_CACHED_BIT}},
    .memoryHeapCount = 1,
    .memoryHeaps = {{kHeapBytes, VK_MEMORY_HEAP_DEVICE_LOCAL_BIT}}};

void get_version(uint32_t* version) { *version = VK_API_VERSION_1_3; }

void create_instance(const VkInstanceCreateInfo* info, const VkAllocationCallbacks*, VkInstance* out) {
  check_extensions(*info);
  *out = new VkInstance_T;
  if (info->pApplicationInfo) (*out)->physical_device.program_version = info->pApplicationInfo->apiVersion;
}

void destroy_instance(VkInstance instance, const VkAllocationCallbacks*) { delete instance; }

VkResult list_devices(VkInstance instance, uint32_t* count, VkPhysicalDevice* out) {
  return enumerate(1, count, out, [&](VkPhysicalDevice& device, uint32_t) { device = &instance->physical_device; });
}

VkResult list_device_groups(VkInstance instance, uint32_t* count, VkPhysicalDeviceGroupProperties* out) {
  return enumerate(1, count, out, [&](auto& group, uint32_t) {
    group = {group.sType, group.pNext, 1, {&instance->physical_device}};
  });
}

void list_queue_families(VkPhysicalDevice, uint32_t* count, VkQueueFamilyProperties* out) {
  enumerate(std::size(kQueueFamilies), count, out, [](auto& family, uint32_t i) { family = kQueueFamilies[i]; });
}

void list_queue_families2(VkPhysicalDevice, uint32_t* count, VkQueueFamilyProperties2* out) {
  enumerate(std::size(kQueueFamilies), count, out,
            [](auto& family, uint32_t i) { family.queueFamilyProperties = kQueueFamilies[i]; });
}

void get_memory(VkPhysicalDevice, VkPhysicalDeviceMemoryProperties* out) { *out = kMemory; }
void get_memory2(VkPhysicalDevice, VkPhysicalDeviceMemoryProperties2* out) { out->memoryProperties = kMemory; }
void list_tools(VkPhysicalDevice, uint32_t* count, VkPhysicalDeviceToolProperties*) { *count = 0; }

constexpr auto kNoExternalHandles = [](VkPhysicalDevice, const auto*, auto* out) { *out = {out->sType, out->pNext}; };

}  // namespace

CommandTable instance_commands() {
  return {
      KILN_COMMAND(vkEnumerateInstanceVersion, get_version),
      KILN_COMMAND(vkCreateInstance, create_instance),
      KILN_COMMAND(vkDestroyInstance, destroy_instance),
      KILN_COMMAND(vkEnumeratePhysicalDevices, list_devices),
      KILN_COMMAND(vkEnumeratePhysicalDeviceGroups, list_device_groups),
      KILN_COMMAND(vkGetPhysicalDeviceQueueFamilyProperties, list_queue_families),
      KILN_COMMAND(vkGetPhysicalDeviceQueueFamilyProperties2, list_queue_families2),
      KILN_COMMAND(vkGetPhysicalDeviceMemoryProperties, get_memory),
      KILN_COMMAND(vkGetPhysicalDeviceMemoryProperties2, get_memory2),
      KILN_COMMAND(vkGetPhysicalDeviceToolProperties, list_tools),
      KILN_COMMAND(vkGetPhysicalDeviceExternalBufferProperties, kNoExternalHandles),
      KILN_COMMAND(vkGetPhysicalDeviceExternalFenceProperties, kNoExternalHandles),
      KILN_COMMAND(vkGetPhysicalDeviceExternalSemaphoreProperties, kNoExternalHandles),
  };
}

}  // namespace kiln::vk
