// Instances, extensions, the queue family and the memory type.
#include "vulkan/driver/device/instance.h"

#include "vulkan/driver/device/limits.h"

namespace kiln::vk {
namespace {

#define KILN_EXTENSION(name) \
  VkExtensionProperties { VK_##name##_EXTENSION_NAME, VK_##name##_SPEC_VERSION }

constexpr VkExtensionProperties kInstanceExtensions[] = {KILN_EXTENSION(KHR_GET_PHYSICAL_DEVICE_PROPERTIES_2)};

constexpr VkExtensionProperties kDeviceExtensions[] = {
    KILN_EXTENSION(AMD_SHADER_EARLY_AND_LATE_FRAGMENT_TESTS),
    KILN_EXTENSION(EXT_DEPTH_CLAMP_ZERO_ONE),
    KILN_EXTENSION(EXT_DEPTH_RANGE_UNRESTRICTED),
    KILN_EXTENSION(EXT_DESCRIPTOR_INDEXING),
    KILN_EXTENSION(EXT_HOST_QUERY_RESET),
    KILN_EXTENSION(EXT_INDEX_TYPE_UINT8),
    KILN_EXTENSION(EXT_PRIMITIVE_TOPOLOGY_LIST_RESTART),
    KILN_EXTENSION(EXT_SCALAR_BLOCK_LAYOUT),
    KILN_EXTENSION(EXT_SHADER_ATOMIC_FLOAT),
    KILN_EXTENSION(EXT_SHADER_ATOMIC_FLOAT_2),
    KILN_EXTENSION(EXT_SHADER_DEMOTE_TO_HELPER_INVOCATION),
    KILN_EXTENSION(EXT_SHADER_STENCIL_EXPORT),
    KILN_EXTENSION(EXT_SUBGROUP_SIZE_CONTROL),
    KILN_EXTENSION(KHR_16BIT_STORAGE),
    KILN_EXTENSION(KHR_8BIT_STORAGE),
    KILN_EXTENSION(KHR_BUFFER_DEVICE_ADDRESS),
    KILN_EXTENSION(EXT_SHADER_VIEWPORT_INDEX_LAYER),
    KILN_EXTENSION(KHR_COPY_COMMANDS_2),
    KILN_EXTENSION(KHR_CREATE_RENDERPASS_2),
    KILN_EXTENSION(KHR_DEPTH_STENCIL_RESOLVE),
    KILN_EXTENSION(KHR_DRAW_INDIRECT_COUNT),
    KILN_EXTENSION(KHR_DRIVER_PROPERTIES),
    KILN_EXTENSION(KHR_DYNAMIC_RENDERING),
    KILN_EXTENSION(KHR_MAINTENANCE_1),
    KILN_EXTENSION(KHR_MAINTENANCE_2),
    KILN_EXTENSION(KHR_MAINTENANCE_3),
    KILN_EXTENSION(KHR_MAINTENANCE_4),
    KILN_EXTENSION(KHR_MULTIVIEW),
    KILN_EXTENSION(KHR_PIPELINE_EXECUTABLE_PROPERTIES),
    KILN_EXTENSION(KHR_RELAXED_BLOCK_LAYOUT),
    KILN_EXTENSION(KHR_SAMPLER_MIRROR_CLAMP_TO_EDGE),
    KILN_EXTENSION(KHR_SHADER_ATOMIC_INT64),
    KILN_EXTENSION(KHR_SHADER_DRAW_PARAMETERS),
    KILN_EXTENSION(KHR_SHADER_FLOAT16_INT8),
    KILN_EXTENSION(KHR_SHADER_FLOAT_CONTROLS),
    KILN_EXTENSION(KHR_SHADER_INTEGER_DOT_PRODUCT),
    KILN_EXTENSION(KHR_SHADER_NON_SEMANTIC_INFO),
    KILN_EXTENSION(KHR_SHADER_SUBGROUP_EXTENDED_TYPES),
    KILN_EXTENSION(KHR_SHADER_SUBGROUP_UNIFORM_CONTROL_FLOW),
    KILN_EXTENSION(KHR_SHADER_TERMINATE_INVOCATION),
    KILN_EXTENSION(KHR_SPIRV_1_4),
    KILN_EXTENSION(KHR_STORAGE_BUFFER_STORAGE_CLASS),
    KILN_EXTENSION(KHR_SYNCHRONIZATION_2),
    KILN_EXTENSION(KHR_TIMELINE_SEMAPHORE),
    KILN_EXTENSION(KHR_UNIFORM_BUFFER_STANDARD_LAYOUT),
    KILN_EXTENSION(KHR_VARIABLE_POINTERS),
    KILN_EXTENSION(KHR_VULKAN_MEMORY_MODEL),
    KILN_EXTENSION(KHR_WORKGROUP_MEMORY_EXPLICIT_LAYOUT),
    KILN_EXTENSION(KHR_ZERO_INITIALIZE_WORKGROUP_MEMORY),
};

constexpr VkQueueFamilyProperties kQueueFamily = {
    VK_QUEUE_GRAPHICS_BIT | VK_QUEUE_COMPUTE_BIT | VK_QUEUE_TRANSFER_BIT, 1, 64, {1, 1, 1}};

constexpr VkPhysicalDeviceMemoryProperties kMemory = {
    .memoryTypeCount = 1,
    .memoryTypes = {{VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT | VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT |
                     VK_MEMORY_PROPERTY_HOST_COHERENT_BIT | VK_MEMORY_PROPERTY_HOST_CACHED_BIT}},
    .memoryHeapCount = 1,
    .memoryHeaps = {{kHeapBytes, VK_MEMORY_HEAP_DEVICE_LOCAL_BIT}}};

void require_offered(const auto& info, std::span<const VkExtensionProperties> offered) {
  for (const std::string_view name : std::span(info.ppEnabledExtensionNames, info.enabledExtensionCount))
    if (std::ranges::none_of(offered, [&](const auto& extension) { return name == extension.extensionName; }))
      throw Failure(VK_ERROR_EXTENSION_NOT_PRESENT);
}

VkResult list_extensions(std::span<const VkExtensionProperties> offered, const char* layer, uint32_t* count,
                         VkExtensionProperties* out) {
  if (layer) return VK_ERROR_LAYER_NOT_PRESENT;
  return enumerate(offered.size(), count, out, [&](auto& extension, uint32_t i) { extension = offered[i]; });
}

VkResult list_instance_extensions(const char* layer, uint32_t* count, VkExtensionProperties* out) {
  return list_extensions(kInstanceExtensions, layer, count, out);
}

VkResult list_device_extensions(VkPhysicalDevice, const char* layer, uint32_t* count, VkExtensionProperties* out) {
  return list_extensions(kDeviceExtensions, layer, count, out);
}

void get_version(uint32_t* version) { *version = VK_API_VERSION_1_3; }

void create_instance(const VkInstanceCreateInfo* info, const VkAllocationCallbacks*, VkInstance* out) {
  require_offered(*info, kInstanceExtensions);
  *out = new VkInstance_T;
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
  enumerate(1, count, out, [](auto& family, uint32_t) { family = kQueueFamily; });
}

void list_queue_families2(VkPhysicalDevice, uint32_t* count, VkQueueFamilyProperties2* out) {
  enumerate(1, count, out, [](auto& family, uint32_t) { family.queueFamilyProperties = kQueueFamily; });
}

void get_memory(VkPhysicalDevice, VkPhysicalDeviceMemoryProperties* out) { *out = kMemory; }
void get_memory2(VkPhysicalDevice, VkPhysicalDeviceMemoryProperties2* out) { out->memoryProperties = kMemory; }
void list_tools(VkPhysicalDevice, uint32_t* count, VkPhysicalDeviceToolProperties*) { *count = 0; }

constexpr auto kNoExternalHandles = [](VkPhysicalDevice, const auto*, auto* out) { *out = {out->sType, out->pNext}; };

}  // namespace

void check_extensions(const VkDeviceCreateInfo& info) { require_offered(info, kDeviceExtensions); }

CommandTable instance_commands() {
  return {
      KILN_COMMAND(vkEnumerateInstanceVersion, get_version),
      KILN_COMMAND(vkEnumerateInstanceExtensionProperties, list_instance_extensions),
      KILN_COMMAND(vkEnumerateDeviceExtensionProperties, list_device_extensions),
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
