// A layer between Kiln's and the driver, which has the fault that KILN_TEST_FAULT names. It serves one device at a
// time.
#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <string_view>
#include <vector>

#include "vulkan/layer/chain.h"
#include "vulkan/layer/newer_vulkan.h"

namespace kiln::layer {
namespace {

// The tests' shader stores the first.
constexpr uint32_t kRight = 0x12345678;
constexpr uint32_t kWrong = 0x12345679;

PFN_vkGetInstanceProcAddr next_for_instance;
PFN_vkGetDeviceProcAddr next_for_device;
PFN_vkGetPhysicalDeviceProperties2 next_properties;
VkInstance the_instance;

bool has_fault(std::string_view name) {
  const char* fault = std::getenv("KILN_TEST_FAULT");
  return fault != nullptr && fault == name;
}

std::vector<uint32_t> with_wrong_constant(const void* bytes, size_t size) {
  std::vector<uint32_t> words(size / 4);
  std::memcpy(words.data(), bytes, size);
  std::ranges::replace(words, kRight, kWrong);
  return words;
}

VkResult create_instance(const VkInstanceCreateInfo* info, const VkAllocationCallbacks* allocator, VkInstance* handle) {
  next_for_instance = take_link<VkLayerInstanceCreateInfo>(info->pNext, KILN_TYPE(LOADER_INSTANCE_CREATE_INFO))
                          .pfnNextGetInstanceProcAddr;
  const VkResult result =
      reinterpret_cast<PFN_vkCreateInstance>(next_for_instance(nullptr, "vkCreateInstance"))(info, allocator, handle);
  the_instance = *handle;
  next_properties = reinterpret_cast<PFN_vkGetPhysicalDeviceProperties2>(
      next_for_instance(*handle, "vkGetPhysicalDeviceProperties2KHR"));
  return result;
}

VkResult create_device(VkPhysicalDevice physical, const VkDeviceCreateInfo* info,
                       const VkAllocationCallbacks* allocator, VkDevice* handle) {
  next_for_device =
      take_link<VkLayerDeviceCreateInfo>(info->pNext, KILN_TYPE(LOADER_DEVICE_CREATE_INFO)).pfnNextGetDeviceProcAddr;
  return reinterpret_cast<PFN_vkCreateDevice>(next_for_instance(the_instance, "vkCreateDevice"))(physical, info,
                                                                                                 allocator, handle);
}

void get_properties(VkPhysicalDevice physical, VkPhysicalDeviceProperties2* properties) {
  next_properties(physical, properties);
  if (has_fault("version")) ++properties->properties.driverVersion;
  if (has_fault("chip")) std::strcpy(properties->properties.deviceName, "AMD Radeon (RADV NAVI10)");
}

VkResult create_module(VkDevice device, const VkShaderModuleCreateInfo* info, const VkAllocationCallbacks* allocator,
                       VkShaderModule* module) {
  const std::vector<uint32_t> words = with_wrong_constant(info->pCode, info->codeSize);
  VkShaderModuleCreateInfo changed = *info;
  if (has_fault("spirv")) changed.pCode = words.data();
  return reinterpret_cast<PFN_vkCreateShaderModule>(next_for_device(device, "vkCreateShaderModule"))(device, &changed,
                                                                                                     allocator, module);
}

VkResult create_binaries(VkDevice device, const BinaryCreateInfo* info, const VkAllocationCallbacks* allocator,
                         BinaryHandlesInfo* result) {
  const auto create = reinterpret_cast<CreateBinaries>(next_for_device(device, "vkCreatePipelineBinariesKHR"));
  if (info->keys_and_data != nullptr && has_fault("import")) return VK_ERROR_OUT_OF_DEVICE_MEMORY;
  if (info->keys_and_data == nullptr || !has_fault("code")) return create(device, info, allocator, result);
  const BinaryData& first = info->keys_and_data->data[0];
  const std::vector<uint32_t> words = with_wrong_constant(first.bytes, first.size);
  const BinaryData data = {first.size, words.data()};
  const BinaryKeysAndData both = {1, info->keys_and_data->keys, &data};
  const BinaryCreateInfo changed = {.keys_and_data = &both};
  return create(device, &changed, allocator, result);
}

VkResult get_binary_data(VkDevice device, const BinaryDataInfo* info, BinaryKey* key, size_t* size, void* data) {
  const VkResult result = reinterpret_cast<GetBinaryData>(next_for_device(device, "vkGetPipelineBinaryDataKHR"))(
      device, info, key, size, data);
  if (data == nullptr) return result;
  // As if a member had been removed, or only moved.
  auto* bytes = static_cast<uint8_t*>(data);
  if (has_fault("shorter-record")) std::rotate(bytes + 64, bytes + 68, bytes + *size);
  if (has_fault("reordered-record")) std::rotate(bytes + 64, bytes + 68, bytes + 400);
  return result;
}

template <class Function>
PFN_vkVoidFunction untyped(Function function) {
  return reinterpret_cast<PFN_vkVoidFunction>(function);
}

PFN_vkVoidFunction find_for_device(VkDevice device, const char* text) {
  const std::string_view name = text;
  if (name == "vkGetDeviceProcAddr") return untyped(find_for_device);
  if (name == "vkCreateShaderModule") return untyped(create_module);
  if (name == "vkCreatePipelineBinariesKHR") return untyped(create_binaries);
  if (name == "vkGetPipelineBinaryDataKHR") return untyped(get_binary_data);
  return next_for_device(device, text);
}

PFN_vkVoidFunction find_for_instance(VkInstance instance, const char* text) {
  const std::string_view name = text;
  if (name == "vkGetInstanceProcAddr") return untyped(find_for_instance);
  if (name == "vkCreateInstance") return untyped(create_instance);
  if (name == "vkCreateDevice") return untyped(create_device);
  if (name == "vkGetPhysicalDeviceProperties2KHR") return untyped(get_properties);
  return next_for_instance != nullptr ? next_for_instance(instance, text) : nullptr;
}

}  // namespace
}  // namespace kiln::layer

extern "C" __attribute__((visibility("default"))) VkResult vkNegotiateLoaderLayerInterfaceVersion(
    VkNegotiateLayerInterface* pVersionStruct) {
  pVersionStruct->loaderLayerInterfaceVersion = 2;
  pVersionStruct->pfnGetInstanceProcAddr = kiln::layer::find_for_instance;
  pVersionStruct->pfnGetDeviceProcAddr = kiln::layer::find_for_device;
  pVersionStruct->pfnGetPhysicalDeviceProcAddr = nullptr;
  return VK_SUCCESS;
}
